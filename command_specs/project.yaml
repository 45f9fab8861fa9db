commands:
  init:
    human_name: {key: init.name}
    description: {key: init.description}
    severity: non-destructive
    handler: cmdloom.tools.scaffolding.init:init
    signature:
      - name: name
        pattern: '[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*'
        description: {key: init.name_parameter}
    returns: {name: report, type: any, description: {key: init.returns}}
    examples:
      - {line: /init dice}

  run:
    human_name: {key: run.name}
    description: {key: run.description}
    available_for_agent: false
    handler: cmdloom.tools.running:run
    returns: {name: output, type: any, description: {key: run.returns}}
    examples:
      - {line: /run roll 20}

  check:
    human_name: {key: check.name}
    description: {key: check.description}
    severity: non-destructive
    handler: cmdloom.tools.checking.check:check
    signature:
      - {name: strict, type: flag, description: {key: check.strict}}
      - {name: agents, type: flag, description: {key: check.agents}}
      - {name: fix, type: flag, description: {key: check.fix}}
    returns: {name: report, type: any, description: {key: check.returns}}
    examples:
      - {line: /check --strict}
      - {line: /check --fix}

  compile:
    human_name: {key: compile.name}
    description: {key: compile.description}
    severity: non-destructive
    handler: cmdloom.tools.compiling:compile_project
    returns: {name: report, type: any, description: {key: compile.returns}}
    examples:
      - {line: /compile}

  test:
    human_name: {key: test.name}
    description: {key: test.description}
    handler: cmdloom.tools.checking.examples:test
    signature:
      - {name: settings, type: list, optional: true, metavar: APP_OPTION, description: {key: test.settings}}
    returns: {name: report, type: any, description: {key: test.returns}}
    examples:
      - {line: /test}

  schema:
    human_name: {key: schema.name}
    description: {key: schema.description}
    read_only: true
    handler: cmdloom.tools.scaffolding.schema:schema
    signature:
      - {name: kind, allowed: [suite, app], default: suite, description: {key: schema.kind}}
    returns: {name: schema, type: any, description: {key: schema.returns}}
    examples:
      - {line: /schema app}
