"""Private: binding, the registry, dispatch and runs."""
