handlers: handlers
commands:
  decompose:
    human_name: {key: decompose.name}
    description: {key: decompose.description}
    severity: non-destructive
    input_keys: {question: question}
    output_keys: {target: part, trail: note}
    required_prompt_templates: {prompt: decompose.jinja}
    returns: {name: parts, type: list, description: {key: decompose.result}}

  think:
    human_name: {key: think.name}
    description: {key: think.description}
    severity: non-destructive
    handler: write_note
    input_keys: {question: question}
    output_keys: {target: thought, trail: note}
    required_prompt_templates: {prompt: think.jinja}
    returns: {name: thought, type: string, description: {key: think.result}}

  reflect:
    human_name: {key: reflect.name}
    description: {key: reflect.description}
    severity: non-destructive
    handler: write_note
    input_keys: {question: question, thought: thought}
    output_keys: {target: critique, trail: note}
    required_prompt_templates: {prompt: reflect.jinja}
    returns: {name: critique, type: string, description: {key: reflect.result}}

  act:
    human_name: {key: act.name}
    description: {key: act.description}
    severity: non-destructive
    handler: write_note
    input_keys: {question: question, thought: thought}
    output_keys: {target: answer, trail: note}
    required_prompt_templates: {prompt: act.jinja}
    returns: {name: answer, type: string, description: {key: act.result}}
