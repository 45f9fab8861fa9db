"""Private: the page model, and its renderers for the terminal, Markdown, HTML and man."""
