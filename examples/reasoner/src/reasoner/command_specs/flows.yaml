x-answer: &answer {name: answer, type: string, description: {key: act.result}}
commands:
  solve:
    human_name: {key: solve.name}
    description: {key: solve.description}
    returns: *answer
    flow:
      sequence: [think, act]

  ponder:
    human_name: {key: ponder.name}
    description: {key: ponder.description}
    returns: *answer
    flow:
      sequence:
        - think
        - loop:
            step: {sequence: [reflect, think]}
            times: 3
            early_break: true
        - act

  explore:
    human_name: {key: explore.name}
    description: {key: explore.description}
    returns: *answer
    flow:
      sequence:
        - think
        - loop:
            step: {decision: [decompose, think, reflect]}
            times: 3
        - act
