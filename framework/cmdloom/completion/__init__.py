"""Private: Tab completion. A shell's script sends the unfinished line, and the program answers with what may follow."""
