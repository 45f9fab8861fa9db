commands:
  import:
    human_name: {key: import.name}
    description: {key: import.description}
    severity: non-destructive
    available_for_agent: false
    handler: cmdloom.tools.importing.command:import
    signature:
      - {name: source, optional: true, description: {key: import.source}}
      - {name: in_place, type: flag, description: {key: import.in_place}}
      - {name: dir, type: path, option: true, optional: true, description: {key: import.dir}}
      - {name: name, option: true, optional: true, pattern: '\w[\w.-]*', description: {key: import.script}}
      - {name: check, type: flag, description: {key: import.check}}
      - {name: timeout, type: number, option: true, default: 60, min: 0.1, metavar: SECONDS,
         description: {key: import.timeout}}
    exclusive: [[in_place, dir], [in_place, name]]
    returns: {name: report, type: any, description: {key: import.returns}}
    examples:
      - {line: /import mkdocs --in-place}
      - {line: /import mkdocs --dir mkdocs-cli}

  stubs:
    human_name: {key: stubs.name}
    description: {key: stubs.description}
    severity: non-destructive
    handler: cmdloom.tools.importing.stubs:stubs
    signature: []
    returns: {name: report, type: any, description: {key: stubs.returns}}
    examples:
      - {line: /stubs}
