"""`cmdloom init` and `stubs`."""
