"""Private: catalogs and the choice of language."""
