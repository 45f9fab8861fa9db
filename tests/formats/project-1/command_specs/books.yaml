version: 1
handlers: shelf_handlers
x-title: &title {name: title, min: 1, max: 80, pattern: ".+", metavar: NAME, description: The title}
enums:
  genre: [novel, no, 010]
groups:
  book: {description: Work with books.}
commands:
  book.add:
    human_name: {key: add.name}
    description: {key: add.description}
    llm_description: Adds one book.
    severity: Non_Destructive
    batch: single
    links: book.find
    aliases: [new]
    exclusive: [[lent, sold]]
    signature:
      - {<<: *title, prompt: Which title?, stdin: true, convert: tidy, complete: titles}
      - {name: genre, type: genre, option: true, short: g, default: no}
      - {name: copies, type: integer, option: true, default: 010}
      - {name: price, type: number, option: true, allowed: [1.5, 2], default: 2}
      - {name: bought, type: date, option: true, default: 2024-01-31}
      - {name: read-at, type: datetime, option: true, optional: true}
      - {name: from, type: path, option: true, optional: true, exists: any}
      - {name: covers, type: attachments, option: true, optional: true}
      - {name: tags, type: list, items: {type: string, max: 9}, option: true, default: [1.10]}
      - {name: size, type: object, option: true, default: {}, fields: [{name: pages, type: integer, default: 1}]}
      - {name: extra, type: any, option: true, default: [yes, 0x10]}
      - {name: signed, type: boolean, option: true, default: off}
      - {name: lent, type: flag}
      - {name: sold, type: flag}
      - {name: verbose, type: count, short: v}
      - {name: pin, option: true, optional: true, secret: true, env: SHELF_PIN}
    returns: {name: line, type: string, description: What was added}
    examples:
      - {line: /book add Emma, description: One book, result: me added 10 copies of Emma}
      - {line: /book add, error: title is missing}
  book.find:
    human_name: Find
    read_only: true
    hidden: true
    deprecated: Use your eyes.
    available_for_agent: false
    links: [book.add]
    forms:
      - handler: find
        signature: [{name: number, type: integer}]
        description: By number
        llm_description: Takes a number.
        async: true
        returns: {type: list, items: {type: object, fields: [{name: title}]}}
      - handler: shelf_handlers:find
