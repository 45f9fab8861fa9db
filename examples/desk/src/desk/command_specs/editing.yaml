handlers: handlers
commands:
  search-replace:
    human_name: {key: search-replace.name}
    description: {key: search-replace.description}
    section: {key: section.editing}
    llm_description:
      translate: false
      text: >-
        Replaces every occurrence of literal text in the book, or in the named chapters, and overwrites their files.
        Fails if there is none. Use dry_run first to see how many places would change. You work on a copy of the book:
        when you are done, tell the writer to run `desk show-changes` and `desk apply-changes`.
    severity: destructive
    batch: single
    signature:
      - {name: old, min: 1, description: {key: parameter.text}}
      - {name: new, description: {key: search-replace.new}}
      - {use: search_options}
      - {name: dry_run, type: flag, short: n, description: {key: search-replace.dry_run}}
    returns:
      name: changes
      description: {key: search-replace.result}
      type: list
      items:
        type: object
        fields:
          - {name: chapter, label: {key: column.chapter}}
          - {name: replacements, type: integer, label: {key: column.replacements}}
    examples:
      - {line: /search-replace Mara Nora --whole-word}
      - {line: /search-replace "green bottle" "blue bottle" --dry-run}

  add-illustration:
    human_name: {key: add-illustration.name}
    description: {key: add-illustration.description}
    section: {key: section.editing}
    llm_description:
      translate: false
      text: >-
        Copies images into the book and appends a Markdown image for each to the end of a chapter. You work on a copy of
        the book: when you are done, tell the writer to run `desk show-changes` and `desk apply-changes`.
    severity: non-destructive
    signature:
      - {name: chapter, min: 1, complete: complete_chapter, description: {key: parameter.chapter}}
      - {name: images, type: attachments, min: 1, description: {key: add-illustration.images}}
      - {name: caption, option: true, optional: true, description: {key: add-illustration.caption}}
    returns: {name: files, type: list, description: {key: add-illustration.result}}
    examples:
      - {line: /add-illustration 01-the-lamp lamp.png --caption "The lamp at dusk"}

  copy-sample:
    human_name: {key: copy-sample.name}
    description: {key: copy-sample.description}
    section: {key: section.editing}
    llm_description:
      translate: false
      text: Copies a four-chapter sample book into a new folder. Never overwrites.
    severity: non-destructive
    available_for_agent: false
    signature:
      - {name: folder, type: path, description: {key: copy-sample.folder}}
    returns: {name: folder, type: string, description: {key: copy-sample.result}}
    examples:
      - {line: /copy-sample lamp, result: lamp}
