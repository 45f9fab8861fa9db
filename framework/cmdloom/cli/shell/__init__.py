"""The command bar. Only `bar`, `keys` and `history` import prompt_toolkit, so a script does without it."""
