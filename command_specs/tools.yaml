commands:
  tools:
    human_name: {key: tools.name}
    description: {key: tools.description}
    read_only: true
    available_for_agent: false
    handler: cmdloom.tools.serving:tools
    signature:
      - name: dialect
        option: true
        allowed: [openai, openai-responses, anthropic, gemini, mcp]
        default: openai
        description: {key: tools.dialect}
      - {name: allow, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.allow}}
      - {name: destructive, option: true, allowed: [deny, ask, auto], default: ask, metavar: POLICY, description: {key: tools.destructive}}
      - {name: workspace, type: path, option: true, optional: true, exists: directory, metavar: DIR, description: {key: tools.workspace}}
      - {name: exclude, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.exclude}}
      - {name: auto_approve, type: list, option: true, optional: true, metavar: PATTERN, description: {key: tools.auto_approve}}
      - {name: discover, type: flag, description: {key: tools.discover}}
      - {name: max_result, type: integer, option: true, min: 200, default: 20000, metavar: N, description: {key: tools.max_result}}
      - {name: audit, type: path, option: true, optional: true, metavar: FILE, description: {key: tools.audit}}
    returns: {name: tools, type: any, description: {key: tools.returns}}
    examples:
      - {line: /tools --dialect anthropic --destructive deny}
