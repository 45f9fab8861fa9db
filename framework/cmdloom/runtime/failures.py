"""Turning a handler's exception into the error that its caller gets."""

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CallError, CommandError, SpecError, UsageError, describe_exception, error_text
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.types import is_instance_of


class HandlerExit(CommandError):
    """A handler's `sys.exit(n)`. The command line shows no message for it."""


def as_call_error(error: BaseException, say: Translator, secrets: Secrets) -> CallError:
    """The error in the caller's language, and without secrets."""
    if isinstance(error, CallError):
        failure = error
    else:
        failure = CommandError(_message_of(error), SpecError.exit_code if isinstance(error, SpecError) else 1)
        failure.__cause__, failure._stands_for = error, error
    text = error_text(failure, say)
    by_framework = isinstance(error, UsageError) and isinstance(error.args[0], Message)
    failure.args = (text if by_framework else secrets.mask(text),)
    return failure


def as_raised(error: BaseException | None) -> BaseException | None:
    """What a handler raised, also if a nested run's `result()` has passed it on as a `CommandError`."""
    return (isinstance(error, CallError) and error._stands_for) or error


def is_cancellation(error: BaseException, was_cancelled: bool) -> bool:
    """The `CancelledError` of a handler's own task or future is a failure like any other."""
    if not is_instance_of(error, "concurrent.futures", "CancelledError"):
        return was_cancelled and is_instance_of(error, "asyncio", "CancelledError")
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return was_cancelled or not (trace and trace.tb_frame.f_globals.get("__package__") == "concurrent.futures")


def _message_of(error: BaseException) -> Message | str:
    if is_cancellation(error, True):
        return Message("run.task_cancelled")
    if isinstance(error, SystemExit) and not isinstance(error.code, str):
        return Message("run.exited", code=error.code or 0)
    if isinstance(error, OSError) and error.filename is not None and error.filename2 is None:
        return Message("run.os_error", path=str(error.filename), reason=os_reason(error))
    if isinstance(error, KeyError):  # Its text is the bare key, which explains nothing.
        return f"KeyError: {error}"
    return describe_exception(error).removeprefix(f"{type(error).__name__}: ")
