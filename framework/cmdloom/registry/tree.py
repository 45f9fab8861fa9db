"""An application's commands as a tree of groups, with the application as its root."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from cmdloom.model.problems import Problem
from cmdloom.model.records import Manifest, Parameter
from cmdloom.parsing.lines import split_line
from cmdloom.parsing.parser import ParsedCall, TreeNode, parse
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.registry.index import CommandIndex
from cmdloom.types.base import convert
from cmdloom.types.options import option_of, own_spellings
from cmdloom.types.values import MAX_DEPTH, InvalidValue

if TYPE_CHECKING:
    from cmdloom.binding.groups import GroupBinding

Delegates = Mapping[str, Callable[[Any], Any]]
"""The commands that pass their words to another application, each with a function that loads it, given a `ctx`."""
_WITHOUT_OPTIONS = ("completion", "config", "docs")
"""The builtins that work even if the application's options are missing or invalid."""


class CommandTree:
    """The tree for one `CommandIndex`. A node is made when it is first reached, so most suites are never read."""

    def __init__(
        self,
        index: CommandIndex,
        manifest: Manifest,
        root: "GroupBinding | None",
        framework: Mapping[str, Parameter],
        delegates: Delegates,
    ) -> None:
        self.index = index
        self.delegates = delegates
        self._nodes: dict[str, TreeNode] = {}
        self.globals = framework
        self.global_signature = SignatureIndex(tuple(framework.values()))
        self.global_defaults = MappingProxyType({name: option.default for name, option in framework.items()})
        self.root = TreeNode(
            "",
            options=(*framework.values(), *manifest.options),
            group=root,
            find=self.find,
            default=manifest.default,
            abbreviations=manifest.abbreviations,
        )
        self.main = index.resolve(manifest.main or "") or ""
        """The command that is the whole command line; empty if there is none."""

    def find(self, name: str) -> TreeNode | None:
        """The node for a command, a group or an alias."""
        if name not in self._nodes and (node := self._make_node(name)):
            self._nodes[name] = node
        return self._nodes.get(name)

    def _make_node(self, name: str) -> TreeNode | None:
        index = self.index
        if real := index.names.aliases.get(name) or index.names.group_aliases.get(name):
            return self.find(real)
        above, _, last = name.rpartition(".")
        parent = self.find(above) if above and name.count(".") < MAX_DEPTH else None
        if name not in index and name not in index.names.groups:
            return self.find(f"{parent.name}.{last}") if parent and parent.name != above else None
        parent = parent or self.root
        if group := index.group(name):
            from cmdloom.binding.groups import GroupBinding

            functions = index.suites[index.names.configured[name]].functions
            binding = GroupBinding(group, functions, parent.groups) if group.options or group.scope else None
            return TreeNode(name, parent, options=group.options, group=binding, find=self.find, default=group.default)
        node = TreeNode(name, parent, command=index.get(name), find=self.find, is_verbatim=name in self.delegates)
        node.suite = index.suite_of(name) if node.command else None
        if name.partition(".")[0] in _WITHOUT_OPTIONS and index.is_builtin(name):
            node.groups, node.ignores_options = (), True
        return node

    @cached_property
    def groups(self) -> "list[GroupBinding]":
        """Every group that has options or a scope, the root among them."""
        nodes = (self.root, *filter(None, map(self.find, self.index.names.configured)))
        return list(dict.fromkeys(group for node in nodes for group in node.groups))

    @cached_property
    def all_options(self) -> SignatureIndex:
        """Those that can be set once for many calls. Where two groups use one spelling, the application's wins."""
        return SignatureIndex(
            [
                *(p for group in self.groups[::-1] if group.name for p in group.group.options),
                *self.root.shared.parameters,
            ]
        )

    def global_spelling(self, name: str) -> str | None:
        """How a global option is typed; None if it is removed."""
        option = self.globals.get(name)
        return f"--{name}" if option is None else next(iter(own_spellings(option_of(option))), None)

    def parse_line(self, line: str) -> ParsedCall:
        return parse(self.root, split_line(line), True)

    def require(self, name: str) -> TreeNode:
        """The node for a command or an alias; raises `UsageError` if there is none."""
        node = self.find(name) if name else self.root
        if node and node.default:
            node = node.child(node.default)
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
        groups = [problem for group in node.groups for problem in group.bind()]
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
