"""Private: what every start uses to read the plan, match a call, and run its handler."""
