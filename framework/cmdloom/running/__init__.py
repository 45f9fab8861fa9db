"""Private: preparing a call, running its handler and ending the run."""
