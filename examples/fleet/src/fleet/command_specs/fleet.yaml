handlers: fleet.handlers
types:
  app-name: {pattern: "[a-z][a-z0-9-]*", complete: app_names, description: The application}
  App:
    type: object
    fields:
      - {name: name}
      - {name: image, description: The container image}
      - {name: region, description: Where it runs}
      - {name: replicas, type: integer, description: How many copies run}
      - name: resources
        type: object
        fields:
          - {name: cpu, type: number, description: Processor cores}
          - {name: memory, type: integer, description: Memory in megabytes}
        description: What each copy gets
        hidden: true
      - {name: release, type: integer}
groups:
  app: {description: Work with applications.}
commands:
  login:
    human_name: Log in
    description: Get a token, and save it in the profile.
    returns: {type: string}
    available_for_agent: false
    signature:
      - {name: user, prompt: User, description: Your name}
      - {name: password, secret: true, option: true, prompt: Password, description: Your password}

  app.list:
    human_name: List the applications
    description: List the applications, page by page.
    signature:
      - name: region
        option: true
        allowed: [tokyo, shanghai, dublin]
        optional: true
        description: Only those in this region
      - {name: limit, type: integer, option: true, optional: true, description: At most this many}
    returns: {type: list, items: App}
    read_only: true

  app.show:
    human_name: Show an application
    description: Show an application's settings.
    returns: {type: App}
    read_only: true
    signature:
      - {name: name, type: app-name}

  app.create:
    human_name: Create an application
    description: Create an application, without deploying it.
    returns: {type: App}
    severity: non-destructive
    signature:
      - {name: name, type: app-name}
      - name: plan
        type: object
        option: true
        fields:
          - {name: image, description: The container image}
          - {name: region, allowed: [tokyo, shanghai, dublin], default: tokyo, description: Where it runs}
          - {name: replicas, type: integer, min: 0, default: 1, description: How many copies run}
          - name: resources
            type: object
            fields:
              - {name: cpu, type: number, min: 0.1, max: 16.0, default: 0.5, description: Processor cores}
              - {name: memory, type: integer, min: 64, default: 256, description: Memory in megabytes}
            optional: true
            description: What each copy gets
        description: What to run

  app.update:
    human_name: Update an application
    description: Change an application's image, or how many copies run.
    returns: {type: App}
    require_one: [[image, replicas]]
    signature:
      - {name: name, type: app-name}
      - {name: image, option: true, optional: true, description: The container image}
      - {name: replicas, type: integer, option: true, optional: true, description: How many copies run}

  app.delete:
    human_name: Delete an application
    description: Delete an application and its logs.
    returns: {type: string}
    confirm: Delete {name} and its logs?
    confirm_unless: dry_run
    signature:
      - {name: name, type: app-name}
      - {name: dry_run, type: flag, description: Only say what would happen}

  logs:
    human_name: Show a log
    description: Show an application's log.
    returns: {type: list}
    read_only: true
    timeout: 10
    signature:
      - {name: name, type: app-name}
      - {name: follow, type: flag, description: "Wait for new lines, until Ctrl-C"}

  deploy:
    human_name: Deploy applications
    description: Deploy several applications at once.
    signature:
      - {name: names, type: list, items: app-name, description: The applications}
    returns: {type: list, items: App}

  rollout:
    human_name: Deploy one application
    description: Start a new release, and report its progress.
    hidden: true
    returns: {type: App}
    async: true
    signature:
      - {name: name, type: app-name}

  service:
    human_name: Run the example service
    description: Run the example service on this machine, until Ctrl-C. The password of every user is `fleet`.
    signature:
      - {name: port, type: integer, option: true, default: 8642, description: The port to listen on; 0 for any}
    available_for_agent: false
