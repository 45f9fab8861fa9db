"""The translator's workflow: `cmdloom i18n`."""
