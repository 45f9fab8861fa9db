"""What may be typed next, for both the command bar and shell completion."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from cmdloom.runtime import Literal, NamedTuple, tokens
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.matching import Arguments, FormMatch
from cmdloom.runtime.model import Form, Parameter, Text, goes_to_original
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import END_OF_OPTIONS, OptionTable, SignatureIndex, Token, owner_name
from cmdloom.runtime.types import choice_words, has_named_fields, is_mapping, is_sequence, names_file, type_of, width_of


class PartialMatch:
    """One form, after the `count` words that are finished."""

    def __init__(self, form: Form, signature: SignatureIndex, typed: Sequence[Token], count: int) -> None:
        self.form = form
        self.given = {token.option.parameter.name for token in typed if token.option}
        self.options_ended = any(token.spelling == END_OF_OPTIONS for token in typed)
        current, taken, is_open = _next_positional(signature, typed, self.given)
        last = typed[-1] if typed else None
        self.awaits_value = False
        if last and last.option and last.value is None:
            self.awaits_value = True
            current, taken = last.option.parameter, sum(token.option is last.option for token in typed) - 1
            typed = typed[: -1 - taken % last.option.width]
        elif last and last.option and _may_go_on(last, count):
            current, taken = last.option.parameter, 0
        self.next, self.next_index = current, taken
        """What a further word that is not an option would fill, and how many words that has already."""
        match = self.match = FormMatch(signature, Arguments(tokens=typed))
        self.fits = not (match.misplaced or (match.errors and not is_open) or match.surplus)

    def accepts_option(self, prefix: str) -> bool:
        return prefix.startswith("-") and not (self.awaits_value or self.options_ended)


def _next_positional(
    signature: SignatureIndex, typed: Sequence[Token], given: set[str]
) -> tuple[Parameter | None, int, bool]:
    """The parameter, how many words it has, and whether the types of the words so far are still open."""
    filled = given.union(signature.without_word(given, [token.value for token in typed if not token.spelling]))
    slots = [parameter for parameter in signature.positional if parameter.name not in filled]
    taken = sum(not (token.spelling or token.is_passed) for token in typed)
    for slot in slots:
        if is_sequence(slot) or taken < width_of(slot):
            # While more words may come, those after a list can't be told from its items.
            return slot, taken, (is_sequence(slot) and slot is not slots[-1]) or taken % width_of(slot) > 0
        taken -= width_of(slot)
    return None, taken, False


def partial_matches(parsed: ParsedCall) -> list[PartialMatch]:
    node = parsed.node
    forms = zip(node.command.forms if node.command else (), node.signatures, parsed.forms, strict=True)
    return [PartialMatch(*each, len(parsed.words)) for each in forms]


def open_shared_option(parsed: ParsedCall) -> tuple[Parameter, int] | None:
    """The group's option that would take a further word, and how many it has."""
    last = parsed.shared[-1] if parsed.shared else None
    if last and last.option and (last.value is None or _may_go_on(last, len(parsed.words))):
        return last.option.parameter, sum(token.option is last.option for token in parsed.shared) - (last.value is None)
    return None


def _may_go_on(token: Token, count: int) -> bool:
    """Whether the option would take a further word, though it needs none. The call has `count` words."""
    assert token.option is not None
    if token.word != count - 1 or token.spelling in token.option.switches:
        return False
    if token.offset:
        return token.option.arity is tokens.OPTIONAL_WORD and token.value is token.option.parameter.bare
    return token.option.parameter.greedy


class Suggestion(NamedTuple):
    """A whole word; or, for `file` and `directory`, a path prefix that the front end completes.

    `original` stands for what an imported project's original offers, until `with_original` has asked it.
    """

    text: str
    description: str = ""
    kind: Literal["word", "file", "directory", "original"] = "word"
    lead: str = ""
    """What comes before the value in `text`: `--name=`, `-n`, a mapping's `KEY=`, or a list's earlier items."""

    @property
    def is_unfinished(self) -> bool:
        """More usually follows in the same word, so no space is added."""
        return self.text.endswith(("/", "=", ":"))

    def after(self, lead: str) -> "Suggestion":
        return self._replace(text=lead + self.text, lead=lead + self.lead)


