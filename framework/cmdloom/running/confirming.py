"""Private: asking a Python caller's `confirm=` function."""

from collections.abc import Callable
from contextvars import copy_context
from threading import Event, Thread

from cmdloom.running.state import RunState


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
