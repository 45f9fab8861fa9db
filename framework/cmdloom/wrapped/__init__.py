"""Private: running the original program of an imported project."""
