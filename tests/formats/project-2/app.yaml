name: pantry
version: 1.2
edition: 2
description: Keep a pantry.
env_prefix: PANTRY
config: true
builtins: [config]
help: {severity: false}
global_options:
  quiet: {flags: [-q, --quiet]}
types:
  size: {type: string, allowed: [small, large]}
parameter_sets:
  common:
    - {name: dry_run, type: flag}
