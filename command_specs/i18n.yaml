groups:
  i18n: {description: {key: i18n.description}}
commands:
  i18n.extract:
    human_name: {key: i18n.extract.name}
    description: {key: i18n.extract.description}
    severity: non-destructive
    handler: cmdloom.executable.translating.extract:extract
    signature: []
    returns: {name: report, type: any, description: {key: i18n.extract.returns}}
    examples:
      - {line: /i18n extract}

  i18n.add:
    human_name: {key: i18n.add.name}
    description: {key: i18n.add.description}
    severity: non-destructive
    handler: cmdloom.executable.translating.add:add
    signature:
      - {name: language, description: {key: i18n.add.language}}
    returns: {name: report, type: any, description: {key: i18n.add.returns}}
    examples:
      - {line: /i18n add pt_BR}

  i18n.status:
    human_name: {key: i18n.status.name}
    description: {key: i18n.status.description}
    read_only: true
    handler: cmdloom.executable.translating.status:status
    signature:
      - {name: strict, type: flag, description: {key: i18n.status.strict}}
    returns: {name: report, type: any, description: {key: i18n.status.returns}}
    examples:
      - {line: /i18n status --strict}
