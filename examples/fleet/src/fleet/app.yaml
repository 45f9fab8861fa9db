name: fleet
version: 0.1.0
description: Deploy applications, and watch them run.
env_prefix: FLEET
config: true
profiles: true
builtins: [config, completion, serve, shell]
help: {severity: false}
options:
  - {name: url, type: url, default: "http://127.0.0.1:8642", description: The service's address}
  - {name: token, secret: true, optional: true, description: What login has saved}
  - {name: verbose, type: count, short: v, description: Log each request}
around: fleet.client:reporting
scope: fleet.client:connect
