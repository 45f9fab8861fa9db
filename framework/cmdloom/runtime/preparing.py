"""Starting a run: finding its command, choosing the form, and resolving its arguments, options and scope."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import MappingProxyType

from cmdloom.runtime import TYPE_CHECKING, Any
from cmdloom.runtime.application import Application, CommandTree
from cmdloom.runtime.binding import Binding, GroupBinding
from cmdloom.runtime.calls import Caller, PreparedCall, Scope
from cmdloom.runtime.catalogs import fill
from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.matching import DEFAULT, NO_NAMES, Arguments, FormMatch, Sources, best_fit
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, hinted, quoted
from cmdloom.runtime.model import Command, holds_secret, parameter_name, replace
from cmdloom.runtime.modules import Function
from cmdloom.runtime.parser import ParsedCall, TreeNode
from cmdloom.runtime.registry import LoadedSuite
from cmdloom.runtime.resolver import ArgumentResolver, check_required_ones
from cmdloom.runtime.state import ActiveRuns, RunState
from cmdloom.runtime.tokens import SignatureIndex, own_spellings
from cmdloom.runtime.types import MASK, InvalidValue, as_text, check_limits

if TYPE_CHECKING:
    from cmdloom.runtime.context import Context


def _prepare_groups(execution: Execution, node: TreeNode, parsed: ParsedCall | None) -> dict[str, Any]:
    """The fields of a `PreparedCall` from `options` to `scope`."""
    app, caller = execution.app, execution.caller
    ctx = partial(_context_of, execution)
    outer, around = [], execution.parent
    while around:
        outer.append(around.call)
        around = around.parent
    values, origins = _inherited_options(node, outer) if outer else ({}, {})
    options, matches = MappingProxyType(values), option_matches(app.tree, node, caller, parsed, outer)

    def context() -> Any:
        """For the functions of options: it has the options before theirs, but no arguments and no scope."""
        empty, catalogs = SignatureIndex(()), app.languages.catalogs
        execution.begin(PreparedCall(signature=empty, options=options, option_origins=origins, catalogs=catalogs))
        return ctx()

    resolve_options(matches, ArgumentResolver(execution.state.secrets), values, origins, context)
    if not outer:
        origins |= {name: origin for name, origin in caller.option_origins.items() if origins.get(name) == "call"}
    for _, match in matches:
        caller.warn_of_deprecated(match.signature.parameters, origins)
    execution.opens_files = any(match.signature.opens_files for _, match in matches)
    current = execution.with_shared_files if execution.opens_files else lambda: options
    if not app.index.is_builtin(node.name):  # The runs that a builtin starts enter them.
        execution.arounds = [partial(group.around, ctx) for group in node.groups if group.around]
    scope = scope_for(node, caller, current, ctx, outer)
    return {"options": options, "option_origins": origins, "groups": node.groups, "scope": scope}


def option_matches(
    tree: CommandTree, node: TreeNode, caller: Caller, parsed: ParsedCall | None, outer: Sequence[PreparedCall] = ()
) -> list[tuple[GroupBinding | None, FormMatch]]:
    """One for the global options, and one for each group, except those that the `outer` calls have resolved."""
    given = {parameter_name(str(name)): value for name, value in (caller.options or {}).items()}
    of_groups = {name for group in node.groups for name in group.signature.by_name}
    # A group's option may have the name of a global one. Only a program can mean the group's by that name.
    is_typed = caller.sources.user is not None or caller.program is not None
    of_framework = {name for name in tree.globals if is_typed or name not in of_groups}
    resolved = {group.name for call in outer for group in call.groups}
    found: list[tuple[GroupBinding | None, FormMatch]] = []
    if not outer:
        unknown = given.keys() - of_groups - tree.globals.keys()
        if unknown and (unknown := unknown - tree.all_options.by_name.keys()):
            named = {name: given[name] for name in sorted(unknown)}
            found.append((None, FormMatch(node.shared, Arguments(named=named))))
        named = {name: value for name, value in given.items() if name in of_framework}
        found.append((None, FormMatch(tree.global_signature, Arguments(named=named))))
    for group in (group for group in node.groups if group.name not in resolved):
        signature, sources = group.signature, caller.sources
        named = {name: value for name, value in given.items() if name in signature.by_name and name not in of_framework}
        named |= parsed.values_for(signature) if parsed and group.name else {}
        if caller.config and not (node.command and node.command.wrapped):
            sources = caller.config.sources(sources, group.name, signature.by_name)
        found.append((group, FormMatch(signature, Arguments(named=named), sources)))
    for group, match in found:
        match.is_typed = is_typed or bool(parsed and group and group.name)
    return found


def _inherited_options(node: TreeNode, outer: Sequence[PreparedCall]) -> tuple[dict[str, Any], dict[str, str]]:
    """The values and origins that a nested call starts with. `outer` has the calls around it, the nearest first."""
    values, origins = dict(outer[0].options), dict(outer[0].option_origins)
    for group in node.groups:  # A call in between may belong to another group, with options of the same names.
        owner = next((call for call in outer if any(each.name == group.name for each in call.groups)), None)
        for name in group.signature.by_name:
            origins.pop(name, None)
            if owner and name in owner.options:
                values[name], origins[name] = owner.options[name], owner.option_origins.get(name, DEFAULT.origin)
    return values, origins


def resolve_options(
    matches: list[tuple[GroupBinding | None, FormMatch]],
    resolver: ArgumentResolver,
    values: dict[str, Any],
    origins: dict[str, str],
    context: Function,
) -> None:
    """Add each option's value and origin."""
    for group, match in matches:
        if not match.fits:
            from cmdloom.runtime.mismatch import explain_mismatch

            raise UsageError(explain_mismatch([match]))
        origins |= dict.fromkeys(match.values, match.origin)
        resolver.resolve(match, values, origins)
        if group and not match.signature.is_simple:
            resolver.finish(match, values, origins, group.helpers, context)


