"""Preparing a call: finding its command, choosing the form and resolving the arguments."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, cast

from cmdloom.binding.forms import Binding
from cmdloom.i18n.messages import Message, hinted, quoted
from cmdloom.model.editions import Edition
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import make
from cmdloom.model.records import Command
from cmdloom.parsing.matching import NO_NAMES, Arguments, FormMatch, best_fit
from cmdloom.parsing.parser import ParsedCall, TreeNode
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.tokens import is_doubtful
from cmdloom.registry.application import Application
from cmdloom.running.calls import Caller, PreparedCall
from cmdloom.running.scope import Scope

Request = tuple[str, Arguments] | ParsedCall | str
"""A command's name with arguments, parsed words, or a line."""


def prepare(
    app: Application, caller: Caller, request: Request, secrets: Secrets, outer: PreparedCall | None
) -> tuple[Command, PreparedCall]:
    """`outer` is the call that this one is nested in. Raises `UsageError` or `SpecError`."""
    tree, policy = app.tree, caller.policy
    if isinstance(request, str):
        request = tree.parse_line(request)
    node = request.node if isinstance(request, ParsedCall) else tree.require(request[0] or "")
    if (command := node.command) is None:
        raise tree.index.no_command(node.name, cast(ParsedCall, request).unknown)
    if policy:
        policy.reach(tree.index, node.name, nested=outer is not None)
    loaded = tree.index.suite_of(node.name)
    if loaded.bindings is None or loaded.functions.problems:
        app.raise_problems(loaded.bind(), caller.language)
    assert loaded.bindings is not None
    edition = loaded.file.edition
    if outer:
        options, option_origins, scope = outer.options, outer.option_origins, outer.scope
    elif not (caller.options or node.groups):
        options, option_origins, scope = tree.global_defaults, NO_NAMES, None
    else:
        options, option_origins = resolve_options(node, caller, secrets, app.edition)
        scope = scope_for(node, caller, options)
    binding, match = _choose(node, loaded.bindings[node.name], request, caller, outer is not None)
    if isinstance(request, ParsedCall) and (
        match.is_doubtful or request.shared or not "".join(request.words).isascii()
    ):
        _check_typing(request, match, caller, app.edition)
    resolver = ArgumentResolver(
        binding.converters, secrets, edition, policy.paths(outer is not None) if policy else None
    )
    arguments, origins = resolver.resolve(match, command.exclusive)
    if command.deprecated and not outer:
        text = command.deprecated.get(caller.say.language)
        caller.say.warn(Message("call.deprecated", name=quoted(command.name), text=text))
    given = binding, match.signature, arguments, match.rest, origins
    return command, make(PreparedCall, (caller, *given, options, option_origins, scope, loaded.catalogs, edition))


def resolve_options(
    node: TreeNode, caller: Caller, secrets: Secrets, edition: Edition
) -> tuple[Mapping[str, Any], Mapping[str, str]]:
    """The value and the origin of each option of the groups above a node."""
    match = FormMatch(node.shared, Arguments(named=caller.options or {}), caller.sources)
    if not match.fits:
        from cmdloom.parsing.mismatch import explain_mismatch

        raise UsageError(explain_mismatch([match]))
    converters = {name: function for group in node.groups for name, function in group.converters.items()}
    values, origins = ArgumentResolver(converters, secrets, edition).resolve(match)
    return MappingProxyType(values), origins


def scope_for(node: TreeNode, caller: Caller, options: Mapping[str, Any]) -> Scope | None:
    """The scope of the nearest group that has one, not yet opened; None if the caller brings its own."""
    scope = None
    for group in node.groups:
        if group.group.scope and caller.scope is None:
            scope = Scope(partial(group.call_scope, options, caller.policy is not None))
    return caller.policy.share(scope) if scope and caller.policy else scope


def _check_typing(parsed: ParsedCall, match: FormMatch, caller: Caller, edition: Edition) -> None:
    """Catch an option that was read as a value."""
    tokens = (*parsed.shared, *match.tokens)
    if "".join(parsed.words).isascii() and not any(map(is_doubtful, tokens)):
        return
    from cmdloom.parsing.mistyped import disguised_option, swallowed_option

    options = {**parsed.node.shared.options, **match.signature.options}
    if reason := disguised_option(parsed.words, match.tokens, parsed.shared, options):
        raise UsageError(reason)
    if reason := swallowed_option(parsed.words, tokens, options):
        if edition.rejects_option_as_value:
            raise UsageError(reason)
        caller.say.warn(reason)


def _choose(
    node: TreeNode,
    bindings: Sequence[Binding],
    request: tuple[str, Arguments] | ParsedCall,
    caller: Caller,
    nested: bool,
) -> tuple[Binding, FormMatch]:
    matches = []
    for number, binding in enumerate(bindings):
        arguments = (
            make(Arguments, ((), NO_NAMES, request.forms[number])) if isinstance(request, ParsedCall) else request[1]
        )
        if caller.policy and not nested:
            signatures = [each.signature for each in bindings]
            chosen = caller.policy.choose(signatures, arguments)
            return bindings[signatures.index(chosen.signature)], chosen
        matches.append(match := FormMatch(binding.signature, arguments, caller.sources))
        if len(bindings) == 1 and match.fits:
            return binding, match
    if best := best_fit(matches):
        return bindings[matches.index(best)], best
    raise _usage_error(node, matches, caller, nested, request.words if isinstance(request, ParsedCall) else ())


def _usage_error(
    node: TreeNode, matches: Sequence[FormMatch], caller: Caller, nested: bool, words: Sequence[str]
) -> UsageError:
    from cmdloom.parsing.mismatch import closest, explain_mismatch
    from cmdloom.parsing.mistyped import disguised_option
    from cmdloom.parsing.usage import usage_block, usage_line

    say, shared = caller.say, node.shared.options
    invocation = "/" + node.name if nested else caller.invocation(node.name)
    signatures = (None if match.signature.is_free else match.signature.parameters for match in matches)
    usage = usage_block((usage_line(invocation, signature, say) for signature in signatures), say)
    flags = [spelling for spelling, option in shared.items() if spelling in option.flags] if caller.program else []
    options = {**shared, **closest(matches).signature.options}
    reason = disguised_option(words, closest(matches).tokens, (), options) or explain_mismatch(matches, flags)
    for kind, spelling in closest(matches).misplaced[:1] if caller.program is None else ():
        if kind == "option" and spelling in shared:
            reason = hinted(reason, Message("sentence.hint", text=Message("hint.not_in_a_line")))
    return UsageError(f"{say.render(reason)}\n{usage}")
