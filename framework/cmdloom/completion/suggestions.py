"""What may be typed next, for the command bar and for a shell's Tab alike."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from cmdloom.model.records import Command, Parameter, Text
from cmdloom.parsing.partial import PartialMatch, partial_matches
from cmdloom.parsing.signatures import Options
from cmdloom.running.calls import Caller
from cmdloom.running.engine import Engine
from cmdloom.types.base import is_sequence, type_of
from cmdloom.types.limits import choice_words


class Suggestion(NamedTuple):
    """A whole word. Of kind `file` or `directory` it is only the start of a path, for the front end to finish."""

    text: str
    description: str = ""
    kind: Literal["word", "file", "directory"] = "word"
    lead: str = ""
    """The `--name=` with which `text` starts, if it does."""


def names_in(folder: str, begun: str, only_folders: bool) -> list[str]:
    """The sorted entries that start so. A folder's name ends with a slash, and dot files wait for their dot."""
    try:
        with os.scandir(folder or ".") as entries:
            matching = [entry for entry in entries if entry.name.startswith(begun) and (begun or entry.name[0] != ".")]
    except (OSError, ValueError):
        return []
    names = (entry.name + "/" * os.path.isdir(entry) for entry in matching)
    return sorted(name for name in names if name.endswith("/") or not only_folders)


class Suggester:
    """Suggests in the caller's language. It imports no module but that of a `complete` function."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._engine = engine
        self._caller = caller

    def commands(self, group: str, prefix: str) -> Iterator[Suggestion]:
        """The visible commands, aliases and groups that can follow `group`. Reads only the suites that have them."""
        index, above = self._engine.registry.index, f"{group}." if group else ""
        start, seen, language = above + prefix, set(), self._caller.say.language
        names = chain(index.names.commands, index.names.aliases)
        for name in sorted([name for name in names if name.startswith(start)]):
            reached = start + name[len(start) :].partition(".")[0]
            if reached not in seen and (title := index.listed_as(name, language)) is not None:
                seen.add(reached)
                about = title if reached == name else self._translated(index.group_description(reached))
                yield Suggestion(reached[len(above) :], _first_line(about))

    def arguments(self, command: Command, words: Sequence[str], prefix: str) -> list[Suggestion]:
        """What can finish `prefix`, after the command's own finished `words`."""
        found: dict[tuple[str, str], Suggestion] = {}
        every = partial_matches(command, words)
        for partial_match in [each for each in every if each.fits] or every:
            for suggestion in self._in_form(partial_match, command, words, prefix):
                found.setdefault((suggestion.text, suggestion.kind), suggestion)
        return list(found.values())

    def options(
        self,
        options: Options,
        prefix: str,
        given: frozenset[str] = frozenset(),
        command: Command | None = None,
        words: Sequence[str] = (),
    ) -> Iterator[Suggestion]:
        """Option names, or after `--name=` its values. Without `command` they are the application's options."""
        name, equals, value = prefix.partition("=")
        if equals:
            parameter, negated = options.get(name.replace("_", "-")) or (None, False)
            if parameter and not negated and name.startswith("--"):
                values = self.values(parameter, value, command, words)
                yield from (each._replace(text=f"{name}={each.text}", lead=f"{name}=") for each in values)
            return
        rivals = (names for names in (command.exclusive if command else ()) if given.intersection(names))
        spent = given.union(*rivals)
        for spelling, (parameter, negated) in options.items():
            repeats = parameter.name in given and (parameter.counted or is_sequence(parameter))
            is_usual = parameter.option and not (negated and parameter.default is False)
            is_wanted = is_usual or len(prefix) > len("--no" if negated else "--")
            if spelling.startswith(prefix) and is_wanted and (repeats or parameter.name not in spent):
                yield Suggestion(spelling, self._description(parameter))

    def values(
        self, parameter: Parameter, prefix: str, command: Command | None = None, words: Sequence[str] = ()
    ) -> list[Suggestion]:
        item = parameter.items or parameter
        if parameter.secret or item.secret:
            return []
        if reference := parameter.complete or item.complete:
            from cmdloom.completion.functions import call_completer

            found = call_completer(self._engine, self._caller, command, words, reference, prefix)
            return [Suggestion(text, description) for text, description in found]
        choices = choice_words(parameter) or type_of(item).suggestions
        if parameter is self._engine.options.globals.get("lang"):
            choices = tuple(self._engine.languages.available)
        if not choices and type_of(item).is_path:
            return [Suggestion(prefix, kind="directory" if item.exists == "directory" else "file")]
        return [Suggestion(text) for text in choices if text.startswith(prefix)]

    def _in_form(
        self, partial_match: PartialMatch, command: Command, words: Sequence[str], prefix: str
    ) -> Iterator[Suggestion]:
        may_be_option = prefix.startswith("-") and not (partial_match.awaits_value or partial_match.options_ended)
        if may_be_option:
            yield from self.options(partial_match.signature.options, prefix, partial_match.given, command, words)
        if partial_match.next and not (may_be_option and prefix.startswith("--")):
            values = self.values(partial_match.next, prefix, command, words)
            yield from (each for each in values if each.kind == "word" or not may_be_option)

    def _description(self, parameter: Parameter) -> str:
        if self._engine.options.globals.get(parameter.name) is parameter:
            return self._caller.say(f"option.{parameter.name}")
        return _first_line(self._translated(parameter.description))

    def _translated(self, text: Text | None) -> str:
        return text.get(self._caller.say.language) if text else ""


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
