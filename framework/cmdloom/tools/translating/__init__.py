"""`cmdloom i18n`."""
