"""The rules for a model's call and the runs nested in it, and the scopes that a round's calls share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from inspect import isawaitable, iscoroutine
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from cmdloom.agents.toolbox.audit import AuditedCall
from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, Inputs, read_arguments
from cmdloom.agents.toolbox.printing import printing_to
from cmdloom.agents.toolbox.results import as_json
from cmdloom.agents.toolbox.settings import Approve, ToolboxSettings, matching
from cmdloom.agents.toolbox.tools import RUN_READ_ONLY
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.runtime import model
from cmdloom.runtime.calls import PreparedCall, Scope
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.failures import as_call_error
from cmdloom.runtime.files import SharedFiles
from cmdloom.runtime.masking import Secrets, is_secret
from cmdloom.runtime.matching import Arguments, FormMatch, Sources
from cmdloom.runtime.messages import Message, escape_controls, hinted, quoted, sentence
from cmdloom.runtime.model import DESTRUCTIVE, Command, Parameter, holds_secret, tool_name
from cmdloom.runtime.preparing import question_of
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.state import RunState
from cmdloom.runtime.tokens import SignatureIndex
from cmdloom.runtime.types import MASK, STDIN_WORD
from cmdloom.runtime.types.attachments import Attachment
from cmdloom.runtime.types.paths import UnopenedFile, outputs_in
from cmdloom.wrapped.changes import is_current
from cmdloom.wrapped.folder import CURRENT_FOLDER

QUESTION = "ctx.confirm"
"""The key of a handler's question among the arguments. No parameter can have this name."""
_Shown = Callable[[], dict[str, Any]]
"""Gives a new copy of the arguments, so that an approver can't change the call."""


class RoundScopes:
    """What the calls of one round share: scopes, files and checkpoints."""

    has_opened_a_scope = _closed = False
    _error: BaseException | None = None
    _exit_code = 0

    def __init__(self, settings: ToolboxSettings) -> None:
        self._settings = settings
        self._scopes: dict[str, Scope] = {}
        self._checkpoints: dict[Scope | None, Message | None] = {}
        """For each scope whose checkpoint was tried, why that failed. None is the caller's own scope."""
        self._unsaved: dict[str, BaseException] = {}
        """By group, the failure to leave its scope or one below it."""
        self._stay = Scope(ExitStack, "", None)
        """What lasts until the scopes and the files are saved."""
        self._files = Scope(self._shared_files, "", self._stay)
        self._files.hold()
        self._lock, self._sharing = Lock(), Lock()

    def share(self, scope: Scope) -> Scope:
        with self._sharing:
            if scope.group not in self._scopes:
                shared = self._scopes[scope.group] = Scope(lambda: self._opened(scope), scope.group, scope.parent)
                shared.hold()
            return self._scopes[scope.group]

    def open_files(self, value: Any) -> Any:
        return self._files.get().within(value)

    def keep(self, manager: AbstractContextManager[object]) -> None:
        self._stay.get().enter_context(manager)

    def close(self, error: BaseException | None, exit_code: int) -> None:
        """Exit the round's scope once the runs that use it have ended."""
        if not self._closed:
            self._closed, self._error, self._exit_code = True, error, exit_code
            with ExitStack() as stack:
                stack.callback(self._files.release)
                for scope in self._scopes.values():
                    stack.callback(scope.release, error)

    @contextmanager
    def _opened(self, scope: Scope) -> Iterator[Any]:
        """The scope gets the round's error, even if a cancelled handler releases it last."""
        self.has_opened_a_scope = True
        scope.hold()
        self._files.hold()
        try:
            yield scope.get()
        finally:
            try:
                scope.release(self._error or self._unsaved.get(scope.group))
            except BaseException as error:
                self._unsaved |= {each.group: error for each in scope.lineage()}
                raise
            finally:
                self._files.release()

    @contextmanager
    def _shared_files(self) -> Iterator[SharedFiles]:
        """They outlast the scopes, and replace the real files only if those were saved."""
        files = SharedFiles(self._settings.say.warn)
        try:
            with closing(files):
                yield files
            if not (self._error or self._unsaved):
                files.commit(self._exit_code)
        finally:
            files.discard()

    def take_checkpoint(self, call: PreparedCall, state: RunState) -> None:
        for scope in reversed(list(_scopes_used(call))):
            with self._lock:
                if scope not in self._checkpoints:
                    try:
                        if checkpoint := getattr(scope.get() if scope else self._settings.scope, "checkpoint", None):
                            checkpoint()
                        self._checkpoints[scope] = None
                    except (Exception, SystemExit) as error:
                        reason = str(as_call_error(error, self._settings.say, state.secrets))
                        self._checkpoints[scope] = Message("tool.no_checkpoint", reason=reason)
            if failure := self._checkpoints[scope]:
                raise CommandError(failure)


