"""Reading words as the options and values of a signature. No other module looks inside a word."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from cmdloom.runtime import Any, NamedTuple
from cmdloom.runtime.model import Command, Manifest, Parameter, holds_secret, python_name, replace, with_parts
from cmdloom.runtime.types import STDIN_WORD, Words, has_named_fields, is_mapping, is_sequence, type_of, width_of

NO_WORD, ONE_WORD, OPTIONAL_WORD = "no word", "one word", "optional word"
ATTACHED_WORD = "attached word"
"""An optional value that must be in the same word, as in `--color=never`."""
EMPTY = ()
"""What the `--no-` form of a list or a mapping sets."""


class Option(NamedTuple):
    """All spellings of one parameter, and how many words follow them."""

    parameter: Parameter
    flags: tuple[str, ...]
    """The spellings that `arity` applies to, the main one first."""
    switches: Mapping[str, Any]
    """The spellings that take no word, each with the value that it sets."""
    arity: str
    bare: Any
    """The value when a flag stands without a word."""
    repeats: bool
    """Each use adds to the earlier ones."""
    width: int
    """The number of words in one value."""
    is_plain: bool
    """Each use has one value, which replaces the earlier one."""
    owner: Parameter | None = None
    """For a field, the parameter that has it at some depth."""

    def record(self, named: dict[str, Any], value: object) -> None:
        """Record one token: collect a word, increment a count, or else overwrite."""
        name = self.parameter.name
        if self.is_plain or (self.parameter.counted and value is not True):
            named[name] = value
        elif value is EMPTY:
            named[name] = Words()
        elif self.parameter.counted:
            before = str(named.get(name, 0))
            named[name] = int(before) + 1 if before.removeprefix("-").isdecimal() and len(before) < 20 else before
        else:
            if name not in named or (not self.repeats and len(named[name]) == self.width):
                named[name] = Words()
            named[name] += value if value is self.bare and isinstance(value, list) else [value]


OptionTable = Mapping[str, Option]
"""The option behind each spelling."""


def option_of(parameter: Parameter) -> Option:
    """Any parameter can be given by name, so each has one."""
    value_type, name = type_of(parameter), parameter.name.replace("_", "-")
    flags, switches = parameter.flags, parameter.switches
    if flags is None:
        flags = (f"--{name}", f"-{parameter.short}") if parameter.short else (f"--{name}",)
    if value_type.is_boolean and (parameter.flags is None or (parameter._is_global and f"--{name}" in flags)):
        switches = {f"--no-{name}": False, **switches}
    if parameter.flags or switches:
        flags = tuple(sorted((flag for flag in flags if flag not in switches), key=lambda flag: len(flag) < 3))
    if value_type.is_sequence and not (parameter.required or parameter.passthrough):
        negated = (f"--no-{flag[2:]}" for flag in flags[:1] if flag.startswith("--"))
        switches = {**{flag: EMPTY for flag in negated if flag not in flags}, **switches}
    if parameter.bare is not None:
        arity = ATTACHED_WORD if parameter.attached else OPTIONAL_WORD
    else:
        arity = NO_WORD if is_flag(parameter) else OPTIONAL_WORD if value_type.is_boolean else ONE_WORD
    bare, repeats = True if parameter.bare is None else parameter.bare, parameter.counted or value_type.is_sequence
    is_plain = not (repeats or value_type.takes_words)
    return Option(parameter, flags, switches, arity, bare, repeats, value_type.width(parameter), is_plain)


def field_parameters(parameter: Parameter) -> Iterator[Parameter]:
    """An object's fields at any depth, as options with dotted names."""
    if not has_named_fields(parameter):
        return
    respelled = next((flag[2:] for flag in parameter.flags or () if flag.startswith("--")), None)
    for field in parameter.fields or ():
        spelling = respelled and f"{respelled}.{field.name.replace('_', '-')}"
        part = replace(
            field,
            name=f"{parameter.name}.{field.name}",
            metavar=field.metavar or (None if is_mapping(field) or width_of(field) > 1 else field.name.upper()),
            flags=(f"--{spelling}",) if spelling else None,
            switches={f"--no-{spelling}": False} if spelling and type_of(field).is_boolean else {},
            hidden=parameter.hidden or field.hidden,
            option=True,
            short=None,
            stdin=False,
        )
        yield part
        yield from field_parameters(part)


