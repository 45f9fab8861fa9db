"""Private: one page model, and its renderers."""