class CallRules:
    """The `CallPolicy` of one call and the runs nested in it."""

    command: Command | None = None
    """The one that the model called, once it is found."""
    unconfirmed: Message | None = None
    """Why a handler's question was answered with no."""
    writes_files = False
    streams: Sequence[tuple[str, int]] = ()

    def __init__(self, settings: ToolboxSettings, scopes: RoundScopes, approve: Approve | None, tool: str) -> None:
        self.audit = AuditedCall(settings.audit, settings.say, tool)
        self.secrets, self.max_result = settings.secrets, settings.max_result
        self.share, self.open_files = scopes.share, scopes.open_files
        self.working_folder = settings.workspace.working_folder
        self._settings = settings
        self._scopes = scopes
        self._approve = approve
        self._read_only = settings.discover and tool == RUN_READ_ONLY
        self._runs: WeakKeyDictionary[RunState, tuple[Command, _Shown]] = WeakKeyDictionary()
        self._approved: set[RunState] = set()
        """A run's approval covers its questions and its nested runs."""

    def paths(self, nested: bool) -> Workspace:
        return self._settings.workspace.for_handlers() if nested else self._settings.workspace

    def reach(self, index: CommandIndex, name: str, nested: bool) -> None:
        """Gets the index that the call then uses, so a suite replaced meanwhile can't bypass the check."""
        if not nested and self._settings.tools(index).get(tool_name(name)) != name:
            raise UsageError(sentence(Message("tool.missing", name=quoted(tool_name(name)))))
        if not index[name].available_for_agent:
            raise UsageError(Message("tool.not_for_agents", name=quoted(name)))
        if self._read_only and not index[name].read_only:
            raise UsageError(Message("discover.not_read_only", name=quoted(name)))
        if index[name].wrapped and not is_current(self._settings.engine.modules.folder):
            raise UsageError(sentence(Message("wrapped.changed")))

    def choose(self, signatures: Sequence[SignatureIndex], arguments: Arguments, sources: Sources) -> FormMatch:
        return Inputs(signatures).choose(arguments.named, sources)

    def admit(self, command: Command, call: PreparedCall, state: RunState) -> None:
        if state.cancelled:
            return
        if state.parent is None:
            self._settings.seen_secrets.update(state.secrets)
        outputs = list(outputs_in([call.arguments, dict(call.options)]))
        if outputs and self._read_only:
            raise UsageError(Message("discover.not_read_only", name=quoted(command.name)))
        replacing = [file.name for file in outputs if file.replaces_a_file]
        is_destructive = command.severity == DESTRUCTIVE or bool(replacing)
        shown = partial(_for_approval, call, state.secrets)
        question = question_of(command, call, state, self._settings.say.language) or None
        decision, refusal = self._decide(command, question, shown, state) if is_destructive else ("allowed", None)
        if state.parent is None or is_destructive:
            audit = self.audit.nested() if state.parent else self.audit
            audit.start(command, decision, lambda: _for_audit(shown(), state.secrets))
            if state.parent:
                state.on_done(lambda: audit.end("not_made" if refusal else outcome_of(state)))
        if refusal:
            names = list(dict.fromkeys(replacing))
            raise UsageError(hinted(refusal, Message("tool.replaces", names=names) if names else None))
        if decision == "approved":
            self._approved.add(state)
        self._runs[state] = command, shown
        self.writes_files |= bool(outputs)
        if self._settings.engine.manifest.wraps and not (command.wrapped or state.parent):
            self._scopes.keep(self.in_working_folder(state))  # A scope saves its files where it read them.
        if not (command.read_only or state.cancelled):
            if any(group.around for group in call.groups):
                state.before_handler = partial(self._scopes.take_checkpoint, call, state)
            else:
                self._scopes.take_checkpoint(call, state)

    def in_working_folder(self, state: RunState) -> AbstractContextManager[object]:
        return CURRENT_FOLDER.changed_to(self.working_folder(), state)

    def confirm(self, question: str, state: RunState, default: bool | None) -> bool:
        """Decided like a destructive nested run. The handler's `default` has no say, since it would bypass that."""
        # A `convert` function asks before its run is admitted.
        assert self.command is not None
        command, shown = next(filter(None, map(self._runs.get, state.lineage())), (self.command, dict))
        decision = "denied"
        if not self._read_only or self._settings.destructive == "auto":
            with suppress(Exception):  # An approver that raises refuses.
                decision, _ = self._decide(command, question, shown, state)
        is_yes = decision in ("auto", "approved")
        audit = self.audit.nested()
        audit.start(command, decision, lambda: _for_audit({QUESTION: question} | shown(), state.secrets))
        audit.end("ok" if is_yes else "not_made")
        if decision == "declined":
            self.unconfirmed = Message("tool.answered_no", question=escape_controls(question))
        elif not is_yes:
            self.unconfirmed = Message("tool.unanswered", question=escape_controls(question))
        return is_yes

    def _decide(
        self, command: Command, question: str | None, shown: _Shown, state: RunState
    ) -> tuple[str, Message | None]:
        """For a destructive run or a question: the decision as the audit file has it, and the refusal if it is one."""
        settings, name = self._settings, quoted(tool_name(command.name))
        if settings.destructive == "auto":
            return "auto", None
        if settings.destructive == "deny":
            return "denied", Message("tool.denied", name=name)
        if not self._approved.isdisjoint(state.lineage()):
            return "approved", None
        if command.name in matching(settings.index, settings.auto_approve):
            return "auto", None
        if self._approve is None:
            return "denied", Message("tool.nobody_to_ask", name=name)
        with printing_to(None):
            answer = self._approve(command, ({} if question is None else {QUESTION: question}) | shown())
        if isawaitable(answer):  # It would be truthy.
            if iscoroutine(answer):
                answer.close()
            raise TypeError("approve may return an awaitable only in Toolbox.acall")
        return ("approved", None) if answer else ("declined", Message("tool.declined", name=name))