def owner_name(name: str) -> str:
    """`resources` for `resources.cpu`, and for itself."""
    return name.partition(".")[0]


def option_table(parameters: Iterable[Parameter]) -> dict[str, Option]:
    """Of two equal spellings, a project's beats the framework's, any beats a `--no-` form, and else the later wins."""
    options = list(map(option_of, parameters))
    objects = [option.parameter for option in options if option.parameter.fields]
    options += (option_of(field)._replace(owner=each) for each in objects for field in field_parameters(each))
    table: dict[str, Option] = {}
    for is_global in (True, False):
        layer = [option for option in options if option.parameter._is_global is is_global]
        table |= {s: option for option in layer for s in option.switches if not (s in table and empties(option, s))}
        table |= {spelling: option for option in layer for spelling in own_spellings(option)}
    return table


def own_spellings(option: Option) -> tuple[str, ...]:
    """All but the `--no-` form that a boolean, a list or a mapping gets by itself."""
    return (*option.flags, *option.parameter.switches)


def empties(option: Option, spelling: str) -> bool:
    """Whether it is the `--no-` form of a list or a mapping, which yields to any other meaning of that word."""
    return option.switches.get(spelling) is EMPTY


def with_emptier(parameter: Parameter, manifest: Manifest, command: Command | None) -> Parameter:
    """For help and Tab: with that form among its own switches, if a default, a variable or a file may fill it."""
    option, is_original = option_of(parameter), command.wrapped if command else manifest.wraps
    may_be_filled = manifest.config or parameter.default or parameter.default_from or parameter.env
    if is_original or not (parameter.option and may_be_filled and EMPTY in option.switches.values()):
        return parameter
    return replace(parameter, switches=option.switches)


def long_option(parameter: Parameter) -> str:
    """The spelling by which messages and usage lines name an option; its name if it has none."""
    return next(iter(own_spellings(option_of(parameter))), parameter.name)


def shown_switches(option: Option) -> list[str]:
    """The switches that help lists: a `--no-` form is of no use where false is the default."""
    parameter = option.parameter
    has_no_use = parameter.default is False or option.repeats or not parameter.option or bool(parameter.switches)
    return list(parameter.switches if has_no_use else option.switches)


def is_flag(parameter: Parameter) -> bool:
    """Whether it is an option that takes no word."""
    return parameter.counted or (parameter.option and type_of(parameter).is_boolean and parameter.bare is None)


def display_name(parameter: Parameter) -> str:
    return long_option(parameter) if parameter.option else parameter.name


class Passed(str):
    """An unknown option, which only a list with `passthrough: unknown` can take."""

    is_passed = True


