"""Private: the frozen records that a spec becomes, and the errors."""
