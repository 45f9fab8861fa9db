"""Private: from YAML to validated records. It runs only when the plan is missing or stale."""
