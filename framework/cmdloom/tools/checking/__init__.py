"""`cmdloom check`, `test` and `schema`."""
