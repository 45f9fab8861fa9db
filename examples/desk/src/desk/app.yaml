name: desk
version: 0.1.0
description: {key: app.description}
options:
  - {name: book, type: path, optional: true, env: DESK_BOOK, metavar: DIR, description: {key: app.book}}
scope: handlers:open_book
plugins: desk.plugins
builtins: [shell, completion, docs, serve, agent]
edition: 2
