commands:
  shell:
    human_name: {key: shell.name}
    description: {key: shell.description}
    available_for_agent: false
    handler: cmdloom.tools.running:shell
    signature:
      - {name: settings, type: list, optional: true, metavar: APP_OPTION, description: {key: shell.settings}}
    examples:
      - {line: /shell}
