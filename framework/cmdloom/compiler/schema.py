"""The one declaration of each field of a suite and of `app.yaml`.

Validation, the JSON Schema, the copying of values into records, the importer's YAML and the plain cases of `diff` all
follow it. A field's default is that of its attribute in `runtime.model`.
"""

from collections.abc import Container
from dataclasses import dataclass, field
from enum import Enum, auto

from cmdloom.runtime.model import DESTRUCTIVE, NON_DESTRUCTIVE, Parameter
from cmdloom.runtime.types import MAX_DEPTH

FORMAT_VERSION = 1
FILE_MODES = ("r", "rb", "w", "wb", "a")
CHECK_CODES = (
    "annotation-mismatch",
    "bad-example",
    "bad-template",
    "built-text",
    "enum-mismatch",
    "free-form",
    "lost-key",
    "missing-field",
    "missing-key",
    "missing-value",
    "no-description",
    "no-returns",
    "nothing-for-model",
    "one-sided-link",
    "outdated-spec",
    "skipped-plugin",
    "unknown-link",
    "unknown-name",
    "unreachable-command",
    "unreachable-form",
)


@dataclass(frozen=True)
class String:
    """Text as written. `kind` names the message `shape.<kind>`, which says what `pattern` means."""

    kind: str = "string"
    pattern: str | None = None


@dataclass(frozen=True)
class Boolean:
    kind: str = "boolean"


@dataclass(frozen=True)
class Choice:
    """A fixed word, read in any letter case and with `_` for `-`."""

    words: tuple[str, ...]
    kind: str = "string"


@dataclass(frozen=True)
class Value:
    """Anything. It is read like a value of `parameter`, or else a neighbouring `type` decides what it means."""

    parameter: Parameter | None = None
    kind: str = "value"


@dataclass(frozen=True)
class ListOf:
    item: "Shape"
    kind: str = "list"


@dataclass(frozen=True)
class MapOf:
    key: String
    value: "Shape"
    kind: str = "mapping"


@dataclass(frozen=True, eq=False)
class Record:
    """A mapping with known fields, in the order in which the importer writes them."""

    name: str
    fields: dict[str, "Field"] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    free_prefix: str | None = None
    """Keys that start with it are the author's own."""
    instead: "Record | None" = None
    """Another record that can stand in its place, recognized by its required field."""
    kind: str = "mapping"

    def variant(self, keys: Container[str]) -> "Record":
        """The record that a mapping with these keys is."""
        return self.instead if self.instead and self.instead.required[0] in keys else self


@dataclass(frozen=True)
class Either:
    """A short spelling as one scalar, or a long one."""

    kind: str
    short: String
    long: "Record | ListOf"


Shape = String | Boolean | Choice | Value | ListOf | MapOf | Record | Either


class Reading(Enum):
    """How a field's value gets into its record."""

    COPIED = auto()
    LIMIT = auto()
    """Only if the parameter's type has this field."""
    ITEM_LIMIT = auto()
    """A limit that, on a list or a mapping, applies to each item."""
    CUSTOM = auto()
    """By code of its own in the compiler."""


@dataclass(frozen=True)
class Field:
    shape: Shape
    change: str | None = None
    """The code that `diff` gives a change of the value. None if `diff` has a rule of its own for this field."""
    added: str | None = None
    """The code for a value that was unset or false before, if it differs."""
    removed: str | None = None
    """The code for a value that becomes unset or false, if it differs."""
    reading: Reading = Reading.COPIED
    attribute: str | None = None
    """Its name in the record, if it differs."""


def _custom(shape: Shape) -> Field:
    """A field that the compiler and `diff` each handle with code of their own."""
    return Field(shape, reading=Reading.CUSTOM)


# The usual codes of `diff`. BEHAVIOR and NARROWED are breaking.
HARMLESS = "field-changed"
BEHAVIOR = "behavior-changed"
NARROWED = "limit-narrowed"
WIDENED = "limit-widened"
REWORDED = "text-changed"

_NAME_PART = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
_DOTTED = r"[^\s.:/\\-]+(\.[^\s.:/\\-]+)*"
_MODULE = r"[^\s.:/\\]+(\.[^\s.:/\\]+)*"

