"""Editions: the defaults that a project chooses with `edition` in `app.yaml`."""

from cmdloom.model.frozen import Frozen, replace


class Edition(Frozen):
    """Every difference between the editions. docs/compatibility.md has the same list."""

    number: int = 1
    # A plugin has these by its own edition.
    exit_sets_code: bool = False
    default_reads_stdin: bool = False
    keeps_trailing_spaces: bool = False
    expands_home: bool = False
    returns_printed: bool = False
    cuts_structured_results: bool = False
    translates_plain: bool = False
    # These are always the application's.
    c_locale_wins: bool = False
    ends_by_sigint: bool = False
    reports_closed_pipe: bool = False
    rejects_option_as_value: bool = False
    single_quotes_group: bool = False


FIRST = Edition()
EDITIONS = {1: FIRST, 2: replace(FIRST, number=2, **dict.fromkeys(Edition._fields[1:], True))}