def scope_for(
    node: TreeNode, caller: Caller, options: Function, context: Function, outer: Sequence[PreparedCall] = ()
) -> Scope | None:
    """The scope of the nearest group that has one, not yet opened. A caller's own replaces the application's."""
    shared = {each.group: each for call in outer if call.scope for each in call.scope.lineage()}
    scope = None
    for group in node.groups:
        if group.name in shared:
            scope = shared[group.name]
        elif group.group.scope and (group.name or caller.scope is None):
            parent = scope.get if scope else lambda: caller.scope
            opener = partial(group.call_scope, options, caller.policy is not None, parent, context)
            scope = Scope(opener, group.name, scope)
            scope = caller.policy.share(scope) if caller.policy else scope
    return scope


Request = tuple[str, Arguments] | ParsedCall | str
"""A command's name with arguments, parsed words, or a line."""


def _prepare(execution: Execution, request: tuple[str, Arguments] | ParsedCall) -> Binding:
    """Give the execution its `call`, or raise `UsageError` or `SpecError`."""
    app, caller, outer = execution.app, execution.caller, execution.parent
    tree, policy = app.tree, caller.policy
    parsed = request if type(request) is ParsedCall else None
    node = parsed.node if parsed else tree.require(str(request[0] or ""))
    if (command := node.command) is None:
        raise (parsed and parsed.mistake) or tree.index.no_command(node.name, parsed.unknown if parsed else None)
    execution.command = command
    if policy:
        policy.reach(tree.index, node.name, nested=outer is not None)
    signatures = node.signatures
    if command.uses_memory or node.has_free_form:  # Its parameters depend on its handler.
        signatures = [binding.signature for binding in _bindings(app, node, caller)]
    if parsed and parsed.shared and (mistake := parsed.mistake):
        raise mistake
    if caller.config and not node.ignores_options:
        caller.config.check(node, is_nested=outer is not None)
    match = _choose(node, signatures, parsed, request, execution)
    may_be_mistyped = parsed and (match.is_doubtful or parsed.shared or not "".join(parsed.words).isascii())
    if parsed and may_be_mistyped and (mistyped := parsed.mistyped_option(match)):
        raise UsageError(mistyped)
    if node.name not in node.suite.bindings and not policy:  # A usage error need not wait for the handlers' imports.
        _check_given_limits(match)
    signature = match.signature
    binding = _bindings(app, node, caller)[signatures.index(signature)]
    has_options = outer or caller.options or node.groups
    shared = _prepare_groups(execution, node, parsed) if has_options else {"options": tree.global_defaults}
    if not outer and caller.agent and (admit := getattr(caller.agent, "_admit_call", None)):
        admit(command, execution)  # See `memory/agent.py`, which is above this layer.
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    call = PreparedCall(
        signature=signature, arguments=values, rest=match.rest, origins=origins, catalogs=node.suite.catalogs, **shared
    )
    execution.begin(call)
    resolver = ArgumentResolver(execution.state.secrets, policy.paths(outer is not None) if policy else None)
    resolver.resolve(match, values, origins, command.exclusive)
    if command.require_one:
        check_required_ones(match, command.require_one, values, origins)
    if not signature.is_simple:
        resolver.finish(match, values, origins, binding.helpers, partial(_context_of, execution))
        if not outer:
            caller.warn_of_deprecated(signature.parameters, origins)
    if binding.converters and not signature.opens_files:  # Now, so that their errors come before any question.
        given = (p for p in signature.parameters if p.name in binding.converters)
        made = {p.name: binding.converters[p.name](values[p.name], match.name_of(p)) for p in given}
        execution.call = replace(call, instances=made)
    if command.deprecated and not outer:
        text = command.deprecated.get(caller.say.language)
        caller.say.warn(Message("call.deprecated", name=quoted(command.name), text=text))
    return binding


