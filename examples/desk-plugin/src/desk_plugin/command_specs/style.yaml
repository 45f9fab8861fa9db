handlers: handlers:Style
groups:
  style: {description: {key: group.description}}
x-chapters: &chapters
  {name: chapters, type: list, optional: true, complete: complete_chapter, description: {key: parameter.chapters}}
commands:
  style.long-sentences:
    human_name: {key: long-sentences.name}
    description: {key: long-sentences.description}
    llm_description:
      translate: false
      text: Lists the sentences that have more characters than `over`, longest first, without markup.
    read_only: true
    handler: long_sentences
    signature:
      - *chapters
      - {name: over, type: integer, option: true, default: 120, min: 1, description: {key: long-sentences.over}}
    returns:
      name: sentences
      description: {key: long-sentences.result}
      type: list
      items:
        type: object
        fields:
          - {name: chapter, label: {key: column.chapter}}
          - {name: characters, type: integer, label: {key: column.characters}}
          - {name: sentence, label: {key: column.sentence}}
    examples:
      - {line: /style long-sentences --over 80}
      - {line: /style long-sentences --over 0, error: at least 1}

  style.doubled-words:
    human_name: {key: doubled-words.name}
    description: {key: doubled-words.description}
    llm_description:
      translate: false
      text: Lists words written twice in a row, such as "the the". Some, such as "had had", may be meant.
    read_only: true
    handler: doubled_words
    signature:
      - *chapters
    returns:
      name: places
      description: {key: doubled-words.result}
      type: list
      items:
        type: object
        fields:
          - {name: chapter, label: {key: column.chapter}}
          - {name: words, label: {key: column.words}}
          - {name: sentence, label: {key: column.sentence}}
    examples:
      - {line: /style doubled-words 04-the-answer}
