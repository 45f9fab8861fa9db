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
    returns: {name: backups, type: list, items: object, description: {key: list-backups.result}}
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
    returns: {name: outcome, type: object, description: {key: restore-backup.result}}
    examples:
      - {line: /restore-backup 20260314-091500-3fa2}
