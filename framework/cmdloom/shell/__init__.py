"""Private: the command bar. Only `bar`, `keys`, `menu` and `history` import prompt_toolkit."""
