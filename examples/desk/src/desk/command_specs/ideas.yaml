handlers: handlers
enums:
  name_category: [english, japanese, chinese, fantasy, place]
commands:
  list-name-categories:
    human_name: {key: list-name-categories.name}
    description: {key: list-name-categories.description}
    section: {key: section.ideas}
    llm_description:
      translate: false
      text: Lists the categories that generate-names accepts, each with a description.
    read_only: true
    links: [generate-names]
    signature: []
    returns:
      name: categories
      description: {key: list-name-categories.result}
      type: list
      items:
        type: object
        fields:
          - {name: category, label: {key: column.category}}
          - {name: description, label: {key: column.description}}
    examples:
      - {line: /list-name-categories}

  generate-names:
    human_name: {key: generate-names.name}
    description: {key: generate-names.description}
    section: {key: section.ideas}
    llm_description:
      translate: false
      text: Makes up distinct names for characters or places, in a category from list-name-categories.
    read_only: true
    links: [list-name-categories]
    signature:
      - {name: category, type: name_category, description: {key: generate-names.category}}
      - {name: count, type: integer, default: 5, min: 1, max: 100, description: {key: generate-names.count}}
      - {name: seed, type: integer, option: true, optional: true, description: {key: generate-names.seed}}
    returns: {name: names, type: list, description: {key: generate-names.result}}
    examples:
      - {line: /generate-names japanese 3}

  roll:
    human_name: {key: roll.name}
    description: {key: roll.description}
    section: {key: section.ideas}
    llm_description:
      translate: false
      text: Rolls dice and gives their sum; one six-sided die by default. Use it for a fair random choice.
    read_only: true
    returns: {name: sum, type: integer, description: {key: roll.result}}
    signature:
      - {name: sides, type: integer, default: 6, min: 1, max: 1000, description: {key: roll.sides}}
      - {name: dice, type: integer, default: 1, min: 1, max: 100, description: {key: roll.dice}}
    examples:
      - {line: /roll}
      - {line: /roll 1 3, result: 3}

  echo:
    human_name: {key: echo.name}
    description: {key: echo.description}
    section: {key: section.ideas}
    llm_description:
      translate: false
      text: Gives its arguments back as one text, joined by spaces.
    read_only: true
    returns: {name: text, type: string, description: {key: echo.result}}
    examples:
      - {line: /echo once upon a time, result: once upon a time}
