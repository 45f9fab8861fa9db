"""Private: the commands of the `cmdloom` executable, and the builtins."""
