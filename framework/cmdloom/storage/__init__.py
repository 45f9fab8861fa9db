"""Private: writing files safely, and the cache."""
