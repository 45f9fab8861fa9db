groups:
  i18n: {description: {key: i18n.description}}
commands:
  i18n.extract:
    human_name: {key: i18n.extract.name}
    description: {key: i18n.extract.description}
    severity: non-destructive
    handler: cmdloom.tools.translating.commands:extract
    signature: []
    returns: {name: report, type: any, description: {key: i18n.extract.returns}}
    examples:
      - {line: /i18n extract}

  i18n.add:
    human_name: {key: i18n.add.name}
    description: {key: i18n.add.description}
    severity: non-destructive
    handler: cmdloom.tools.translating.commands:add
    signature:
      - {name: language, description: {key: i18n.add.language}}
      - {name: all, type: flag, description: {key: i18n.add.all}}
    returns: {name: report, type: any, description: {key: i18n.add.returns}}
    examples:
      - {line: /i18n add pt_BR}

  i18n.translate:
    human_name: {key: i18n.translate.name}
    description: {key: i18n.translate.description}
    severity: non-destructive
    available_for_agent: false
    handler: cmdloom.tools.translating.translate:translate
    signature:
      - {name: language, description: {key: i18n.add.language}}
      - {name: model, option: true, metavar: NAME, description: {key: agent.model}}
      - {name: base_url, option: true, optional: true, metavar: URL, description: {key: agent.base_url}}
      - {name: api, option: true, optional: true, allowed: [chat, responses], description: {key: agent.api}}
      - {name: api_key_env, option: true, optional: true, metavar: NAME, description: {key: agent.api_key_env}}
      - {name: accept, type: flag, description: {key: i18n.translate.accept}}
      - {name: batch_size, type: integer, option: true, min: 1, default: 20, metavar: N, description: {key: i18n.translate.batch_size}}
      - {name: timeout, type: number, option: true, min: 0.1, max: 86400, default: 300, metavar: SECONDS, description: {key: agent.timeout}}
    returns: {name: report, type: any, description: {key: i18n.translate.returns}}
    examples:
      - {line: '/i18n translate ja --model local --base-url http://127.0.0.1:8080/v1'}

  i18n.status:
    human_name: {key: i18n.status.name}
    description: {key: i18n.status.description}
    read_only: true
    handler: cmdloom.tools.translating.commands:status
    signature:
      - {name: strict, type: flag, description: {key: i18n.status.strict}}
      - {name: all, type: flag, description: {key: i18n.add.all}}
    returns: {name: report, type: any, description: {key: i18n.status.returns}}
    examples:
      - {line: /i18n status --strict}