class SignatureIndex:
    """A `signature` of None is a free form."""

    def __init__(self, signature: Sequence[Parameter] | None) -> None:
        self.is_free = signature is None
        parameters = self.parameters = tuple(signature or ())
        self.options = option_table(parameters)
        self.positional = [parameter for parameter in parameters if not parameter.option]
        has_words = any(type_of(parameter).takes_words for parameter in self.positional)
        self._single_words = [] if has_words else [parameter.name for parameter in self.positional]
        self.takes_list = any(map(is_sequence, self.positional))
        flags = [parameter.required for parameter in self.positional]
        self.may_skip = flags != sorted(flags, reverse=True)
        """An optional positional comes before a required one."""
        self.passthrough = self.positional[-1].passthrough if self.positional else None
        self.required = [parameter for parameter in parameters if parameter.required]
        self.by_name = {python_name(parameter.name): parameter for parameter in parameters}
        self.by_name |= {parameter.name: parameter for parameter in parameters}
        self.fields = {option.parameter.name: option.parameter for option in self.options.values() if option.owner}
        """By their dotted names."""
        self.by_name |= self.fields
        self.plain = {p.name: type_of(p) for p in parameters if _is_plain(p)}
        """The type of each parameter that only needs converting and its limits. This saves a fifth of a call."""
        parts = [part for parameter in parameters for part in with_parts(parameter)]
        self.opens_files = any(type_of(part).is_opened for part in parts)
        self.is_simple = not any(
            p.convert or p.default_from or p.requires or p.deprecated or (p.fields and type_of(p).takes_words)
            for p in parts
        )
        """Its values are final once they are validated."""

    def without_word(self, given: Iterable[str], values: Sequence[Any]) -> list[str]:
        """The positional objects that take no value, since fields of theirs are given and no value can be an object."""
        names = set(given)
        owners = {owner_name(name) for name in names if name in self.fields} - names
        if any(not isinstance(each, str) or each.lstrip()[:1] in ("{", "@") for each in values):
            return []
        return [p.name for p in self.positional if p.name in owners and not (p.stdin and STDIN_WORD in values)]

    def place(
        self, values: Sequence[Any], given: dict[str, Any], as_words: bool, sparingly: bool = False
    ) -> Sequence[Any]:
        """Add positional values to `given`, for the parameters that it lacks, and return those left over.

        Of words, the first list takes all that the other parameters leave. With `sparingly`, an optional parameter
        gets a value only if enough are left for the required ones after it.
        """
        names = self._single_words
        if as_words and len(names) == len(values) and given.keys().isdisjoint(names):  # Saves a tenth of a call.
            for number, name in enumerate(names):
                given[name] = values[number]
            return ()
        slots = [parameter for parameter in self.positional if parameter.name not in given]
        if not (as_words and self.passthrough):
            return _fill(slots, values, given, as_words, sparingly)
        collector = slots.pop() if slots and slots[-1].passthrough else None  # None if it was given by name.
        own = [number for number, value in enumerate(values) if not getattr(value, "is_passed", False)]
        taken = set(own[: len(own) - len(_fill(slots, [values[n] for n in own], given, True, sparingly))])
        rest = Words(value for number, value in enumerate(values) if number not in taken)
        if not (collector and rest):
            return rest
        given[collector.name] = rest
        return ()

    def filled_by(self, tokens: "Sequence[Token]", sparingly: bool = False) -> "Iterator[tuple[Parameter, int, Token]]":
        """Each token that has a parameter, with that parameter and the token's index among its words."""
        taken: dict[str, Any] = {}
        parameters = dict(self.by_name)
        for token in tokens:
            if token.option:
                parameters[token.option.parameter.name] = token.option.parameter
                taken.setdefault(token.option.parameter.name, []).append(token)
        positional = [token for token in tokens if not token.spelling]
        taken |= {name: [] for name in self.without_word(taken, [token.value for token in positional])}
        self.place(positional, taken, True, sparingly)
        for name, own in taken.items():
            yield from ((parameters[name], *each) for each in enumerate(own if isinstance(own, list) else [own]))


def _is_plain(parameter: Parameter) -> bool:
    kind = type_of(parameter)
    is_scalar = kind.json_schema.get("type") not in ("array", "object", None)
    return is_scalar and not (parameter.stdin or parameter.secret or kind.is_path)


def _fill(
    slots: list[Parameter], values: Sequence[Any], given: dict[str, Any], as_words: bool, sparingly: bool
) -> Sequence[Any]:
    widths = [width_of(slot) if as_words else 1 for slot in slots]
    used, is_first_list = 0, True
    for number, slot in enumerate(slots):
        left, width, value_type = len(values) - used, widths[number], type_of(slot)
        later = zip(slots[number + 1 :], widths[number + 1 :], strict=True)
        spare = left - sum(each for other, each in later if other.required or not sparingly)
        share = width
        if as_words and value_type.is_sequence and is_first_list:
            share, is_first_list = max(spare, width * slot.required), False
        share = 0 if sparingly and not slot.required and spare < width else min(share, left)
        if share > 0 and as_words and value_type.takes_words:
            given[slot.name] = Words(values[used : used + share])
        elif share > 0 and (values[used] is not None or value_type.is_untyped):
            given[slot.name] = values[used]
        used += max(share, 0)
    return values[used:]


END_OF_OPTIONS = "--"


