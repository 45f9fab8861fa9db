"""`cmdloom check` and `test`."""
