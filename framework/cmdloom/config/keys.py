"""The keys of a configuration file, such as `book.add.genre`, and the options that they stand for."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.records import Parameter, parameter_name, parameters_of
from cmdloom.parsing.parser import TreeNode
from cmdloom.registry.tree import CommandTree
from cmdloom.types.options import option_of


class Key(NamedTuple):
    owner: str
    """The command or group; empty for the application."""
    option: Parameter

    @property
    def identity(self) -> tuple[str, str]:
        return self.owner, self.option.name


class Keys:
    def __init__(self, tree: CommandTree) -> None:
        self.tree = tree

    def of(self, node: TreeNode) -> list[Key]:
        """The keys in one table. Those of a `main` command are also at the top level."""
        if self.tree.index.is_builtin(node.name):
            return []
        groups = (group.group.options for group in node.groups[-1:] if group.name == node.name)
        parameters = parameters_of(node.command) if node.command else next(groups, ())
        options = {parameter.name: parameter for parameter in reversed(list(parameters)) if parameter.option}
        main = None if node.name or not self.tree.main else self.tree.find(self.tree.main)
        return [*(Key(node.name, option) for option in reversed(options.values())), *(self.of(main) if main else ())]

    def all(self) -> Iterator[Key]:
        names = sorted({*self.tree.index, *self.tree.index.names.configured} - {self.tree.main})
        for node in (self.tree.root, *filter(None, map(self.tree.find, names))):
            yield from self.of(node)

    def named(self, node: TreeNode, word: str) -> Key | None:
        """By its name, or else by one of its long options."""
        keys, flag = self.of(node), "--" + word.replace("_", "-")
        by_name = (key for key in keys if key.option.name == parameter_name(word))
        return next(by_name, None) or next((key for key in keys if flag in option_of(key.option).flags), None)

    def child(self, node: TreeNode, word: str) -> TreeNode | None:
        spellings = (word, word.replace("_", "-"), word.replace("-", "_"))
        return None if node.command or not word else next(filter(None, map(node.child, spellings)), None)

    def find(self, dotted: str) -> Key | None:
        table, _, last = dotted.rpartition(".")
        node = self.child(self.tree.root, table) if table else self.tree.root
        return self.named(node, last) if node else None

    def text(self, key: Key) -> str:
        owner = "" if key.owner == self.tree.main else key.owner
        return f"{owner}.{key.option.name.replace('_', '-')}".removeprefix(".")

    def hint(self, node: TreeNode, word: str) -> Message | None:
        names = [key.option.name.replace("_", "-") for key in self.of(node)]
        tables = () if node.command else self.tree.index.children(node.name)
        return self.misplaced(word) or did_you_mean(word, [*names, *tables])

    def misplaced(self, word: str) -> Message | None:
        """A hint for an option's name in the wrong table."""
        key = next((key for key in self.all() if key.option.name == parameter_name(word)), None)
        return Message("hint.did_you_mean", name=quoted(self.text(key))) if key else None
