commands:
  extra: {human_name: Extra, read_only: true, handler: "fixtures:test_simple_text"}