class Token(NamedTuple):
    """A positional value, `--`, or an option. An option of several words has a token for each."""

    spelling: str
    """Empty for a positional value."""
    option: Option | None
    """None also for an unknown option."""
    value: Any
    """None if it is missing. For an ambiguous abbreviation, the options that it could mean."""
    word: int
    """The index of the last word that the token uses."""
    offset: int
    """Where in that word the value starts."""

    @property
    def is_unknown(self) -> bool:
        return self.option is None and self.spelling not in ("", END_OF_OPTIONS)

    @property
    def is_passed(self) -> bool:
        return isinstance(self.value, Passed)


def looks_like_option(word: str) -> bool:
    """`-`, negative numbers, `---`, `->` and `- milk` are values."""
    if word[:1] != "-" or word[1:].removeprefix(".")[:1].isdecimal():
        return False
    return word == END_OF_OPTIONS or word.lstrip("-")[:1] not in ("", " ", "\t", "\n", "\u3000", ">")


def is_option(word: str, options: OptionTable) -> bool:
    """A declared `-0` is one, and so is a cluster that starts with it, unless that is a number."""
    if word in options or looks_like_option(word):
        return True
    return word[:1] == "-" and word[:2] in options and not word[1:].replace(".", "", 1).isdecimal()


def is_doubtful(token: Token) -> bool:
    """Whether its value may have been meant as an option: `--label --dry-run`, or `-label` read as `-l abel`."""
    if token.option is None or not isinstance(token.value, str) or token.spelling in token.option.switches:
        return False
    return len(token.spelling) == 2 if token.offset else token.value.startswith("--")


def tokenize(words: Sequence[str], options: OptionTable, at: int = 0, abbreviations: bool = False) -> list[Token]:
    """The tokens of `words[at:]`."""
    tokens: list[Token] = []
    count = len(words)
    while at < count:
        word = words[at]
        if word in options:
            at = _add_option(word, options, words, at, tokens)
        elif word == END_OF_OPTIONS:
            return tokens + as_values(words, at + 1)
        elif word[:1] == "-" and is_option(word, options):
            at = read_option(words, at, options, tokens, abbreviations)
        else:
            tokens.append(Token("", None, word, at, 0))
        at += 1
    return tokens


def form_tokens(
    words: Sequence[str], signature: SignatureIndex, options: OptionTable, at: int = 0, abbreviations: bool = False
) -> list[Token]:
    """Like `tokenize`, for a form that may pass words through. `options` has the form's own and its groups'."""
    tokens = tokenize(words, options, at, abbreviations)
    if not signature.passthrough:
        return tokens
    if signature.passthrough == "unknown":
        return [_passed(token, words) if token.is_unknown else token for token in tokens]
    waiting = {parameter.name: width_of(parameter) for parameter in signature.positional[:-1]}
    count = 0
    for token in tokens:
        if token.spelling == END_OF_OPTIONS:
            break
        if token.option and token.spelling in signature.options:
            waiting.pop(token.option.parameter.name, None)
        # Before the first positional word, the global options still count: `run --help`.
        elif count >= sum(waiting.values()) and (count or token.option is None):
            is_at_value = token.option is not None and token.offset == 0
            start = token.word - is_at_value
            return [*(each for each in tokens if each.word < start), *as_values(words, start)]
        count += not token.spelling
    return tokens


def _passed(token: Token, words: Sequence[str]) -> Token:
    """Of a cluster, the letters from the first unknown one."""
    word = words[token.word]
    is_rest_of_cluster = token.offset > 2 and len(token.spelling) == 2
    return Token("", None, Passed("-" + word[token.offset - 1 :] if is_rest_of_cluster else word), token.word, 0)


def as_values(words: Sequence[str], at: int) -> list[Token]:
    """The tokens for `--` followed by `words[at:]`."""
    values = (Token("", None, words[number], number, 0) for number in range(at, len(words)))
    return [Token(END_OF_OPTIONS, None, None, at - 1, 0), *values]


