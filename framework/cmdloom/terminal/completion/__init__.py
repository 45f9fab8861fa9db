"""Private: Tab."""