def _for_approval(call: PreparedCall, secrets: Secrets) -> dict[str, Any]:
    """A masked copy of the final arguments, and of the options that replace a file."""
    options = {name: option for group in call.groups for name, option in group.signature.by_name.items()}
    shown = {
        name: _masked(value, options.get(name), secrets)
        for name, value in call.options.items()
        if any(file.replaces_a_file for file in outputs_in(value))
    }
    if call.signature.is_free:
        return shown | {FREE_ARGUMENTS.name: _masked(list(call.rest), None, secrets)}
    parameters = call.signature.by_name
    return shown | {name: _masked(value, parameters[name], secrets) for name, value in call.arguments.items()}


def asking(command: Command, shown: Mapping[str, Any], say: Translator) -> str | None:
    """The handler's own question, if that is what is to be approved, on one line."""
    if QUESTION not in shown:
        return None
    title, question = command.human_name.get(say.language), escape_controls(shown[QUESTION])
    return say("confirm.asked_by", title=title, name=command.name, question=question)


def for_reading(value: Any) -> str:
    """One line of JSON, with images replaced by their names."""
    return as_json(_as_data(value))


def _for_audit(shown: Mapping[str, Any], secrets: Secrets) -> dict[str, Any]:
    return {name: secrets.mask_data(_as_data(value)) for name, value in shown.items()}


def refused_for_audit(arguments: object, command: Command | None, secrets: Secrets) -> dict[str, Any] | None:
    """The arguments of a call that was refused, as sent. A value is masked unless its parameter is known as public."""
    try:
        named = read_arguments(arguments)
    except UsageError:
        return None
    parameters = list(model.parameters_of(command)) if command else []
    public = {each.name for each in parameters} - {each.name for each in parameters if holds_secret(each)}
    shown = {key: value if model.parameter_name(str(key)) in public else MASK for key, value in named.items()}
    return dict(secrets.mask_data(_as_data(shown)))


def _as_data(value: Any) -> Any:
    """An iterator that `convert` made is left for the handler."""
    return plain_data(value, keep_iterators=True, swap=lambda part: part.name if isinstance(part, Attachment) else part)


def _masked(value: Any, parameter: Parameter | None, secrets: Secrets) -> Any:
    if parameter and value is not None and (is_secret(parameter) or (parameter.convert and holds_secret(parameter))):
        return MASK
    if isinstance(value, UnopenedFile):
        return value.path or STDIN_WORD
    if isinstance(value, tuple) and parameter and parameter.fields and not parameter.convert:
        value = dict(zip((field.name for field in parameter.fields), value, strict=True))
    if type(value) in (list, tuple):
        return type(value)(_masked(item, parameter and parameter.items, secrets) for item in value)
    if type(value) is dict:
        fields: Mapping[str, Parameter] = {field.name: field for field in (parameter and parameter.fields) or ()}
        return {
            _masked(key, None, secrets): _masked(item, fields.get(key) or (parameter and parameter.items), secrets)
            for key, item in value.items()
        }
    return secrets.mask_data(value)  # A handler may pass its secret on to a nested run's plain parameter.


def outcome_of(state: RunState) -> str:
    return "cancelled" if state.cancelled else "error" if state.error or state.exit_code else "ok"


def _scopes_used(call: PreparedCall) -> Iterator[Scope | None]:
    """The command's scope, and then those that it is made from. None is the caller's own."""
    groups = {group.name: group for group in call.groups}
    for scope in call.scope.lineage() if call.scope else ():
        yield scope
        if scope.group not in groups or not groups[scope.group].uses_parent:
            return
    yield None
