x-standalone: true  # As a builtin, it needs none of the application's options.
commands:
  completion:
    human_name: {key: completion.name}
    description: {key: completion.description}
    read_only: true
    available_for_agent: false
    handler: cmdloom.tools.completion:completion
    signature:
      - {name: shell, allowed: [bash, zsh, fish, powershell], description: {key: completion.shell}}
    returns: {name: script, type: string, description: {key: completion.returns}}
    examples:
      - {line: /completion bash}
