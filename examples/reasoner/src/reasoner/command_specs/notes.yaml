handlers: handlers
# Every entry but the question has the key `note` beside its own, so that a prompt can list them all in order.
memory_keys: [question, observation, part, thought, critique, answer, note]
commands:
  ask:
    human_name: {key: ask.name}
    description: {key: ask.description}
    severity: non-destructive
    output_keys: {target: question}
    signature:
      - {name: question, stdin: true, description: {key: ask.question}}
    examples:
      - {line: '/ask "Why is my bread so dense?"'}

  observe:
    human_name: {key: observe.name}
    description: {key: observe.description}
    severity: non-destructive
    output_keys: {target: observation, trail: note}
    signature:
      - {name: fact, stdin: true, description: {key: observe.fact}}
    examples:
      - {line: '/observe "The yeast is two years old."'}
      - {line: '/observe ""', error: is empty}

  show-memory:
    human_name: {key: show-memory.name}
    description: {key: show-memory.description}
    read_only: true
    signature: []
    returns: {name: entries, type: list, items: object, description: {key: show-memory.result}}
    examples:
      - {line: /show-memory, result: []}

  forget:
    human_name: {key: forget.name}
    description: {key: forget.description}
    severity: destructive
    signature: []
    examples:
      - {line: /forget}
