"""`cmdloom init` and `schema`."""
