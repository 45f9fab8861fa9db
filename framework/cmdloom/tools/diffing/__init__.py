"""`cmdloom diff`."""