def without_repeats(found: Iterable[Suggestion]) -> list[Suggestion]:
    first: dict[tuple[str, str], Suggestion] = {}
    for each in found:
        first.setdefault((each.text, each.kind), each)
    return list(first.values())


def names_in(folder: str, begun: str, only_folders: bool) -> list[str]:
    """The sorted entries that start with `begun`. Folders end in a slash; dot files need a typed dot."""
    try:
        with os.scandir(os.path.expanduser(folder) or ".") as entries:
            matching = [entry for entry in entries if entry.name.startswith(begun) and (begun or entry.name[0] != ".")]
    except (OSError, ValueError):
        return []
    names = (entry.name + "/" * os.path.isdir(entry) for entry in matching)
    return sorted(name for name in names if name.endswith("/") or not only_folders)


def from_original(engine: Engine, words: Sequence[str], prefix: str) -> list[Suggestion]:
    """What the original program of an imported project offers; or else files, as a shell does by itself."""
    from cmdloom.wrapped.completion import completions

    lead = prefix[: prefix.find("=") + 1] if prefix.startswith("-") else ""
    files = Suggestion(prefix, kind="file", lead=lead)
    found = completions(engine, words, prefix)
    return [Suggestion(text, about, lead=lead) if text else files for text, about in found] or [files]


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
                about = _first_line(title) if reached == name else self._about(index.group_description(reached))
                yield Suggestion(reached[len(above) :], about)
        for alias, name in index.names.group_aliases.items():
            if alias.startswith(start) and "." not in alias[len(start) :] and index.is_listed(name, group):
                yield Suggestion(alias[len(above) :], self._about(index.group_description(name)))

    def arguments(self, prefix: str) -> list[Suggestion]:
        """The options and values that can finish `prefix`: the command's own, and then those of its groups."""
        return self.with_original(self._arguments(prefix), prefix)

    def with_original(self, found: list[Suggestion], prefix: str, *before: str) -> list[Suggestion]:
        """Asks an imported project's original for the values that only it knows."""
        ours = [each for each in found if each.kind != "original"]
        words = [*self._parsed.words, *before]
        return ours if ours == found else [*ours, *from_original(self._engine, words, prefix)]

    def _arguments(self, prefix: str) -> list[Suggestion]:
        parsed = self._parsed
        found: list[Suggestion] = []
        if (taking := open_shared_option(parsed)) and (parsed.awaited or not prefix.startswith("-")):
            return self.values(taking[0], prefix, taking[1])
        forms, node = partial_matches(parsed), parsed.node
        shared = node.in_lines if self._caller.program is None else node.shared.options
        visible = {spelling: option for spelling, option in shared.items() if not node.owns(spelling)}
        if self._engine.manifest.wraps and self._caller.program and prefix.startswith("-"):
            from cmdloom.wrapped.routing import goes_earlier

            engine, here = self._engine, parsed.open_group or node
            visible = {word: each for word, each in visible.items() if not goes_earlier(engine, here, each.parameter)}
        fitting = [each for each in forms if each.fits] or forms
        for form in fitting:
            may_be_option = form.accepts_option(prefix)
            if may_be_option:
                found += self._options(form.match.signature.options, prefix, form.given)
            if form.next and not (may_be_option and prefix.startswith("--")):
                values = self.values(form.next, prefix, form.next_index)
                found += (each for each in values if each.kind == "word" or not may_be_option)
        options_ended = any(token.spelling == END_OF_OPTIONS for token in parsed.shared)
        if prefix.startswith("-") and not options_ended and all(form.accepts_option(prefix) for form in forms):
            given = {token.option.parameter.name for token in parsed.shared if token.option}
            found += self._options(visible, prefix, given)
        if prefix.startswith("-") and not (found or options_ended):
            tables = [each.match.signature.options for each in fitting if each.accepts_option(prefix)]
            for own in tables if forms else [{}]:
                found += self._within_option({**visible, **own}, prefix)
        return without_repeats(found)

    def _within_option(self, options: OptionTable, prefix: str) -> list[Suggestion]:
        """The values after `--name=`, `-n` or `-abn`. A cluster with no value is a whole word, as one option is."""
        typed = tokens.tokenize([prefix], options, abbreviations=self._parsed.node.abbreviations)
        for spelling, option, value, _, offset in typed:
            if option is None or self._is_passed_on(spelling):
                return []
            if value == prefix[offset:] and (value or prefix.endswith("=")):
                found = self.values(option.parameter, value)
                if len(spelling) == 2:  # An original completes a short option's value only as a word of its own.
                    found = self.with_original(found, value, spelling)
                return [each.after(prefix[:offset]) for each in found]
        return [Suggestion(prefix)] if len(typed) > 1 else []

    def _options(self, options: OptionTable, prefix: str, given: set[str]) -> Iterator[Suggestion]:
        command = self._parsed.node.command
        owners = set(map(owner_name, given))
        lists = command.exclusive if command else ()
        rivals = {name for names in lists if owners.intersection(names) for name in names} - owners
        for spelling, option in options.items():
            parameter, is_switch = option.parameter, spelling in option.switches
            is_usual = spelling in tokens.shown_switches(option) if is_switch else parameter.option
            is_wanted = is_usual or len(prefix) > len("--no" if is_switch else "--")
            if tokens.empties(option, spelling):
                is_wanted = spelling in tokens.with_emptier(parameter, self._engine.manifest, command).switches
            is_available = owner_name(parameter.name) not in rivals and (option.repeats or parameter.name not in given)
            is_offered = is_wanted and is_available and not parameter.hidden
            is_offered = is_offered and not goes_to_original(parameter, self._engine.manifest, command)
            if spelling.startswith(prefix) and is_offered and not self._is_passed_on(spelling):
                yield Suggestion(spelling, about_option(parameter, self._caller.say))

    def _is_passed_on(self, spelling: str) -> bool:
        """Whether every form would give this word to its `passthrough: rest` list."""
        parsed, node = self._parsed, self._parsed.node
        words = [*parsed.words, spelling]
        return bool(node.signatures) and all(
            each.passthrough == "rest"
            and not tokens.form_tokens(words, each, {**node.shared.options, **each.options}, parsed.start)[-1].option
            for each in node.signatures
        )

    def values(self, parameter: Parameter, prefix: str, index: int = 0) -> list[Suggestion]:
        """`index` is the number of words that the parameter has already."""
        if parameter.separator and parameter.separator in prefix:
            before = prefix[: prefix.rindex(parameter.separator) + len(parameter.separator)]
            return [each.after(before) for each in self.values(parameter, prefix.removeprefix(before))]
        if "=" in prefix and parameter.items and is_mapping(parameter) and not parameter.complete:
            key, equals, value = prefix.partition("=")
            return [each.after(key + equals) for each in self.values(parameter.items, value)]
        if names_file(prefix) and has_named_fields(parameter):
            return [Suggestion(prefix[1:], kind="file").after("@")]
        item = type_of(parameter).word_parameter(parameter, index)
        is_setting = parameter.complete == "cmdloom.tools.config:complete_value"  # It is as secret as its key.
        if (parameter.secret or item.secret) and not is_setting:
            return []
        if parameter.wrapped and not parameter.complete:
            return [Suggestion(prefix, kind="original")]
        if reference := parameter.complete or item.complete:
            from cmdloom.terminal.completion.functions import call_completer

            pairs = call_completer(self._engine, self._caller, self._parsed, parameter, reference, prefix)
            return [Suggestion(text, description) for text, description in pairs]
        choices = choice_words(item) or type_of(item).suggestions
        if parameter is self._engine.tree.globals.get("lang"):
            choices = tuple(self._engine.languages.available)
        is_ours = parameter._is_global or self._engine.index.is_builtin(self._parsed.node.name)
        if parameter.name == "profile" and is_ours and self._caller.config:
            choices = tuple(self._caller.config.profile_names())
        command = self._parsed.node.command
        is_wrapped = not is_ours and (command.wrapped if command else self._engine.manifest.wraps)
        if not choices and (type_of(item).is_path or (is_wrapped and type_of(item).is_text)):
            return [Suggestion(prefix, kind="directory" if "directory" in (item.exists, item.if_exists) else "file")]
        fold = str.casefold if item.ignore_case else str
        return [Suggestion(text) for text in choices if fold(text).startswith(fold(prefix))]

    def _about(self, text: Text | None) -> str:
        return _first_line(text.get(self._caller.say.language)) if text else ""


def about_option(option: Parameter, say: Translator) -> str:
    if option._is_global:
        return say(f"option.{option.name}")
    return _first_line(option.description.get(say.language)) if option.description else ""


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
