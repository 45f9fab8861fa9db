from call_fixtures import command, refusal  # noqa: F401
