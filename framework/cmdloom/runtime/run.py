"""A call from Python: its outcome as the caller sees it, and asking the caller's `confirm=` function."""

from collections.abc import Callable, Generator
from contextlib import suppress
from contextvars import copy_context
from threading import Event, Thread

from cmdloom.runtime import Any
from cmdloom.runtime.errors import EXIT_STOPPED
from cmdloom.runtime.state import RunState, cancelled_error


class Run:
    """One execution of a command. It behaves like a `concurrent.futures.Future`, and can be awaited."""

    __slots__ = ("__weakref__", "_state")

    def __init__(self, state: RunState) -> None:
        self._state = state

    def result(self, timeout: float | None = None) -> Any:
        """The command's result. Raises `UsageError`, `CommandError`, `CancelledError` or `TimeoutError`."""
        state = self._state
        state.was_read = True
        has_value = state.done and not (state.error or state.cancelled or state.after_wait)
        if not has_value and (error := self.exception(timeout)):
            raise error
        return state.value

    def exception(self, timeout: float | None = None) -> Exception | None:
        """The error that `result` would raise, or None. Raises `CancelledError` or `TimeoutError`."""
        state = self._state
        state.was_read = True
        if not state.wait(timeout):
            raise TimeoutError
        if state.cancelled:
            raise cancelled_error()
        return state.error

    def done(self) -> bool:
        return self._state.done

    def cancel(self) -> bool:
        """Stop the run at once. False if it has already answered, or is uninterruptible now."""
        return self._state.cancel()

    def cancelled(self) -> bool:
        return self._state.cancelled

    def add_done_callback(self, callback: Callable[["Run"], object]) -> None:
        """Call `callback(run)` when the run ends, or now if it has."""
        self._state.on_done(lambda: callback(self))

    def add_listener(self, callback: Callable[["Run"], object]) -> None:
        """Call `callback(run)` when a status line, the progress or `uninterruptible` changes, and at the end."""
        self._state.add_listener(lambda: callback(self))

    @property
    def status(self) -> str | None:
        return self._state.status

    @property
    def sub_status(self) -> str | None:
        return self._state.sub_status

    @property
    def progress(self) -> tuple[float, float | None] | None:
        """`(done, total)`, once the handler has reported any."""
        return self._state.progress

    @property
    def uninterruptible(self) -> bool:
        return self._state.uninterruptible

    @property
    def exit_code(self) -> int | None:
        """What a process that ran this command would exit with; None until the run ends."""
        state = self._state
        state.was_read = True
        if not state.done:
            return None
        if state.cancelled:
            return EXIT_STOPPED
        return state.error.exit_code if state.error else state.exit_code

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop may have closed by now.
                loop.call_soon_threadsafe(ended.set)

        self._state.on_done(wake)
        try:
            yield from ended.wait().__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise
        return self.result()

    def __repr__(self) -> str:
        state = self._state
        outcome = "cancelled" if state.cancelled else "failed" if state.error else "done"
        return f"<Run {outcome if state.done else 'running'}>"


def confirm_with(answer: Callable[[str], object]) -> Callable[[str, RunState, bool | None], bool]:
    """Wrap a `confirm=` callable so that cancelling an off-thread run stops the wait."""

    def confirm(question: str, state: RunState, default: bool | None) -> bool:
        if not state.off_thread:
            return bool(answer(question))
        from concurrent.futures import Future

        reply: Future[bool] = Future()
        replied = Event()

        def ask() -> None:
            try:
                reply.set_result(bool(answer(question)))
            except BaseException as error:
                reply.set_exception(error)
            replied.set()

        thread = Thread(target=copy_context().run, args=(ask,), name="cmdloom-confirm", daemon=True)
        thread.start()
        state.wait_for(replied)
        if not reply.done():
            return False
        thread.join()
        return reply.result()

    return confirm
