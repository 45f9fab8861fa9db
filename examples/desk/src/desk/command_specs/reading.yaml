handlers: handlers
commands:
  book-title:
    human_name: {key: book-title.name}
    description: {key: book-title.description}
    section: {key: section.reading}
    llm_description:
      translate: false
      text: Gives the title of the open book. Fails if no book is open.
    read_only: true
    signature: []
    returns: {name: title, type: string, description: {key: book-title.result}}
    examples:
      - {line: /book-title}

  list-chapters:
    human_name: {key: list-chapters.name}
    description: {key: list-chapters.description}
    section: {key: section.reading}
    llm_description:
      translate: false
      text: Lists the chapters in reading order. Other commands take the `chapter` value, not the title.
    read_only: true
    signature: []
    returns:
      name: chapters
      description: {key: list-chapters.result}
      type: list
      items:
        type: object
        fields:
          - {name: chapter, label: {key: column.chapter}}
          - {name: title, label: {key: column.title}}
    examples:
      - {line: /list-chapters}

  get-chapter:
    human_name: {key: get-chapter.name}
    description: {key: get-chapter.description}
    section: {key: section.reading}
    llm_description:
      translate: false
      text: Gives the whole Markdown text of one chapter. Take its name from list-chapters.
    read_only: true
    signature:
      - {name: chapter, min: 1, complete: complete_chapter, description: {key: parameter.chapter}}
      - {name: plain, type: flag, config: project, description: {key: get-chapter.plain}}
    returns: {name: text, type: string, description: {key: get-chapter.result}}
    examples:
      - {line: /get-chapter 01-the-lamp}

  count-words:
    human_name: {key: count-words.name}
    description: {key: count-words.description}
    section: {key: section.reading}
    llm_description:
      translate: false
      text: >-
        Counts the words in the named chapters, or in the whole book. Each Chinese character or kana is one word.
        Markup and punctuation don't count.
    read_only: true
    signature:
      - {name: chapters, type: list, optional: true, complete: complete_chapter, description: {key: parameter.chapters}}
    returns: {name: words, type: integer, description: {key: count-words.result}}
    examples:
      - {line: /count-words}
      - {line: /count-words 02-tegami 03-laixin}

  search:
    human_name: {key: search.name}
    description: {key: search.description}
    section: {key: section.reading}
    llm_description:
      translate: false
      text: Finds literal text, not a pattern. Gives the chapter, number and text of each line that has it.
    read_only: true
    signature:
      - {name: text, min: 1, description: {key: parameter.text}}
      - {use: search_options}
    returns:
      name: lines
      description: {key: search.result}
      type: list
      items:
        type: object
        fields:
          - {name: chapter, label: {key: column.chapter}}
          - {name: line, type: integer, label: {key: column.line}}
          - {name: text, label: {key: column.text}}
    examples:
      - {line: /search lamp --ignore-case}
      - {line: /search 灯 --chapter 03-laixin}
