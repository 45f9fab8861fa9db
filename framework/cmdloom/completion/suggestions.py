"""What may be typed next, for both the command bar and shell completion."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from cmdloom.model.global_options import goes_to_original
from cmdloom.model.records import Parameter, Text
from cmdloom.parsing.parser import ParsedCall
from cmdloom.parsing.partial import open_shared_option, partial_matches
from cmdloom.parsing.tokens import END_OF_OPTIONS, form_tokens, tokenize
from cmdloom.running.caller import Caller
from cmdloom.running.engine import Engine
from cmdloom.types.base import is_mapping, type_of
from cmdloom.types.limits import choice_words
from cmdloom.types.options import OptionTable, shown_switches


class Suggestion(NamedTuple):
    """A whole word; or, for `file` and `directory`, a path prefix that the front end completes."""

    text: str
    description: str = ""
    kind: Literal["word", "file", "directory"] = "word"
    lead: str = ""
    """What comes before the value in `text`: `--name=`, a mapping's `KEY=`, or a list's earlier items."""

    def after(self, lead: str) -> "Suggestion":
        return self._replace(text=lead + self.text, lead=lead + self.lead)


def names_in(folder: str, begun: str, only_folders: bool) -> list[str]:
    """The sorted entries that start with `begun`. Folders end in a slash; dot files need a typed dot."""
    try:
        with os.scandir(folder or ".") as entries:
            matching = [entry for entry in entries if entry.name.startswith(begun) and (begun or entry.name[0] != ".")]
    except (OSError, ValueError):
        return []
    names = (entry.name + "/" * os.path.isdir(entry) for entry in matching)
    return sorted(name for name in names if name.endswith("/") or not only_folders)


class Suggester:
    """Suggests what follows the parsed words. Imports project modules only for `complete` functions."""

    def __init__(self, engine: Engine, caller: Caller, parsed: ParsedCall) -> None:
        self._parsed = parsed
        self._engine = engine
        self._caller = caller

    def commands(self, group: str, prefix: str) -> Iterator[Suggestion]:
        """The visible commands, aliases and groups that can follow `group`. Reads only the suites that have them."""
        index, above = self._engine.index, f"{group}." if group else ""
        start, seen, language = above + prefix, set(), self._caller.say.language
        names = chain(index.names.commands, index.names.aliases)
        for name in sorted([name for name in names if name.startswith(start)]):
            reached = start + name[len(start) :].partition(".")[0]
            if reached not in seen and (title := index.listed_as(name, language, group)) is not None:
                seen.add(reached)
                about = title if reached == name else self._translated(index.group_description(reached))
                yield Suggestion(reached[len(above) :], _first_line(about))
        for alias, name in index.names.group_aliases.items():
            if alias.startswith(start) and "." not in alias[len(start) :] and index.is_listed(name, group):
                yield Suggestion(alias[len(above) :], _first_line(self._translated(index.group_description(name))))

    def arguments(self, prefix: str) -> list[Suggestion]:
        """The options and values that can finish `prefix`: the command's own, and then those of its groups."""
        parsed = self._parsed
        found: list[Suggestion] = []
        if (taking := open_shared_option(parsed)) and (parsed.awaited or not prefix.startswith("-")):
            return self.values(taking[0], prefix, taking[1])
        forms = partial_matches(parsed)
        for form in [each for each in forms if each.fits] or forms:
            may_be_option = form.accepts_option(prefix)
            if may_be_option:
                found += self._options(form.match.signature.options, prefix, form.given)
            if form.next and not (may_be_option and prefix.startswith("--")):
                found += (
                    each
                    for each in self.values(form.next, prefix, form.next_index)
                    if each.kind == "word" or not may_be_option
                )
        options_ended = any(token.spelling == END_OF_OPTIONS for token in parsed.shared)
        if prefix.startswith("-") and not options_ended and all(form.accepts_option(prefix) for form in forms):
            node = parsed.node
            shared = node.in_lines if self._caller.program is None else node.shared.options
            visible = {spelling: option for spelling, option in shared.items() if not node.owns(spelling)}
            found += self._options(
                visible, prefix, frozenset(token.option.parameter.name for token in parsed.shared if token.option)
            )
        unique: dict[tuple[str, str], Suggestion] = {}
        for each in found:
            unique.setdefault((each.text, each.kind), each)
        return list(unique.values())

    def _options(self, options: OptionTable, prefix: str, given: frozenset[str]) -> Iterator[Suggestion]:
        """Option names, or after `--name=` its values."""
        if "=" in prefix:
            token = tokenize([prefix], options, abbreviations=self._parsed.node.abbreviations)[0]
            if token.option and len(token.spelling) > 2 and token.offset and isinstance(token.value, str):
                lead = prefix[: token.offset]
                values = self.values(token.option.parameter, token.value)
                yield from (each.after(lead) for each in values)
            return
        command = self._parsed.node.command
        excluded = given.union(
            *(names for names in (command.exclusive if command else ()) if given.intersection(names))
        )
        for spelling, option in options.items():
            parameter, is_switch = option.parameter, spelling in option.switches
            is_usual = spelling in shown_switches(option) if is_switch else parameter.option
            is_wanted = is_usual or len(prefix) > len("--no" if is_switch else "--")
            is_available = parameter.name not in excluded or (option.repeats and parameter.name in given)
            is_offered = is_wanted and is_available and not parameter.hidden
            is_offered = is_offered and not goes_to_original(parameter, self._engine.manifest, command)
            if spelling.startswith(prefix) and is_offered and not self._is_passed_on(spelling):
                yield Suggestion(spelling, self._description(parameter))

    def _is_passed_on(self, spelling: str) -> bool:
        """Whether every form would give this word to its `passthrough: rest` list."""
        parsed, node = self._parsed, self._parsed.node
        words = [*parsed.words, spelling]
        return bool(node.signatures) and all(
            each.passthrough == "rest"
            and not form_tokens(words, each, {**node.shared.options, **each.options}, parsed.start)[-1].option
            for each in node.signatures
        )

    def values(self, parameter: Parameter, prefix: str, index: int = 0) -> list[Suggestion]:
        """`index` is the number of words that the parameter has already."""
        if parameter.separator and parameter.separator in prefix:
            before = prefix[: prefix.rindex(parameter.separator) + len(parameter.separator)]
            found = self.values(parameter, prefix.removeprefix(before))
            return [each.after(before) for each in found]
        if "=" in prefix and parameter.items and is_mapping(parameter) and not parameter.complete:
            key, equals, value = prefix.partition("=")
            return [each.after(key + equals) for each in self.values(parameter.items, value)]
        item = type_of(parameter).word_parameter(parameter, index)
        if parameter.secret or item.secret:
            return []
        if parameter.complete or item.complete:
            from cmdloom.completion.functions import call_completer

            reference = parameter.complete or item.complete or ""
            pairs = call_completer(self._engine, self._caller, self._parsed, parameter, reference, prefix)
            return [Suggestion(text, description) for text, description in pairs]
        choices = choice_words(item) or type_of(item).suggestions
        if parameter is self._engine.tree.globals.get("lang"):
            choices = tuple(self._engine.languages.available)
        if not choices and type_of(item).is_path:
            return [Suggestion(prefix, kind="directory" if "directory" in (item.exists, item.if_exists) else "file")]
        fold = str.casefold if item.ignore_case else str
        return [Suggestion(text) for text in choices if fold(text).startswith(fold(prefix))]

    def _description(self, parameter: Parameter) -> str:
        if parameter._is_global:
            return self._caller.say(f"option.{parameter.name}")
        return _first_line(self._translated(parameter.description))

    def _translated(self, text: Text | None) -> str:
        return text.get(self._caller.say.language) if text else ""


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
