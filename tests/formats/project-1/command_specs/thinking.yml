handlers: shelf_handlers
memory_keys: [seen, draft, answer]
commands:
  think:
    human_name: Think
    input_keys: {source: seen}
    output_keys: {target: draft}
    required_prompt_templates: {ask: think.jinja}
    renamed_keys: {draft: answer}
    deleted_keys: [draft]
  solve:
    human_name: Solve
    flow:
      sequence:
        - loop: {step: think, times: 3, early_break: true}
        - decision: [think]
