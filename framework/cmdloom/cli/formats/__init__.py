"""The values of `--output`. Each has a module of its name, whose `FORMAT` is its class."""