def _bindings(app: Application, node: TreeNode, caller: Caller) -> Sequence[Binding]:
    """Import all that a call of this command needs."""
    loaded: LoadedSuite = node.suite
    if node.name not in loaded.bindings or loaded.functions.problems:
        app.before_user_code()
        of_groups = [problem for group in node.groups for problem in group.bind()]
        app.raise_problems([*of_groups, *loaded.bind(node.name)], caller.language)
    return loaded.bindings[node.name]


def _check_given_limits(match: FormMatch) -> None:
    try:
        for name, value in match.values.items():
            if value is not None:
                check_limits(value, match.signature.by_name[name], name)
    except InvalidValue as invalid:
        raise UsageError(match.explain(invalid)) from None


def _choose(
    node: TreeNode, signatures: Sequence[SignatureIndex], parsed: ParsedCall | None, request: Any, execution: Execution
) -> FormMatch:
    caller, nested = execution.caller, execution.parent is not None
    sources = sources_of_command(caller, node, signatures, nested) if caller.config else caller.sources
    if caller.policy and not nested:  # It is given values by name, never words.
        return caller.policy.choose(signatures, request[1], sources)
    matches: list[FormMatch] = []
    for signature in signatures:
        arguments = Arguments((), NO_NAMES, parsed.forms[len(matches)]) if parsed else request[1]
        matches.append(FormMatch(signature, arguments, sources))
    if best := best_fit(matches):
        return best
    raise _usage_error(execution, node, matches, parsed)


def sources_of_command(
    caller: Caller, node: TreeNode, signatures: Sequence[SignatureIndex], nested: bool = False
) -> Sources:
    """The caller's, with the files. A nested call reads none, but follows a profile's rule for secrets."""
    if not caller.config or node.ignores_options or (node.command and node.command.wrapped):
        return caller.sources
    # A file may supply only what every form requires, so that it never decides between them.
    required = set.intersection(*({p.name for p in each.required} for each in signatures))
    return caller.config.sources(caller.sources, None if nested else node.name, required)


def _usage_error(run: Execution, node: TreeNode, matches: list[FormMatch], parsed: ParsedCall | None) -> UsageError:
    from cmdloom.runtime.mismatch import closest, explain_mismatch
    from cmdloom.runtime.usage import usage_block, usage_line

    caller, say, shared, nearest = run.caller, run.caller.say, node.shared.options, closest(matches)
    invocation = "/" + node.name if run.parent else caller.invocation(node.name)
    signatures = (None if match.signature.is_free else match.signature.parameters for match in matches)
    usage = usage_block((usage_line(invocation, signature, say) for signature in signatures), say)
    accepted = shared if caller.program else node.in_lines
    flags = [flag for flag, option in accepted.items() if flag in own_spellings(option) and not option.parameter.hidden]
    reason, hint = (parsed and parsed.mistyped_option(nearest)) or explain_mismatch(matches, flags), None
    if caller.program is None and any(kind == "option" and flag in shared for kind, flag in nearest.misplaced[:1]):
        hint = Message("hint.not_in_a_line")
    elif parsed and parsed.defaulted_from and parsed.rest:  # The first word may be a mistyped command.
        hint = did_you_mean(parsed.rest[0], run.app.index.children(parsed.defaulted_from.name))
    return UsageError(f"{say.render(hinted(reason, hint and Message('sentence.hint', text=hint)))}\n{usage}")


