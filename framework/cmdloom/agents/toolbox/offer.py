"""Which commands a model is offered."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from cmdloom.model.records import DESTRUCTIVE
from cmdloom.registry.index import CommandIndex
from cmdloom.running.engine import HasEngine, engine_of

POLICIES = ("deny", "ask", "auto")


def complete_links(app: HasEngine, allow: Iterable[str]) -> list[str]:
    """The commands that the patterns match, and all that those link to, directly or not."""
    index = engine_of(app).index
    return sorted(_with_links(index, matching(index, as_patterns(allow))))


def resolve_links(app: HasEngine, names: Iterable[str], destructive: str = "ask") -> list[str]:
    """The commands that a model may use, and whose links it may all use too."""
    index = engine_of(app).index
    found = {name for name in map(index.resolve, as_patterns(names)) if name}
    return _resolved(index, found, as_policy(destructive))


def offered(
    index: CommandIndex, allow: tuple[str, ...] | None, destructive: str, exclude: tuple[str, ...]
) -> list[str]:
    excluded = matching(index, exclude)
    if allow is None:
        names = {name for name in index if not index[name].wrapped} - excluded
    else:
        names = _with_links(index, matching(index, allow) - excluded) - excluded
    exact = set(map(index.resolve, allow or ()))
    return _resolved(index, {name for name in names if name in exact or not index.is_hidden(name)}, destructive)


def as_patterns(allow: Iterable[str]) -> tuple[str, ...]:
    """A string is one pattern, not a sequence of them."""
    return (allow,) if isinstance(allow, str) else tuple(allow)


def as_policy(destructive: str) -> str:
    if destructive not in POLICIES:
        raise ValueError(f"destructive must be one of {', '.join(POLICIES)}, not {destructive!r}")
    return destructive


def matching(index: CommandIndex, patterns: Iterable[str]) -> set[str]:
    """Patterns match names; an alias must be given exactly."""
    found = set()
    for pattern in patterns:
        exact = index.resolve(pattern)
        found |= {exact} if exact else {name for name in index if fnmatchcase(name, pattern)}
    return found


def _with_links(index: CommandIndex, names: set[str]) -> set[str]:
    found, pending = set(names), list(names)
    while pending:
        for link in map(index.resolve, index[pending.pop()].links):
            if link and link not in found:
                found.add(link)
                pending.append(link)
    return found


def _resolved(index: CommandIndex, names: set[str], destructive: str) -> list[str]:
    kept = {name for name in names if _is_allowed(index, name, destructive)}
    dependants: dict[str | None, list[str]] = {}
    for name in kept:
        for link in index[name].links:
            dependants.setdefault(index.resolve(link), []).append(name)
    lacking = [link for link in dependants if link not in kept]
    while lacking:
        for name in dependants.pop(lacking.pop(), ()):
            kept.discard(name)
            lacking.append(name)
    return sorted(kept)


def _is_allowed(index: CommandIndex, name: str, destructive: str) -> bool:
    command = index[name]
    is_denied = destructive == "deny" and command.severity == DESTRUCTIVE
    return command.available_for_agent and not (is_denied or index.is_builtin(name))
