"""Help about memory keys and flow steps."""

from collections.abc import Iterable, Iterator

from cmdloom.help.blocks import Code, Line, Link, Step, joined
from cmdloom.i18n.translator import Translator
from cmdloom.model.effects import Effects
from cmdloom.model.flows import reached
from cmdloom.model.records import Command, Flow
from cmdloom.registry.index import CommandIndex


class MemoryHelp:
    def __init__(self, index: CommandIndex, say: Translator) -> None:
        self._find = index.find
        self._effects = Effects(index.find)
        self._say = say

    def facts(self, command: Command) -> Iterator[tuple[str, Line]]:
        """A flow reads and writes what its steps do."""
        say = self._say
        needs = self._keys(self._effects.of(command).needs)
        if command.flow:
            yield say("help.needs_keys"), needs or [say("help.needs_keys.none")]
        commands = [each for each in reached(command.flow, self._find).values() if each] if command.flow else [command]
        renames = (f"{old} -> {new}" for each in commands for old, new in each.renamed_keys.items())
        rows = (
            (say("help.reads"), [] if command.flow else needs),
            (say("help.writes"), self._keys(key for each in commands for key in each.output_keys.values())),
            (say("help.renames"), self._keys(renames)),
            (say("help.deletes"), self._keys(key for each in commands for key in each.deleted_keys)),
        )
        yield from (row for row in rows if row[1])

    def step(self, flow: Flow) -> Step:
        """A named flow is not expanded: it has its own page."""
        say = self._say
        if flow.kind == "loop":
            title = say("help.loop.early_break", n=flow.times) if flow.early_break else say("help.loop", n=flow.times)
        elif flow.kind != "command":
            title = say("help.sequence") if flow.kind == "sequence" else say("help.decision")
        else:
            return self._command(flow.command)
        return Step(flow.kind, [title], inner=[self.step(step) for step in flow.steps])

    def _command(self, name: str) -> Step:
        command = self._find(name)
        if command is None:
            return Step("command", [Code(name.replace(".", " "))])
        about = self._say("help.aside", text=" ".join(command.human_name.get(self._say.language).split()))
        return Step("command", [Link(command.name.replace(".", " "), command.name), about], list(self.facts(command)))

    def _keys(self, keys: Iterable[str]) -> Line:
        return joined([Code(key) for key in dict.fromkeys(keys)], self._say("list.separator"))