def start_run(
    app: Application, runs: ActiveRuns, request: Request, caller: Caller, parent: Execution | None, guard: bool = False
) -> RunState:
    """With `guard`, the whole run is uninterruptible."""
    state = RunState(parent.state if parent else None, guard)
    execution = Execution(app, runs, caller, state, parent)
    runs.add(state, caller)
    try:
        if runs.is_closed and not parent:
            raise UsageError(Message("call.closed"))
        if caller.policy and not parent:
            state.secrets = caller.policy.secrets()
        request = app.tree.parse_line(request) if isinstance(request, str) else request
        try:
            binding = _prepare(execution, request)
        except UsageError as error:
            if isinstance(request, ParsedCall) and (masked := request.masked(error, caller.say)) is not error:
                raise masked from None
            raise
        command, call = execution.command, execution.call
        form = state.form = binding.form
        state.takes_ctx = binding.takes_ctx
        if caller.policy:
            caller.policy.admit(command, call, state)
            if app.manifest.wraps and not command.wrapped:  # The handler may outlast its round.
                execution.arounds = [partial(caller.policy.in_working_folder, state), *execution.arounds]
        elif command.flow and caller.agent:  # It may show the results of its steps to a model.
            from cmdloom.runtime.secrets import DeclaredSecrets

            state.secrets.add(DeclaredSecrets(app.tree).values(caller.options or {}, caller.config))
        if command.confirm and not caller.policy:
            _confirm(command, call, state, caller)
        if form.is_async:
            state.off_thread = True
        for watch in runs.watchers:
            watch(state)
        if caller.watch:
            caller.watch(state)
        ctx = _context_of(execution) if binding.takes_ctx else None
        if form.is_async:
            runs.start_thread(state, caller, partial(execution.work, binding, ctx), caller.may_abandon)
            return state
    except BaseException as error:
        execution.abort(error)
    else:
        execution.work(binding, ctx)
    return state


def question_of(command: Command, call: PreparedCall, state: RunState, language: str | None) -> str | None:
    """The command's `confirm` with the call's values in it; None if this call needs none."""
    if command.confirm is None or call.arguments.get(parameter_name(command.confirm_unless or "")):
        return None
    values = {name: _in_question(value) for name, value in {**call.options, **call.arguments}.items()}
    values |= {p.name: MASK for p in call.signature.parameters if holds_secret(p)}
    return state.secrets.mask(fill(command.confirm.get(language), values))


def _in_question(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_question, value))
    return "" if value is None else escape_controls(as_text(value) if isinstance(value, bool | dict) else str(value))


def _confirm(command: Command, call: PreparedCall, state: RunState, caller: Caller) -> None:
    if (question := question_of(command, call, state, caller.say.language)) is None:
        return
    if caller.confirm is None:
        raise UsageError(Message("confirm.no_function", question=question))
    if not caller.confirm(question, state, None):
        user = caller.sources.user
        raise (UsageError if user and not user.is_present() else CommandError)(Message("confirm.not_run"))


@contextmanager
def context_for(app: Application, runs: ActiveRuns, caller: Caller, call: PreparedCall) -> Iterator["Context"]:
    """A `ctx` for a call that is not run, such as one that Tab completes."""
    execution = Execution(app, runs, caller, RunState(), None)
    execution.begin(call)
    try:
        yield _context_of(execution)
    finally:
        if call.scope:
            call.scope.release()


def _context_of(execution: Execution) -> "Context":
    from cmdloom.runtime.context import Context

    return Context(execution, start_run)
