"""Private: an application's suites, names, groups and plugins."""
