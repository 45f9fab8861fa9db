"""Adding suites to an application and removing them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from threading import RLock

from cmdloom.model.problems import Problem
from cmdloom.model.records import Command, Manifest, Suite
from cmdloom.registry.index import CommandIndex
from cmdloom.registry.suites import LoadedSuite
from cmdloom.spec.names import Names
from cmdloom.storage import cache


class Registry:
    """Holds the current `CommandIndex`, and replaces it when suites change."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.index = CommandIndex(Names(), {})
        self.listeners: list[Callable[[], object]] = []
        """Called after a change with the lock held, so they must only send a notification."""
        self._lock = RLock()
        self._next_number = 1
        self._stamp: str | None = repr(
            [(p.name, p.short, p.flags, *p.switches) for p in manifest.options] + [bool(manifest.wraps)]
        )
        """A digest of all the suites; None unless all were added through the cache."""

    def add(
        self,
        suites: Sequence[LoadedSuite],
        problems: Sequence[Problem] = (),
        anyway: bool = False,
        slot: str = "",
        root: str = "",
    ) -> list[Problem]:
        """Add all of the suites; or none, if there are `problems` already, one has a mistake or a name is taken.

        With `anyway`, the valid parts are added, for a project that is only reported on and never run.
        With a cache `slot`, suites that were added in the same way before are not validated again.
        `root` is the project whose compiled specs may have that slot.
        """
        with self._lock:
            new = dict(enumerate(suites, self._next_number))
            self._next_number += len(suites)
            stamps = [self._stamp, self._next_number, *(loaded.file.stamp for loaded in suites)]
            stamp = cache.digest_of(*stamps) if slot and None not in stamps and not problems else None
            found: list[Problem]
            if stamp and (saved := cache.load(f"names {slot}", stamp, root)):
                index, found = CommandIndex(Names(**saved), {**self.index.suites, **new}), []
            else:
                index, found = _extended(self.index, new, problems, self._manifest)
                if stamp and not found:
                    cache.save(f"names {slot}", stamp, vars(index.names), root)
            if anyway or not found:
                self._replace(index, None if found else stamp)
            return found

    def remove(self, suite: Suite) -> None:
        with self._lock:
            suites = dict(self.index.suites)
            for number in [number for number, loaded in suites.items() if loaded.suite is suite]:
                del suites[number]
                self._replace(CommandIndex(self.index.names.without(number), suites), None)

    def _replace(self, index: CommandIndex, stamp: str | None) -> None:
        self.index, self._stamp = index, stamp
        for listener in self.listeners.copy():
            listener()


def _extended(
    old: CommandIndex, new: dict[int, LoadedSuite], problems: Sequence[Problem], manifest: Manifest
) -> tuple[CommandIndex, list[Problem]]:
    from cmdloom.spec.name_rules import claim

    index, found = CommandIndex(old.names.copy(), {**old.suites, **new}), list(problems)
    for number, loaded in new.items():
        found += loaded.file.validate()
        found += claim(index.names, number, lambda other: index.suites[other].file)
    if with_memory := [new[number].suite for number in index.names.with_memory if number in new]:
        from cmdloom.spec.memory_rules import check_across

        every = [loaded.suite for loaded in index.suites.values()]
        names = None if index.may_lack_names(found) else list(index)
        found += check_across(with_memory, every, index.as_declared, names)
    if index.names.configured:
        from cmdloom.registry.group_rules import check_groups

        found += check_groups(index, manifest, knows_all=not index.may_lack_names(found))
    return index, found


class Commands(Mapping[str, Command]):
    """A read-only view of a registry's commands that follows its changes."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def __getitem__(self, name: str) -> Command:
        return self._registry.index[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._registry.index)

    def __len__(self) -> int:
        return len(self._registry.index)
