x-standalone: true  # As a builtin, it needs none of the application's options.
handlers: cmdloom.tools.config:Config
groups:
  config: {description: {key: config.description}}
parameter_sets:
  key:
    - {name: key, complete: "cmdloom.tools.config:complete_key", description: {key: config.key}}
  local:
    - {name: local, type: flag, description: {key: config.local}}
  # These two global options are neither in a line nor among those of the cmdloom executable.
  file:
    - {name: config, type: path, option: true, optional: true, metavar: FILE, description: {key: config.file}}
  profile:
    - {name: profile, option: true, optional: true, metavar: NAME, description: {key: config.profile}}
commands:
  config.list:
    human_name: {key: config.list.name}
    description: {key: config.list.description}
    read_only: true
    available_for_agent: false
    handler: list
    signature: [{use: file}, {use: profile}]
    returns:
      name: settings
      description: {key: config.list.returns}
      type: list
      items:
        type: object
        fields:
          - {name: key, label: {key: config.column.key}}
          - {name: value, type: any, optional: true, label: {key: config.column.value}}
          - {name: origin, label: {key: config.column.origin}}
          - {name: source, optional: true, label: {key: config.column.source}}

  config.get:
    human_name: {key: config.get.name}
    description: {key: config.get.description}
    read_only: true
    available_for_agent: false
    handler: get
    signature: [{use: key}, {use: file}, {use: profile}]
    returns: {name: value, type: any}

  config.set:
    human_name: {key: config.set.name}
    description: {key: config.set.description}
    available_for_agent: false
    handler: set
    signature:
      - {use: key}
      - name: value
        type: list
        optional: true
        secret: true
        complete: cmdloom.tools.config:complete_value
        description: {key: config.set.value}
      - {use: local}
      - {use: file}
      - {use: profile}

  config.unset:
    human_name: {key: config.unset.name}
    description: {key: config.unset.description}
    available_for_agent: false
    handler: unset
    signature: [{use: key}, {use: local}, {use: file}, {use: profile}]

  config.path:
    human_name: {key: config.path.name}
    description: {key: config.path.description}
    read_only: true
    available_for_agent: false
    handler: path
    signature: [{use: local}, {use: file}]
    returns: {name: path, type: string}
