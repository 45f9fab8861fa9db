"""An application's commands as a tree of groups, with the application as its root."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any

from cmdloom.binding.groups import GroupBinding
from cmdloom.model.editions import Edition
from cmdloom.model.problems import Problem
from cmdloom.model.records import Parameter
from cmdloom.parsing.lines import split_line
from cmdloom.parsing.parser import ParsedCall, TreeNode, parse
from cmdloom.registry.index import CommandIndex
from cmdloom.types.base import convert
from cmdloom.types.values import InvalidValue

Delegates = Mapping[str, Callable[[Any], Any]]
"""The commands that pass their words to another application, each with a function that loads it, given a `ctx`."""


class CommandTree:
    """The tree for one `CommandIndex`. A node is made when it is first reached, so most suites are never read."""

    def __init__(
        self,
        index: CommandIndex,
        root: GroupBinding,
        framework: Sequence[Parameter],
        delegates: Delegates,
        edition: Edition,
    ) -> None:
        self.index = index
        self.edition = edition
        self.delegates = delegates
        self._nodes: dict[str, TreeNode] = {}
        taken = {option.name for option in root.group.options}
        self.globals = {option.name: option for option in framework if option.name not in taken}
        """The framework's options, except where the application has its own of that name."""
        self.global_defaults = MappingProxyType({name: option.default for name, option in self.globals.items()})
        options, group = (*self.globals.values(), *root.group.options), root if root.is_needed else None
        self.root = TreeNode("", options=options, group=group, find=self.find)
        self.main = index.resolve(root.group.main or "") or ""
        """The command that is the whole command line; empty if there is none."""

    def find(self, name: str) -> TreeNode | None:
        """The node for a command, an alias or a group."""
        node = self._nodes.get(name)
        if node is None and (found := self.index.resolve(name) or (name in self.index.names.groups and name)):
            parent = self.find(found.rpartition(".")[0]) or self.root
            command = self.index.get(found)
            node = self._nodes[name] = TreeNode(
                found, parent, command=command, find=self.find, is_verbatim=found in self.delegates
            )
        return node

    def parse_line(self, line: str) -> ParsedCall:
        return parse(self.root, split_line(line, self.edition.single_quotes_group), True)

    def require(self, name: str) -> TreeNode:
        """The node for a command or an alias; raises `UsageError` if there is none."""
        node = self.find(name) if name else self.root
        if node is None or node.command is None:
            raise self.index.no_command(name, None) if node else self.index.no_command("", name)
        return node

    def entry(self, name: str = "") -> TreeNode:
        """Where a command line starts, when the program stands for the group or command `name`."""
        if not self.main or name not in ("", self.main):
            return self.find(name) or self.root
        return TreeNode("", self.root, find=self._find_builtin, main=self.find(self.main))

    def bind(self, node: TreeNode) -> list[Problem]:
        """Import all that a call of this command needs."""
        groups = (problem for group in node.groups for problem in group.bind())
        return [*groups, *self.index.suite_of(node.name).bind()]

    def global_values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The global options among `given`, converted. An invalid one is left for the run to report."""
        values = {}
        for name, value in given.items():
            if name in self.globals and value is not None:
                with suppress(InvalidValue):
                    values[name] = convert(value, self.globals[name], name)[0]
        return values

    def _find_builtin(self, name: str) -> TreeNode | None:
        return self.find(name) if self.index.is_builtin(name) else None
