from spec_fixtures import command, parameter, problems, suite  # noqa: F401
