"""What may be typed next, for the command bar and for a shell's Tab alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from cmdloom.model.records import Command, Parameter, choices_of, is_sequence
from cmdloom.model.values import as_text
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.plans import Options
from cmdloom.runtime.unfinished import prospects


class Suggestion(NamedTuple):
    """A whole word. Of kind `file` or `directory` it is only the start of a path, for the front end to finish."""

    text: str
    description: str = ""
    kind: Literal["word", "file", "directory"] = "word"


class Suggester:
    """Suggests in the caller's language. It imports no module but that of a `complete` function."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._engine = engine
        self._caller = caller

    def arguments(self, command: Command, words: Sequence[str], prefix: str) -> list[Suggestion]:
        """What can finish `prefix`, after the command's own finished `words`."""
        found: dict[tuple[str, str], Suggestion] = {}
        every = prospects(command, words)
        for prospect in [each for each in every if each.fits] or every:
            suggestions: Iterable[Suggestion] = ()
            if prefix.startswith("-") and not (prospect.awaits_value or prospect.options_ended):
                suggestions = self.options(prospect.plan.options, prefix, prospect.given, command)
            elif prospect.next:
                suggestions = self.values(prospect.next, prefix, command)
            for suggestion in suggestions:
                found.setdefault((suggestion.text, suggestion.kind), suggestion)
        return list(found.values())

    def options(
        self, options: Options, prefix: str, given: frozenset[str] = frozenset(), command: Command | None = None
    ) -> Iterator[Suggestion]:
        """Option names, or after `--name=` its values. Without `command` they are the application's options."""
        name, equals, value = prefix.partition("=")
        if equals and name in options:
            values = self.values(options[name][0], value, command)
            yield from (each._replace(text=f"{name}={each.text}") for each in values)
            return
        rivals = (names for names in (command.exclusive if command else ()) if given.intersection(names))
        spent = given.union(*rivals)
        for spelling, (parameter, negated) in options.items():
            repeats = parameter.name in given and (parameter.counted or is_sequence(parameter))
            is_usual = parameter.option and not (negated and parameter.default is False)
            is_wanted = is_usual or len(prefix) > len("--no" if negated else "--")
            if spelling.startswith(prefix) and is_wanted and (repeats or parameter.name not in spent):
                yield Suggestion(spelling, self._description(parameter, command))

    def values(self, parameter: Parameter, prefix: str, command: Command | None = None) -> list[Suggestion]:
        if parameter.secret:
            return []
        item = parameter.items if parameter.type == "list" and parameter.items else parameter
        if reference := parameter.complete or item.complete:
            return [each for each in self._completed(reference, prefix, command) if each.text.startswith(prefix)]
        choices = choices_of(parameter) or ((True, False) if item.type == "boolean" else ())
        if not choices and item.type in ("path", "attachments"):
            return [Suggestion(prefix, kind="directory" if item.exists == "directory" else "file")]
        return [Suggestion(text) for text in map(as_text, choices) if text.startswith(prefix)]

    def _description(self, parameter: Parameter, command: Command | None) -> str:
        say = self._caller.say
        if command is None and self._engine.options.globals.get(parameter.name) is parameter:
            return say(f"option.{parameter.name}")
        return parameter.description.get(say.language).strip().partition("\n")[0] if parameter.description else ""

    def _completed(self, reference: str, prefix: str, command: Command | None) -> list[Suggestion]:
        from cmdloom.runtime.completers import call_completer

        found = call_completer(self._engine, self._caller, command, reference, prefix)
        return [Suggestion(text, description) for text, description in found]
