"""Private: the command line, and all that a terminal shows."""
