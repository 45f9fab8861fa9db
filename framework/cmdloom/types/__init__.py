"""Private: the types of parameters, one class for each."""
