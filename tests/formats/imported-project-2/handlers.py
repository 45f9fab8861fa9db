"""The commands that have moved here from greet. `cmdloom stubs` adds the missing ones."""
