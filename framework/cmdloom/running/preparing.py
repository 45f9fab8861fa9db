"""Preparing a call: finding its command, choosing the form and resolving the arguments."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cmdloom.binding.forms import Binding
from cmdloom.i18n.messages import Message, did_you_mean, hinted, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import make
from cmdloom.model.records import Command
from cmdloom.parsing.matching import NO_NAMES, Arguments, FormMatch, best_fit
from cmdloom.parsing.parser import ParsedCall, TreeNode
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import Sources
from cmdloom.parsing.tokens import is_doubtful
from cmdloom.registry.index import CommandIndex
from cmdloom.running.caller import Caller
from cmdloom.running.execution import Execution
from cmdloom.running.prepared import PreparedCall
from cmdloom.types.limits import check_limits
from cmdloom.types.options import own_spellings
from cmdloom.types.values import InvalidValue

Request = tuple[str, Arguments] | ParsedCall | str
"""A command's name with arguments, parsed words, or a line."""


def prepare(execution: Execution, request: Request, context_of: Callable[[Execution], Any]) -> Command:
    """Give the execution its `call`, or raise `UsageError` or `SpecError`."""
    app, caller, outer = execution.app, execution.caller, execution.parent
    tree, policy = app.tree, caller.policy
    parsed = tree.parse_line(request) if isinstance(request, str) else request if type(request) is ParsedCall else None
    node = parsed.node if parsed else tree.require(str(request[0] or ""))
    if (command := node.command) is None:
        raise tree.index.no_command(node.name, parsed.unknown if parsed else None)
    if policy:
        policy.reach(tree.index, node.name, nested=outer is not None)
    loaded = node.suite
    if loaded.bindings is None or loaded.functions.problems:
        app.raise_problems(loaded.bind(), caller.language)
    if parsed and parsed.shared and (mistake := parsed.mistake):
        raise mistake
    if caller.config and not node.ignores_options:
        caller.config.check(node, is_nested=outer is not None)
    if outer or caller.options or node.groups:
        from cmdloom.running.options import prepare_groups

        shared = prepare_groups(execution, node, parsed, context_of)
    else:
        shared = tree.global_defaults, NO_NAMES, (), None
    binding, match = _choose(node, loaded.bindings[node.name], parsed, request, execution)
    if parsed and (match.is_doubtful or parsed.shared or not "".join(parsed.words).isascii()):
        _check_typing(parsed, match)
    if not outer and caller.agent and (admit := getattr(caller.agent, "_admit_call", None)):
        admit(command, execution)  # See `memory/unsaved.py`, which is above this layer.
    signature = match.signature
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    call = make(PreparedCall, (binding, signature, values, match.rest, origins, *shared, loaded.catalogs))
    execution.begin(call)
    resolver = ArgumentResolver(execution.state.secrets, policy.paths(outer is not None) if policy else None)
    resolver.resolve(match, values, origins, command.exclusive)
    if not signature.is_simple:
        resolver.finish(match, values, origins, binding.helpers, partial(context_of, execution))
        if not outer:
            caller.warn_of_deprecated(signature.parameters, origins)
    if command.deprecated and not outer:
        text = command.deprecated.get(caller.say.language)
        caller.say.warn(Message("call.deprecated", name=quoted(command.name), text=text))
    return command


def _check_typing(parsed: ParsedCall, match: FormMatch) -> None:
    """Catch an option that was read as a value."""
    tokens = (*parsed.shared, *match.tokens)
    if "".join(parsed.words).isascii() and not any(map(is_doubtful, tokens)):
        return
    from cmdloom.parsing.mistyped import disguised_option, swallowed_option

    options = {**parsed.node.shared.options, **match.signature.options}
    if reason := disguised_option(parsed.words, match.tokens, parsed.shared, options):
        raise UsageError(reason)
    if reason := swallowed_option(parsed.words, tokens, options):
        raise UsageError(reason)


