"""The rules between a group and what lies above and below it, which may be in other files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.problems import Problem, problem_at
from cmdloom.model.records import Manifest, Parameter, groups_above, parameters_of, place_of
from cmdloom.registry.index import CommandIndex
from cmdloom.types.options import option_of, own_spellings

_Owned = tuple[str, Parameter]
"""A group's name, and one of its options."""


def check_groups(index: CommandIndex, manifest: Manifest, knows_all: bool) -> Iterator[Problem]:
    """A command may hide an option of the application, as it always could, but not one of a group."""

    def above(name: str) -> list[_Owned]:
        groups = filter(None, map(index.group, groups_above(name)))
        return [(group.name, option) for group in groups for option in group.options]

    for name, number in index.names.configured.items():
        group, path = index.group(name), index.suites[number].suite.path
        assert group is not None
        outer = [*(("", option) for option in manifest.options), *above(name)]
        yield from _clashes(group.options, outer, path, of_group=True, may_hide=bool(manifest.wraps))
        if group.default and knows_all and not index.resolve(f"{name}.{group.default}"):
            inside = [other.removeprefix(f"{name}.") for other in index if other.startswith(f"{name}.")]
            what = Message("rule.unknown_default", name=quoted(group.default))
            yield problem_at(path, place_of(group, "default"), what, did_you_mean(group.default, inside))
    for name in () if manifest.wraps else index:  # click and argparse let an inner option hide an outer one.
        if outer := above(name):
            loaded = index.suite_of(name)
            yield from _clashes(parameters_of(loaded.commands[name]), outer, loaded.suite.path, of_group=False)


def _clashes(
    own: Iterable[Parameter], outer: Sequence[_Owned], path: Path, of_group: bool, may_hide: bool = False
) -> Iterator[Problem]:
    """Groups share `ctx.options`, so their names must differ too. A command's `--no-` form would hide a spelling."""
    owners = {spelling: (group, option) for group, option in outer for spelling in own_spellings(option_of(option))}
    owners = {} if may_hide else owners
    owners |= {option.name: (group, option) for group, option in outer if of_group}
    for parameter in own:
        spelled = option_of(parameter)
        claimed = (*own_spellings(spelled), *([parameter.name] if of_group else spelled.switches))
        if taken := next(filter(owners.__contains__, claimed), None):
            group, option = owners[taken]
            what = Message(
                "rule.spelling_above", spelling=taken, name=quoted(option.name), group=quoted(group or "app.yaml")
            )
            yield problem_at(path, place_of(parameter, "flags", "name"), what)
