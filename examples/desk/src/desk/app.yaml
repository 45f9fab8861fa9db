name: desk
version: 0.1.0
description: {key: app.description}
options:
  # Not `config: project`: a downloaded folder's desk.toml could then point desk at any of the writer's files.
  - {name: book, type: path, optional: true, env: DESK_BOOK, metavar: DIR, description: {key: app.book}}
config: true
parameter_sets:
  search_options:
    - {name: chapter, type: list, option: true, optional: true, short: c, complete: complete_chapter,
       description: {key: parameter.chapters}}
    - {name: ignore_case, type: flag, short: i, description: {key: parameter.ignore_case}}
    - {name: whole_word, type: flag, short: w, description: {key: parameter.whole_word}}
  changed_files:
    - {name: files, type: list, optional: true, complete: complete_change, description: {key: parameter.files}}
scope: handlers:open_book
plugins: desk.plugins
builtins: [shell, completion, docs, serve, agent, config]
