"""Style checks for desk. The entry point names this package, and desk reads its specs and catalogs."""
