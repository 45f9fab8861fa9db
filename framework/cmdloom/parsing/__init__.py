"""Private: from words or values to the arguments of one form."""
