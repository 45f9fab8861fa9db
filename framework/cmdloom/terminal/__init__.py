"""Private: the command line, its output, prompts and progress, Tab, the command bar and the click adapter."""
