handlers: pantry_handlers
groups:
  jar:
    description: Work with jars.
    default: add
    aliases: [j]
    options:
      - {name: shelf, type: integer, default: 1, config: project}
commands:
  jar.add:
    human_name: Add a jar
    severity: non-destructive
    signature:
      - {name: name}
      - {name: size, type: size, option: true, default: small}
      - {name: keeps, type: duration, option: true, default: 1w}
      - {name: price, type: decimal, option: true, default: 1.50}
      - {name: labels, type: mapping, flags: [-l], optional: true}
      - {use: common}
    returns: {name: entry, type: string}
    examples:
      - {line: /jar add Jam -l fruit=fig, result: "small Jam on shelf 1: 7 days, 1.50, fruit=fig"}
