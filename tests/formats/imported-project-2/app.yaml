name: greet
edition: 2
description: Greet people.
wraps: greet:cli
builtins: [completion]
global_options:
  help: {flags: [--help]}
help:
  severity: false
