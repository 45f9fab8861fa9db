handlers: handlers
commands:
  hello:
    human_name: Say hello to someone
    wrapped: true
    signature:
      - {name: name}
      - {name: times, type: integer, option: true, short: n, default: 1, description: How many times to say it.}
      - {name: loud, type: flag, description: Use capital letters.}
