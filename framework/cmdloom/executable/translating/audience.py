"""Which of cmdloom's messages an application's users see. The rest are for its authors, or concern serving models."""

# Each word is a key, or the start of a family of keys.
_FOR_USERS = """
    attachment batch call completion config confirm error expected flow help labelled language limit line list man
    note option os output progress prompt query run sentence severity shell site stdin type usage value version warning
    agent.approve agent.name docs.name file.encoding file.too_deep plugin.more plugin.skipped serve.name serve.question
    hint.after_problem hint.after_sentence hint.comma_in_number hint.date_order hint.did_you_mean hint.lookalike
    hint.not_in_a_line hint.repeat_option hint.save_as_utf8 hint.value_after_dashes
    memory.damaged_file memory.foreign_file memory.input_absent memory.newer_file memory.no_folder memory.no_model
    memory.needs_file memory.not_kept memory.unusable wrapped.failed wrapped.unspellable
"""
_EXCEPTIONS = """
    config.disabled config.under_test flow.continue flow.stop run.coroutine_needs_async run.count_is_no_number
    run.defer_needs_async run.exited run.task_cancelled run.unread_failure
"""
FOR_USERS, EXCEPTIONS = frozenset(_FOR_USERS.split()), frozenset(_EXCEPTIONS.split())

_BUILTIN_FAMILIES = frozenset({"agent", "completion", "config", "docs", "serve", "shell", "tools"})


def is_for_users(key: str) -> bool:
    return key not in EXCEPTIONS and (key in FOR_USERS or key.partition(".")[0] in FOR_USERS)


def is_builtin_text(key: str) -> bool:
    """Whether a key of cmdloom's own specs belongs to a command that an application can offer too."""
    return key.partition(".")[0] in _BUILTIN_FAMILIES
