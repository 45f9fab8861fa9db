handlers: handlers
commands:
  take-backup:
    human_name: {key: take-backup.name}
    description: {key: take-backup.description}
    section: {key: section.backups}
    llm_description:
      translate: false
      text: Saves every file of the book in a new backup, and gives the backup's name.
    severity: non-destructive
    async: true
    available_for_agent: false
    signature:
      - {name: note, optional: true, description: {key: take-backup.note}}
    returns: {name: backup, type: string, description: {key: take-backup.result}}
    examples:
      - {line: /take-backup "First draft"}

  list-backups:
    human_name: {key: list-backups.name}
    description: {key: list-backups.description}
    section: {key: section.backups}
    llm_description:
      translate: false
      text: Lists the book's backups, newest first. restore-backup takes the `backup` value.
    read_only: true
    signature: []
    returns:
      name: backups
      description: {key: list-backups.result}
      type: list
      items:
        type: object
        fields:
          - {name: backup, label: {key: column.backup}}
          - {name: created, optional: true, label: {key: column.created}}
          - {name: files, type: integer, optional: true, label: {key: column.files}}
          - {name: note, label: {key: column.note}}
    examples:
      - {line: /list-backups}

  restore-backup:
    human_name: {key: restore-backup.name}
    description: {key: restore-backup.description}
    section: {key: section.backups}
    llm_description:
      translate: false
      text: >-
        Overwrites the book's files with those of a backup. Files added since stay. You work on a copy of the book,
        and the writer decides what to keep.
    severity: destructive
    batch: single
    signature:
      - {name: backup, complete: complete_backup, description: {key: restore-backup.backup}}
    returns:
      name: outcome
      description: {key: restore-backup.result}
      type: object
      fields:
        - {name: restored, type: integer, label: {key: column.restored}}
        - {name: undo, optional: true, label: {key: column.undo}}
    examples:
      - {line: /restore-backup 20260314-091500-3fa2}
