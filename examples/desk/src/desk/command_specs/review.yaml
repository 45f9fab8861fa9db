handlers: review_handlers
commands:
  show-changes:
    human_name: {key: show-changes.name}
    description: {key: show-changes.description}
    section: {key: section.review}
    read_only: true
    available_for_agent: false
    signature: [{use: changed_files}]
    returns: {name: differences, type: list, description: {key: show-changes.result}}
    examples:
      - {line: /show-changes}
      - {line: /show-changes 01-the-lamp}

  apply-changes:
    human_name: {key: apply-changes.name}
    description: {key: apply-changes.description}
    section: {key: section.review}
    severity: destructive
    available_for_agent: false
    signature:
      - {use: changed_files}
      - {name: overwrite, type: flag, description: {key: apply-changes.overwrite}}
    returns: {name: report, type: list, description: {key: apply-changes.result}}
    examples:
      - {line: /apply-changes}
      - {line: /apply-changes 01-the-lamp --overwrite}

  discard-changes:
    human_name: {key: discard-changes.name}
    description: {key: discard-changes.description}
    section: {key: section.review}
    severity: destructive
    available_for_agent: false
    signature: [{use: changed_files}]
    returns:
      name: outcome
      description: {key: discard-changes.result}
      type: object
      fields:
        - {name: discarded, type: integer, label: {key: column.discarded}}
        - {name: undo, optional: true, label: {key: column.undo}}
    examples:
      - {line: /discard-changes 04-the-answer}

  list-checkpoints:
    human_name: {key: list-checkpoints.name}
    description: {key: list-checkpoints.description}
    section: {key: section.review}
    read_only: true
    available_for_agent: false
    signature: []
    returns:
      name: checkpoints
      description: {key: list-checkpoints.result}
      type: list
      items:
        type: object
        fields:
          - {name: checkpoint, label: {key: column.checkpoint}}
          - {name: created, optional: true, label: {key: column.created}}
          - {name: files, type: integer, optional: true, label: {key: column.files}}
          - {name: note, label: {key: column.note}}
    examples:
      - {line: /list-checkpoints}

  restore-checkpoint:
    human_name: {key: restore-checkpoint.name}
    description: {key: restore-checkpoint.description}
    section: {key: section.review}
    severity: destructive
    available_for_agent: false
    signature:
      - {name: checkpoint, complete: complete_checkpoint, description: {key: restore-checkpoint.checkpoint}}
    returns:
      name: outcome
      description: {key: restore-checkpoint.result}
      type: object
      fields:
        - {name: changed, type: integer, label: {key: column.changed}}
        - {name: undo, optional: true, label: {key: column.undo}}
    examples:
      - {line: /restore-checkpoint 20260314-091500-3fa2}
