commands:
  serve:
    human_name: {key: serve.name}
    description: {key: serve.description}
    available_for_agent: false
    handler: cmdloom.tools.serving:serve
    signature:
      - {name: settings, type: list, optional: true, metavar: APP_OPTION, description: {key: serve.settings}}
      - {name: allow, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.allow}}
      - {name: destructive, option: true, allowed: [deny, ask, auto], default: ask, metavar: POLICY, description: {key: tools.destructive}}
      - {name: workspace, type: path, option: true, optional: true, exists: directory, metavar: DIR, description: {key: tools.workspace}}
      - {name: exclude, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.exclude}}
      - {name: auto_approve, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.auto_approve}}
      - {name: discover, type: flag, description: {key: tools.discover}}
      - {name: max_result, type: integer, option: true, min: 200, default: 20000, metavar: N, description: {key: tools.max_result}}
      - {name: audit, type: path, option: true, optional: true, metavar: FILE, description: {key: tools.audit}}
      - {name: http, type: flag, description: {key: serve.http}}
      - {name: host, option: true, optional: true, metavar: ADDRESS, description: {key: serve.host}}
      - {name: port, type: integer, option: true, optional: true, min: 0, max: 65535, description: {key: serve.port}}
      - {name: token, option: true, optional: true, secret: true, env: CMDLOOM_SERVE_TOKEN, description: {key: serve.token}}
    examples:
      - {line: /serve --destructive deny}
      - {line: /serve --http --port 8000}
