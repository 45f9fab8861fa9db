"""Private: writing files safely, the cache, and compiled specs."""
