commands:
  diff:
    human_name: {key: diff.name}
    description: {key: diff.description}
    read_only: true
    handler: cmdloom.tools.diffing.diff:diff
    signature:
      - {name: old, type: path, exists: directory, description: {key: diff.old}}
      - {name: new, type: path, exists: directory, description: {key: diff.new}}
    returns: {name: report, type: any, description: {key: diff.returns}}
    examples:
      - {line: /diff ../released .}
