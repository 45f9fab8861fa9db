"""Private: from YAML to the model."""
