commands:
  agent:
    human_name: {key: agent.name}
    description: {key: agent.description}
    available_for_agent: false
    handler: cmdloom.tools.agent:agent
    signature:
      - {name: task, description: {key: agent.task}}
      - {name: settings, type: list, optional: true, metavar: APP_OPTION, description: {key: agent.settings}}
      - {name: model, option: true, metavar: NAME, description: {key: agent.model}}
      - {name: base_url, option: true, optional: true, metavar: URL, description: {key: agent.base_url}}
      - {name: api, option: true, optional: true, allowed: [chat, responses], description: {key: agent.api}}
      - {name: api_key_env, option: true, optional: true, metavar: NAME, description: {key: agent.api_key_env}}
      - {name: allow, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.allow}}
      - {name: destructive, option: true, allowed: [deny, ask, auto], default: ask, metavar: POLICY, description: {key: tools.destructive}}
      - {name: workspace, type: path, option: true, optional: true, exists: directory, metavar: DIR, description: {key: tools.workspace}}
      - {name: exclude, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.exclude}}
      - {name: auto_approve, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.auto_approve}}
      - {name: discover, type: flag, description: {key: tools.discover}}
      - {name: max_result, type: integer, option: true, min: 200, default: 20000, metavar: N, description: {key: tools.max_result}}
      - {name: audit, type: path, option: true, optional: true, metavar: FILE, description: {key: tools.audit}}
      - {name: transcript, type: path, option: true, optional: true, metavar: FILE, description: {key: agent.transcript}}
      - {name: system, option: true, optional: true, metavar: TEXT, description: {key: agent.system}}
      - {name: max_rounds, type: integer, option: true, min: 1, default: 20, metavar: N, description: {key: agent.max_rounds}}
      - {name: timeout, type: number, option: true, min: 0.1, max: 86400, default: 300, metavar: SECONDS, description: {key: agent.timeout}}
      - {name: temperature, type: number, option: true, optional: true, min: 0, metavar: NUMBER, description: {key: agent.temperature}}
      - {name: max_tokens, type: integer, option: true, optional: true, min: 1, metavar: N, description: {key: agent.max_tokens}}
      - {name: extra, type: mapping, option: true, optional: true, metavar: FIELD=VALUE, description: {key: agent.extra}}
    returns: {name: answer, type: string, description: {key: agent.returns}}
    examples:
      - {line: '/agent "Roll a die" --model local --base-url http://127.0.0.1:8080/v1'}