STRING = String()
BOOLEAN = Boolean()
COMMAND_NAME = String("command_name", rf"{_NAME_PART}(\.{_NAME_PART}){{0,{MAX_DEPTH - 1}}}")
PARAMETER_NAME = String("parameter_name", r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
FUNCTION = String("function", rf"({_MODULE}:)?{_DOTTED}")
LANGUAGE = String("language", r"[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8})*(@[A-Za-z]+)?")
FLAG = String("flag", r"(--[^\s=-]|[-+][^\s=-])[^\s=]*")
VARIABLE = String("env", "[A-Za-z_][A-Za-z0-9_]*")
MEMORY_KEY = String("memory_key", r"\S(.*\S)?")
_TEMPLATE = String("template", r"[^./\\:][^/\\:]*(/[^./\\:][^/\\:]*)*")
_FULL_FUNCTION = String("scope", rf"{_MODULE}:{_DOTTED}")

_FOR_TRANSLATORS = {"context": Field(STRING), "note": Field(STRING), "translate": Field(BOOLEAN)}
PLAIN_TEXT = Record("plain_text", {"text": Field(STRING, attribute="plain"), **_FOR_TRANSLATORS}, ("text",))
_KEY = String("key", r"\S(.*\S)?")
KEYED_TEXT = Record("text", {"key": Field(_KEY), "note": Field(STRING)}, ("key",), instead=PLAIN_TEXT)
TEXT = Either("text", STRING, KEYED_TEXT)
_WORDING = Field(TEXT, REWORDED)
_DEPRECATED = Field(TEXT, REWORDED, added=HARMLESS, removed=HARMLESS)

# These records contain each other, so they get their fields afterwards.
USE = Record("use", {"use": _custom(PARAMETER_NAME)}, ("use",))
PARAMETER = Record("parameter", required=("name",), instead=USE)
OWN_TYPE = Record("own_type")
FIELD = Record("field", required=("name",))
ITEMS = Record("items")

_NAME_AND_TYPE = {"name": Field(PARAMETER_NAME), "type": _custom(STRING)}
_PARTS = {"items": _custom(Either("items", STRING, ITEMS)), "fields": _custom(ListOf(FIELD))}
_OF_ANY_VALUE = {
    "allowed": Field(ListOf(Value()), reading=Reading.ITEM_LIMIT),
    "min": Field(Value(), reading=Reading.LIMIT),
    "max": Field(Value(), reading=Reading.LIMIT),
    "pattern": Field(STRING, reading=Reading.ITEM_LIMIT),
    "exists": Field(Choice(("file", "directory", "any")), reading=Reading.ITEM_LIMIT),
    "if_exists": Field(Choice(("file", "directory")), NARROWED, removed=WIDENED, reading=Reading.ITEM_LIMIT),
    "writable": Field(BOOLEAN, NARROWED, removed=WIDENED, reading=Reading.ITEM_LIMIT),
    "dash": Field(BOOLEAN, WIDENED, removed=NARROWED, reading=Reading.ITEM_LIMIT),
    "mode": Field(Choice(FILE_MODES), reading=Reading.ITEM_LIMIT),
    "encoding": Field(STRING, BEHAVIOR, reading=Reading.ITEM_LIMIT),
    "ignore_case": Field(BOOLEAN, WIDENED, removed=NARROWED, reading=Reading.ITEM_LIMIT),
    "convert": Field(FUNCTION, BEHAVIOR, removed=HARMLESS),  # The function may reject anything.
    "complete": Field(FUNCTION, HARMLESS),
    "metavar": Field(STRING, REWORDED),
    "secret": Field(BOOLEAN, BEHAVIOR),  # Models can't set a secret, and a former secret is shown.
}
_PRESENCE = {"optional": Field(BOOLEAN), "default": _custom(Value())}
ITEMS.fields.update(_NAME_AND_TYPE, **_PARTS, **_OF_ANY_VALUE, description=_WORDING)
FIELD.fields.update(ITEMS.fields, **_PRESENCE, label=_WORDING, hidden=Field(BOOLEAN, HARMLESS))
PARAMETER.fields.update(
    _NAME_AND_TYPE,
    option=Field(BOOLEAN),
    short=Field(String("short", "[A-Za-z]")),
    flags=Field(ListOf(FLAG)),
    switches=_custom(MapOf(FLAG, Value())),
    **_PARTS,
    **_OF_ANY_VALUE,
    **_PRESENCE,
    env=Field(Either("env", VARIABLE, ListOf(VARIABLE))),
    prompt=Field(TEXT),
    stdin=Field(BOOLEAN),
    bare=_custom(Value()),
    attached=Field(BOOLEAN, BEHAVIOR),
    greedy=Field(BOOLEAN, BEHAVIOR, reading=Reading.LIMIT),
    separator=Field(STRING, BEHAVIOR, reading=Reading.LIMIT),
    passthrough=Field(Choice(("rest", "unknown")), reading=Reading.LIMIT),
    requires=Field(ListOf(PARAMETER_NAME)),
    default_from=Field(FUNCTION),
    hidden=Field(BOOLEAN, HARMLESS),
    config=Field(Choice(("project",)), BEHAVIOR, added=HARMLESS),
    wrapped=Field(BOOLEAN, BEHAVIOR),
    section=_WORDING,
    deprecated=_DEPRECATED,
    description=_WORDING,
)
OWN_TYPE.fields.update({name: each for name, each in PARAMETER.fields.items() if name != "name"})
ITEM_FIELDS = tuple(name for name, each in PARAMETER.fields.items() if each.reading is Reading.ITEM_LIMIT)

RETURNS = Record("returns", {"name": Field(STRING), "type": _custom(STRING), **_PARTS, "description": _WORDING})
EXAMPLE = Record(
    "example",
    {"line": Field(STRING), "description": Field(TEXT), "result": _custom(Value()), "error": Field(STRING)},
    ("line",),
)
FORM = Record(
    "form",
    {
        "handler": _custom(FUNCTION),
        "signature": _custom(ListOf(PARAMETER)),
        "description": _WORDING,
        "llm_description": _WORDING,
        "returns": _custom(RETURNS),
        "async": Field(BOOLEAN, HARMLESS, attribute="is_async"),
    },
)
MEMORY_FIELDS = {
    "input_keys": Field(MapOf(PARAMETER_NAME, MEMORY_KEY)),
    "output_keys": Field(MapOf(PARAMETER_NAME, MEMORY_KEY)),
    "required_prompt_templates": Field(MapOf(PARAMETER_NAME, _TEMPLATE)),
    "renamed_keys": Field(MapOf(MEMORY_KEY, MEMORY_KEY), BEHAVIOR),
    "deleted_keys": Field(ListOf(MEMORY_KEY)),
}
FLOW = Record("flow")
_STEP = Either("step", COMMAND_NAME, FLOW)
_TIMES = Field(Value(Parameter(type="integer", min=1)))
LOOP = Record("loop", {"step": _custom(_STEP), "times": _TIMES, "early_break": Field(BOOLEAN)}, ("step", "times"))
FLOW.fields.update(sequence=_custom(ListOf(_STEP)), loop=_custom(LOOP), decision=_custom(ListOf(COMMAND_NAME)))
COMMAND = Record(
    "command",
    {
        "human_name": _WORDING,
        "wrapped": Field(BOOLEAN, "result-changed"),
        "unverified": Field(BOOLEAN, HARMLESS),
        "description": _WORDING,
        "aliases": Field(ListOf(COMMAND_NAME)),
        "section": _WORDING,
        "hidden": Field(BOOLEAN, HARMLESS),
        "deprecated": _DEPRECATED,
        **FORM.fields,
        "async": Field(BOOLEAN, attribute="is_async"),  # Its forms inherit it, and are compared.
        "forms": _custom(ListOf(FORM)),
        "severity": Field(Choice((DESTRUCTIVE, NON_DESTRUCTIVE))),
        "read_only": Field(BOOLEAN, HARMLESS, removed="no-longer-read-only"),
        "batch": Field(Choice(("batchable", "single"))),
        "timeout": Field(Value(Parameter(type="number", min=0.001, max=1_000_000))),
        "available_for_agent": Field(BOOLEAN),
        "links": _custom(Either("links", STRING, ListOf(STRING))),
        "exclusive": _custom(ListOf(ListOf(STRING))),
        "require_one": _custom(ListOf(ListOf(STRING))),
        "confirm": Field(TEXT, REWORDED, added=BEHAVIOR, removed=BEHAVIOR),
        "confirm_unless": Field(PARAMETER_NAME, BEHAVIOR),
        "examples": _custom(ListOf(EXAMPLE)),
        "footer": _WORDING,
        **MEMORY_FIELDS,
        "flow": _custom(FLOW),
    },
    ("human_name",),
)
_HELP_EXIT_CODE = Field(Value(Parameter(type="integer", min=0, max=2)), BEHAVIOR)
GROUP = Record(
    "group",
    {
        "description": Field(TEXT),
        "unverified": Field(BOOLEAN, HARMLESS),
        "help_exit_code": _HELP_EXIT_CODE,
        "options": _custom(ListOf(PARAMETER)),
        "scope": Field(FUNCTION, HARMLESS),
        "around": Field(FUNCTION, HARMLESS),
        "default": Field(COMMAND_NAME),
        "aliases": Field(ListOf(COMMAND_NAME)),
        "hidden": Field(BOOLEAN, HARMLESS),
        "section": _WORDING,
        "footer": _WORDING,
    },
)
_REUSED = {
    "enums": _custom(MapOf(PARAMETER_NAME, ListOf(STRING))),
    "types": _custom(MapOf(PARAMETER_NAME, OWN_TYPE)),
    "parameter_sets": _custom(MapOf(PARAMETER_NAME, ListOf(PARAMETER))),
}
SUITE = Record(
    "suite",
    {
        "version": _custom(STRING),
        "handlers": Field(String("handlers", rf"{_MODULE}(:{_DOTTED})?")),
        **_REUSED,
        "groups": _custom(MapOf(COMMAND_NAME, GROUP)),
        "memory_keys": Field(ListOf(MEMORY_KEY)),
        "commands": _custom(MapOf(COMMAND_NAME, COMMAND)),
    },
    free_prefix="x-",
)
_GLOBAL_OPTION = Either("global_option", STRING, Record("global_option", {"flags": _custom(ListOf(FLAG))}, ("flags",)))
MANIFEST = Record(
    "app",
    {
        "name": Field(STRING, HARMLESS),
        "description": _WORDING,
        "wraps": Field(_FULL_FUNCTION, HARMLESS),
        "unverified": Field(BOOLEAN, HARMLESS),
        "help_exit_code": _HELP_EXIT_CODE,
        "version": Field(STRING, HARMLESS),
        "language": Field(LANGUAGE),
        "fallback_language": Field(LANGUAGE, "default-changed"),
        "main": Field(COMMAND_NAME),
        "scope": Field(_FULL_FUNCTION, HARMLESS),
        "around": Field(_FULL_FUNCTION, HARMLESS),
        "plugins": Field(String("entry_points", r"[\w.-]+"), BEHAVIOR, added=HARMLESS),
        "builtins": Field(ListOf(Choice(("shell", "completion", "docs", "serve", "agent", "config")))),
        "disabled_checks": Field(ListOf(Choice(CHECK_CODES))),
        "default": Field(COMMAND_NAME),
        "global_options": _custom(MapOf(PARAMETER_NAME, _GLOBAL_OPTION)),
        "help": _custom(Record("help", {"severity": Field(BOOLEAN, attribute="help_severity")})),
        "abbreviations": Field(BOOLEAN, HARMLESS, removed=BEHAVIOR),
        "env_prefix": Field(VARIABLE, HARMLESS),
        "config": Field(BOOLEAN, HARMLESS, removed=BEHAVIOR),
        "profiles": Field(BOOLEAN, HARMLESS, removed=BEHAVIOR),
        **_REUSED,
        "options": _custom(ListOf(PARAMETER)),
        "footer": _WORDING,
    },
    free_prefix="x-",
)

OWNERS: dict[Record, Record] = {FORM: COMMAND, FIELD: PARAMETER, ITEMS: PARAMETER, SUITE: MANIFEST}
"""For each record, the record whose fields are often put in it by mistake."""
