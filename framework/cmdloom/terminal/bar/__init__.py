"""Private: the command bar."""
