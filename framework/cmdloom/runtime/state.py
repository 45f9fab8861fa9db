"""The state of one run: its result, cancellation and listeners.

A run and the runs nested in it share one lock. No user code is called while it is held.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar, copy_context
from threading import TIMEOUT_MAX, Condition, Event, Lock, RLock, Thread, current_thread, get_ident, main_thread
from time import monotonic

from cmdloom.runtime import Any
from cmdloom.runtime.errors import CallError
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.model import Form

Callback = Callable[[], object]
CURRENT_RUN: "ContextVar[RunState | None]" = ContextVar("cmdloom_run", default=None)
"""Set while a run that has an agent is active, so that a wait for the memory's lock can be given up."""


def cancelled_error() -> Exception:
    from concurrent.futures import CancelledError

    return CancelledError()


def call_logged(callback: Callback) -> None:
    """Call a user's callback, whose failure must not reach the run."""
    try:
        callback()
    except (Exception, SystemExit):
        import logging

        logging.getLogger("cmdloom").exception("A callback of a run failed")


class RunState:
    # Class-level defaults keep construction fast: most runs set few of them.
    done = False
    cancelled = False
    value: Any = None
    error: CallError | None = None
    exit_code = 0
    status: str | None = None
    sub_status: str | None = None
    progress: tuple[float, float | None] | None = None
    form: Form | None = None
    """The form that won, once one has."""
    was_read = False
    """The caller has asked for the outcome."""
    streamed = False
    """The output was written during the run, as a generator's is, so no result is left to print."""
    yielded: Sequence[Any] = ()
    """The items collected from a generator so far."""
    off_thread = False
    """The handler is not on the thread of the top-level caller."""
    takes_ctx = False
    needs_main_thread = False
    """Even an `async` command runs on its caller's thread: only there can a signal end a blocking call."""
    thread: int | None = None
    """The thread that its handler is running on."""
    watches_cancel = False
    """The handler has shown that it will notice a cancellation."""
    was_interrupted = False
    """The handler has been sent `KeyboardInterrupt`."""
    cancel_requested = False
    """It is to be cancelled as soon as it can be."""
    is_finishing = False
    """The handler has returned, and the scope is being left."""
    leave_scope: Callable[[BaseException], None] | None = None
    """For a process that ends without waiting for the handler."""
    before_handler: Callback | None = None
    """What needs the scope, and so waits until the `around` functions have been entered."""
    _guards = 0
    _commits = 0
    _ended: Event | None = None
    _listeners: tuple[Callback, ...] = ()
    _on_done: tuple[Callback, ...] = ()
    _on_cancel: tuple[Callback, ...] = ()
    _cleanup: Callback | None = None
    after_wait: Callback | None = None
    """Called by each thread that has waited for the run, before it goes on."""

    def __init__(self, parent: "RunState | None" = None, uninterruptible: bool = False) -> None:
        self.parent = parent
        self._guards = self.started_uninterruptible = int(uninterruptible)
        if parent is None:
            self._lock, self.secrets = Lock(), Secrets()
            self._nested: list[RunState] = []
            return
        self._lock, self.secrets, self._nested = parent._lock, parent.secrets, parent._nested
        self.off_thread = parent.off_thread
        with self._lock:
            self.done = self.cancelled = parent.cancelled
            self._nested.append(self)

    @property
    def uninterruptible(self) -> bool:
        """Takes no lock, so that a signal handler may ask."""
        return any(run._guards for run in self._relatives())

    @property
    def is_committing(self) -> bool:
        return any(run._commits for run in (self, *self._descendants()))

    @property
    def should_stop(self) -> bool:
        """Whether a wait on its behalf should be given up."""
        return not self.uninterruptible and any(run.cancelled or run.cancel_requested for run in self.lineage())

    @property
    def is_async(self) -> bool:
        return self.form is not None and self.form.is_async

    def failure(self) -> Exception | None:
        """The run's error or cancellation, if any."""
        return self.error or (cancelled_error() if self.cancelled else None)

    def answer(self, value: Any = None, error: CallError | None = None) -> None:
        """End the run, unless it has ended."""
        with self._lock:
            if self.done:
                return
            self.value, self.error, self.done = value, error, True
        if self._ended or self._cleanup or self._listeners or self._on_done or self._on_cancel:
            self._announce_end()

    def cancel(self, force: bool = False) -> bool:
        """`force` is for a handler that an exception has already stopped."""
        with self._lock:
            if self.done or (self.uninterruptible and not force):
                return self.cancelled
            if self.is_committing and not force:
                self.cancel_requested = True
                return not self._commits  # The run that commits has its answer.
            runs = [self, *(run for run in self._descendants() if not run.done and not run.uninterruptible)]
            for run in runs:
                run.cancelled = run.done = True
        for run in reversed(runs):
            callbacks, run._on_cancel = run._on_cancel, ()
            for callback in callbacks:
                call_logged(callback)
            run._announce_end()
        return True

    def request_cancel(self) -> None:
        """Cancel now, or when the uninterruptible section ends."""
        self.cancel_requested = True
        self.cancel()

    def retire(self) -> None:
        """Call when the handler has returned: the run stops making its parents uninterruptible."""
        if self.parent:
            with self._lock, suppress(ValueError):
                self._nested.remove(self)

    def wait(self, timeout: float | None = None) -> bool:
        with self._lock:
            ended = None
            if not self.done:
                ended = self._ended = self._ended or Event()
        if ended:
            _wait(ended, timeout)
        if self.after_wait:
            self.after_wait()
        return self.done

    def show(self, field: str, value: object) -> None:
        """Change a status line or the progress, while the run lasts."""
        with self._lock:
            if self.done:
                return
            setattr(self, field, value)
        _notify([self])

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """An uninterruptible section."""
        try:
            with self._section(guards=1):
                _notify(self._relatives())
                yield
        finally:
            _notify(self._relatives())

    def committing(self) -> AbstractContextManager[None]:
        """One of the framework's own short writes. A cancellation during it takes effect after it."""
        return self._section(commits=1)

    @contextmanager
    def _section(self, guards: int = 0, commits: int = 0) -> Iterator[None]:
        with self._lock:
            if self.cancelled:
                raise cancelled_error()
            self._guards, self._commits = self._guards + guards, self._commits + commits
        try:
            yield
        finally:
            with self._lock:
                self._guards, self._commits = self._guards - guards, self._commits - commits
            for run in self._relatives():
                if run.cancel_requested and not run.is_finishing:
                    run.cancel()

    def add_listener(self, listener: Callback) -> None:
        with self._lock:
            if not self.done:
                self._listeners += (listener,)

    def on_done(self, callback: Callback) -> None:
        with self._lock:
            if not self.done:
                self._on_done += (callback,)
                return
        call_logged(callback)

    def clean_up_when_done(self, cleanup: Callback) -> None:
        """Like `on_done`, but before anyone who waits for the run is woken."""
        with self._lock:
            if not self.done:
                self._cleanup = cleanup
                return
        cleanup()

    def on_cancel(self, callback: Callback) -> None:
        with self._lock:
            if not self.cancelled:
                self._on_cancel += () if self.done else (callback,)
                return
        call_logged(callback)

    def wait_for(self, event: Event, timeout: float | None = None) -> None:
        """Wait for `event`, which a cancellation also sets."""
        wake = event.set
        self.on_cancel(wake)
        try:
            _wait(event, timeout)
        finally:
            with self._lock:
                self._on_cancel = tuple(other for other in self._on_cancel if other is not wake)

    def lineage(self) -> Iterator["RunState"]:
        """This run, and then those that it is nested in."""
        run: RunState | None = self
        while run:
            yield run
            run = run.parent

    def running(self) -> dict[int, "RunState"]:
        """The innermost run on each thread, among this one and those nested in it."""
        return {run.thread: run for run in (self, *self._descendants()) if run.thread}

    def _descendants(self) -> list["RunState"]:
        return [run for run in tuple(self._nested) if run is not self and self in run.lineage()]

    def _relatives(self) -> list["RunState"]:
        return [*self.lineage(), *self._descendants()]

    def _announce_end(self) -> None:
        """Called once, by the thread that ended the run; nothing is added to these lists after that."""
        cleanup, callbacks = self._cleanup, self._listeners + self._on_done
        self._cleanup, self._listeners, self._on_done, self._on_cancel = None, (), (), ()
        if cleanup:
            cleanup()
        if self._ended:
            self._ended.set()
        for callback in callbacks:
            call_logged(callback)


