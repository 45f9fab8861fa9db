name: cmdloom
description: {key: app.description}
options:
  - {name: project, short: C, type: path, exists: directory, optional: true, metavar: DIR, description: {key: app.project}}