def read_option(words: Sequence[str], at: int, options: OptionTable, tokens: list[Token], abbreviations: bool) -> int:
    """Add the tokens of a word that is an option. Returns the index of the last word used."""
    word = words[at]
    typed, equals, _ = word.partition("=")
    if word[1] != "-" and not (typed in options and (len(typed) > 2 or not equals)):
        return _add_cluster(words, at, options, tokens)
    spelling = typed if typed in options else typed.replace("_", "-")
    meant = _expansions(spelling, options) if abbreviations and spelling not in options else []
    if len(meant) > 1:
        tokens.append(Token(typed, None, tuple(meant), at, 0))
        return at
    spelling = meant[0] if meant else spelling
    option = options.get(spelling)
    if option is None or (equals and spelling in option.switches):
        tokens.append(Token(word if option else typed, None, None, at, 0))
        return at
    return _add_option(spelling, options, words, at, tokens, len(typed) + 1 if equals else 0)


def _expansions(prefix: str, options: OptionTable) -> list[str]:
    """The long options that start so. The project's own come before global ones, `--no-` forms and positionals."""
    found = {
        spelling: option
        for spelling, option in options.items()
        if len(prefix) > 2 and spelling.startswith(prefix) and not (option.owner and "." in spelling[len(prefix) :])
    }
    own = [s for s, o in found.items() if o.parameter.option and not o.parameter._is_global and s in own_spellings(o)]
    if "--help" in found and "--help-all" in found and found["--help-all"].parameter._is_global:
        del found["--help-all"]  # `--he` means `--help`.
    meanings = {(found[s].parameter.name, repr(found[s].switches.get(s))): s for s in reversed(own or list(found))}
    return sorted(meanings.values())


def _add_cluster(words: Sequence[str], at: int, options: OptionTable, tokens: list[Token]) -> int:
    word = words[at]
    for end in range(2, len(word) + 1):
        spelling = word if word[end - 1] == "-" else "-" + word[end - 1]  # A dash must not be read as `--`.
        if (option := options.get(spelling)) is None:
            tokens.append(Token(spelling, None, None, at, end))
            break
        if end < len(word) and option.arity != NO_WORD and spelling not in option.switches:
            has_equals = option.parameter.bare is not None and word[end] == "="
            return _add_option(spelling, options, words, at, tokens, end + has_equals)
        if (last := _add_option(spelling, options, words, at, tokens)) > at:
            return last
    return at


def _add_option(
    spelling: str, options: OptionTable, words: Sequence[str], at: int, tokens: list[Token], offset: int = 0
) -> int:
    """With an `offset`, the value starts there in the same word."""
    option = options[spelling]
    if spelling in option.switches and not offset:
        tokens.append(Token(spelling, option, option.switches[spelling], at, len(words[at])))
        return at
    if offset:
        value = words[at][offset:]
    elif option.arity is not NO_WORD and at + 1 < len(words) and _takes(option, options, words[at + 1]):
        at, value = at + 1, words[at + 1]
    else:
        tokens.append(Token(spelling, option, None if option.arity is ONE_WORD else option.bare, at, len(words[at])))
        return at
    if value == ("" if offset else "=") and _has_detached_secret(option, options, words[at + 1 : at + 2]):
        tokens.append(Token(spelling, option, None, at + 1, 0))
        return at + 1
    tokens.append(Token(spelling, option, value, at, offset))
    if option.is_plain:
        return at
    count, is_greedy = 1, option.parameter.greedy and not offset  # A tuple and a `greedy` list take further words.
    while count % option.width or (is_greedy and at + 1 < len(words) and not is_option(words[at + 1], options)):
        if at + 1 == len(words):
            tokens.append(Token(spelling, option, None, at, len(words[at])))
            break
        at, count = at + 1, count + 1
        tokens.append(Token(spelling, option, words[at], at, 0))
    return at


def _has_detached_secret(option: Option, options: OptionTable, following: Sequence[str]) -> bool:
    """After `--token=` or `--token =`. The option uses that word up, so that nothing else takes it or quotes it."""
    return holds_secret(option.parameter) and any(not is_option(word, options) for word in following)


def _takes(option: Option, options: OptionTable, word: str) -> bool:
    """Whether the word after an option is its value."""
    if option.arity is ONE_WORD:
        return not (option.parameter.greedy and is_option(word, options))
    if option.arity is ATTACHED_WORD:
        return False
    return not (is_option(word, options) if option.parameter.bare is None else word.startswith("-"))
