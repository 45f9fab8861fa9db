"""Private: configuration files, as a source of the options' values."""
