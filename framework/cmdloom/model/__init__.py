"""Private: frozen records, value types and their conversion."""
