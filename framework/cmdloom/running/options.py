"""The options and scopes of the groups above a command."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

from cmdloom.binding.groups import GroupBinding
from cmdloom.model.errors import UsageError
from cmdloom.model.records import parameter_name
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.parser import ParsedCall, TreeNode
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import DEFAULT
from cmdloom.registry.tree import CommandTree
from cmdloom.running.caller import Caller
from cmdloom.running.execution import Execution
from cmdloom.running.prepared import PreparedCall
from cmdloom.running.scope import Scope


def prepare_groups(
    execution: Execution, node: TreeNode, parsed: ParsedCall | None, context_of: Callable[[Execution], Any]
) -> tuple[Any, ...]:
    """The fields of a `PreparedCall` from `options` to `scope`."""
    app, caller = execution.app, execution.caller
    outer, around = [], execution.parent
    while around:
        outer.append(around.call)
        around = around.parent
    values, origins = inherited_options(node, outer)
    options, matches = MappingProxyType(values), option_matches(app.tree, node, caller, parsed, outer)

    def context() -> Any:
        """For the functions of options: it has the options before theirs, but no arguments and no scope."""
        shared = options, origins, (), None, app.languages.catalogs
        execution.begin(PreparedCall(None, SignatureIndex(()), {}, (), {}, *shared))
        return context_of(execution)

    resolve_options(matches, ArgumentResolver(execution.state.secrets), values, origins, context)
    for _, match in matches:
        caller.warn_of_deprecated(match.signature.parameters, origins)
    execution.opens_files = any(match.signature.opens_files for _, match in matches)
    current = (lambda: execution.call.options) if execution.opens_files else (lambda: options)
    if caller.policy and execution.opens_files:
        current = execution.with_shared_files
    return options, origins, node.groups, scope_for(node, caller, current, outer)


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
            found.append(
                (None, FormMatch(node.shared, Arguments(named={name: given[name] for name in sorted(unknown)})))
            )
        named = {name: value for name, value in given.items() if name in of_framework}
        found.append((None, FormMatch(tree.global_signature, Arguments(named=named))))
    for group in (group for group in node.groups if group.name not in resolved):
        signature, sources = group.signature, caller.sources
        named = {name: value for name, value in given.items() if name in signature.by_name and name not in of_framework}
        named |= parsed.values_for(signature) if parsed and group.name else {}
        if caller.config:
            sources = sources.with_files(caller.config.sources(group.name, signature.by_name))
        found.append((group, FormMatch(signature, Arguments(named=named), sources)))
    for group, match in found:
        match.is_typed = is_typed or bool(parsed and group and group.name)
    return found


def inherited_options(node: TreeNode, outer: Sequence[PreparedCall]) -> tuple[dict[str, Any], dict[str, str]]:
    """The values and origins that a nested call starts with. `outer` has the calls around it, the nearest first."""
    if not outer:
        return {}, {}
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
    context: Callable[[], Any],
) -> None:
    """Add each option's value and origin."""
    for group, match in matches:
        if not match.fits:
            from cmdloom.parsing.mismatch import explain_mismatch

            raise UsageError(explain_mismatch([match]))
        origins |= dict.fromkeys(match.values, match.origin)
        resolver.resolve(match, values, origins)
        if group and not match.signature.is_simple:
            resolver.finish(match, values, origins, group.helpers, context)


def scope_for(
    node: TreeNode, caller: Caller, options: Callable[[], Mapping[str, Any]], outer: Sequence[PreparedCall] = ()
) -> Scope | None:
    """The scope of the nearest group that has one, not yet opened. A caller's own replaces the application's."""
    shared = {each.group: each for call in outer if call.scope for each in call.scope.lineage()}
    scope = None
    for group in node.groups:
        if group.name in shared:
            scope = shared[group.name]
        elif group.group.scope and (group.name or caller.scope is None):
            parent = scope.get if scope else lambda: caller.scope
            scope = Scope(partial(group.call_scope, options, caller.policy is not None, parent), group.name, scope)
            scope = caller.policy.share(scope) if caller.policy else scope
    return scope