def _choose(
    node: TreeNode, bindings: Sequence[Binding], parsed: ParsedCall | None, request: Any, execution: Execution
) -> tuple[Binding, FormMatch]:
    caller, nested = execution.caller, execution.parent is not None
    sources = caller.sources
    if caller.config and not nested:
        sources = sources_of_command(caller, node, [each.signature for each in bindings])
    if caller.policy and not nested:  # It is given values by name, never words.
        signatures = [each.signature for each in bindings]
        chosen = caller.policy.choose(signatures, request[1], sources)
        return bindings[signatures.index(chosen.signature)], chosen
    matches: list[FormMatch] = []
    for binding in bindings:
        arguments = make(Arguments, ((), NO_NAMES, parsed.forms[len(matches)])) if parsed else request[1]
        matches.append(match := FormMatch(binding.signature, arguments, sources))
        if len(bindings) == 1 and match.fits:
            return binding, match
    if best := best_fit(matches):
        return bindings[matches.index(best)], best
    raise _usage_error(execution.app.index, caller, nested, node, matches, parsed)


def sources_of_command(caller: Caller, node: TreeNode, signatures: Sequence[SignatureIndex]) -> Sources:
    """The caller's, with the configuration files."""
    if not caller.config or node.ignores_options:
        return caller.sources
    # A file may supply only what every form requires, so that it never decides between them.
    required = set.intersection(*({p.name for p in each.required} for each in signatures))
    return caller.sources.with_files(caller.config.sources(node.name, required))


def check_words(index: CommandIndex, parsed: ParsedCall, caller: Caller) -> None:
    """Raise the `UsageError` that the specs alone show, so that it needn't wait for the handlers to be imported."""
    node, command = parsed.node, parsed.node.command
    if command is None or command.uses_memory or any(signature.is_free for signature in node.signatures):
        return  # Its parameters depend on what it is bound to.
    if caller.config and not node.ignores_options:  # A mistyped key may be why an option is missing.
        caller.config.check(node, is_nested=False)
    matches = parsed.matches(sources_of_command(caller, node, node.signatures))
    if (best := best_fit(matches)) is None:
        raise _usage_error(index, caller, False, node, matches, parsed)
    try:
        for name, value in best.values.items():
            if value is not None:
                check_limits(value, best.signature.by_name[name], name)
    except InvalidValue as invalid:
        raise UsageError(best.explain(invalid)) from None


def _usage_error(
    index: CommandIndex,
    caller: Caller,
    nested: bool,
    node: TreeNode,
    matches: Sequence[FormMatch],
    parsed: ParsedCall | None,
) -> UsageError:
    from cmdloom.parsing.mismatch import closest, explain_mismatch
    from cmdloom.parsing.mistyped import disguised_option
    from cmdloom.parsing.usage import usage_block, usage_line

    say, shared, nearest = caller.say, node.shared.options, closest(matches)
    invocation = "/" + node.name if nested else caller.invocation(node.name)
    signatures = (None if match.signature.is_free else match.signature.parameters for match in matches)
    usage = usage_block((usage_line(invocation, signature, say) for signature in signatures), say)
    accepted = shared if caller.program else node.in_lines
    flags = [flag for flag, option in accepted.items() if flag in own_spellings(option) and not option.parameter.hidden]
    disguised = parsed and disguised_option(parsed.words, nearest.tokens, (), {**shared, **nearest.signature.options})
    reason, hint = disguised or explain_mismatch(matches, flags), None
    if caller.program is None and any(kind == "option" and flag in shared for kind, flag in nearest.misplaced[:1]):
        hint = Message("hint.not_in_a_line")
    elif parsed and parsed.defaulted_from and parsed.rest:  # The first word may be a mistyped command.
        hint = did_you_mean(parsed.rest[0], index.children(parsed.defaulted_from.name))
    return UsageError(f"{say.render(hinted(reason, hint and Message('sentence.hint', text=hint)))}\n{usage}")
