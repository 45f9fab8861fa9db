"""Private: the handlers of the `cmdloom` executable."""
