name: shelf
version: 1.10
description: {key: about}
language: en
main: book.add
options:
  - {name: owner, default: me}
scope: shelf_handlers:open_shelf
plugins: shelf.plugins
builtins: [shell, completion, docs, serve, agent]
disabled_checks: [no-returns]
