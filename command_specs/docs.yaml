x-standalone: true  # As a builtin, it needs none of the application's options.
commands:
  docs:
    human_name: {key: docs.name}
    description: {key: docs.description}
    available_for_agent: false
    handler: cmdloom.tools.docs:docs
    signature:
      - {name: format, option: true, allowed: [markdown, html, man, skill], default: markdown, description: {key: docs.format}}
      - {name: dir, option: true, type: path, default: docs/commands, description: {key: docs.dir}}
      - {name: check, type: flag, description: {key: docs.check}}
      - {name: plugins, type: boolean, option: true, default: true, description: {key: docs.plugins}}
    returns: {name: report, type: any, description: {key: docs.returns}}
    examples:
      - {line: /docs --format html --dir site}
      - {line: /docs --format skill --dir .agents/skills}
      - {line: /docs --check}