def _notify(runs: Sequence[RunState]) -> None:
    for listener in (listener for run in runs for listener in run._listeners):
        call_logged(listener)


def _wait(event: Event, timeout: float | None) -> None:
    """On Windows Ctrl-C can't interrupt a wait, so the main thread waits in short steps."""
    step = 0.1 if current_thread() is main_thread() else TIMEOUT_MAX
    deadline = monotonic() + (float("inf") if timeout is None else timeout)
    while (left := deadline - monotonic()) > 0 and not event.wait(min(left, step)):
        pass


class ActiveRuns:
    watchers: tuple[Callable[[RunState], None], ...] = ()
    """Called with every run of every caller, before it starts."""
    is_closed = False

    def __init__(self) -> None:
        self._active: dict[RunState, tuple[object, int | None]] = {}
        """Each run's caller, and the thread that it is on."""
        self._threads: list[Thread] = []
        self._lock = RLock()
        self._changed = Condition(self._lock)
        self._is_awaited = False

    def add(self, state: RunState, caller: object) -> None:
        self._active[state] = caller, get_ident()

    def remove(self, state: RunState) -> None:
        with self._lock:
            del self._active[state]
            if self._is_awaited:
                self._is_awaited = False
                self._changed.notify_all()

    def start_thread(self, state: RunState, caller: object, work: Callable[[], None], may_abandon: bool) -> None:
        def run() -> None:
            self.add(state, caller)
            try:
                work()
            finally:
                with self._lock:
                    if state in self._active:  # The handler has deferred its answer.
                        self._active[state] = caller, None

        has_event_loop = "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop()
        if state.needs_main_thread and not has_event_loop:
            return copy_context().run(run)
        thread = Thread(target=copy_context().run, args=(run,), name="cmdloom-run", daemon=may_abandon)
        with self._lock:
            self._active[state] = caller, None
            thread.start()
            self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    def of(self, caller: object) -> list[RunState]:
        """The caller's runs, nested ones too."""
        return [state for state, (owner, _) in self._active.copy().items() if owner is caller]

    def secrets(self) -> set[Secrets]:
        return {state.secrets for state in self._active.copy()}

    def is_busy_within(self, run: RunState) -> bool:
        """Whether the handler of this run, or of one nested in it, is still running."""
        return any(run in state.lineage() for state in self._active.copy())

    def wait_while(self, is_busy: Callable[[], bool], seconds: float) -> None:
        """Wait until some run has ended, unless `is_busy` is false already."""
        with self._lock:
            if is_busy():
                self._is_awaited = True
                self._changed.wait(seconds)

    def wait_until_idle(self, caller: object) -> None:
        while self.of(caller):
            self.wait_while(lambda: bool(self.of(caller)), 0.1)

    def close(self) -> None:
        """Cancel every run that allows it, and wait for all handlers, except the one that is calling this."""
        self.is_closed = True
        while others := [state for state, (_, thread) in self._active.copy().items() if thread != get_ident()]:
            for state in others:
                state.cancel()
            # A run that was uninterruptible is asked again shortly.
            self.wait_while(lambda: any(state in self._active for state in others), 0.05)
        for thread in self._threads:
            if thread is not current_thread():
                thread.join()
