"""The schema of a suite and of `app.yaml`."""

from dataclasses import dataclass, field

from cmdloom.runtime.model import DESTRUCTIVE, NON_DESTRUCTIVE
from cmdloom.runtime.types import MAX_DEPTH

FORMAT_VERSION = 1
FILE_MODES = ("r", "rb", "w", "wb", "a")
ITEM_FIELDS = ("allowed", "pattern", "exists", "if_exists", "writable", "dash", "mode", "encoding", "ignore_case")
"""Written on a list or a mapping, these apply to each item."""
CHECK_CODES = (
    "annotation-mismatch",
    "bad-example",
    "bad-template",
    "enum-mismatch",
    "free-form",
    "lost-key",
    "missing-key",
    "missing-value",
    "no-description",
    "no-returns",
    "nothing-for-model",
    "one-sided-link",
    "skipped-plugin",
    "unknown-link",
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
    """Anything; a neighbouring `type` decides what it means."""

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
    """A mapping with known fields. Keys that start with `free_prefix` are the author's own."""

    name: str
    fields: dict[str, "Shape"] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    free_prefix: str | None = None
    instead: "Record | None" = None
    """Another record that can stand in its place, recognized by its required field."""
    kind: str = "mapping"


@dataclass(frozen=True)
class Either:
    """A short spelling as one scalar, or a long one."""

    kind: str
    short: String
    long: "Record | ListOf"


Shape = String | Boolean | Choice | Value | ListOf | MapOf | Record | Either

_NAME_PART = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
_DOTTED = r"[^\s.:/\\-]+(\.[^\s.:/\\-]+)*"
_MODULE = r"[^\s.:/\\]+(\.[^\s.:/\\]+)*"

STRING = String()
BOOLEAN = Boolean()
COMMAND_NAME = String("command_name", rf"{_NAME_PART}(\.{_NAME_PART}){{0,{MAX_DEPTH - 1}}}")
PARAMETER_NAME = String("parameter_name", r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
FUNCTION = String("function", rf"({_MODULE}:)?{_DOTTED}")
LANGUAGE = String("language", r"[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8})*(@[A-Za-z]+)?")
PLAIN_TEXT = Record("plain_text", {"text": STRING, "context": STRING, "note": STRING, "translate": BOOLEAN}, ("text",))
KEYED_TEXT = Record("text", {"key": String("key", r"\S(.*\S)?"), "note": STRING}, ("key",), instead=PLAIN_TEXT)
TEXT = Either("text", STRING, KEYED_TEXT)

USE = Record("use", {"use": PARAMETER_NAME}, ("use",))
PARAMETER = Record("parameter", required=("name",), instead=USE)
OWN_TYPE = Record("own_type")
FLAG = String("flag", r"(--[^\s=-]|[-+][^\s=-])[^\s=]*")
VARIABLE = String("env", "[A-Za-z_][A-Za-z0-9_]*")
FIELD = Record("field", required=("name",))
ITEMS = Record("items")
_TYPE: dict[str, Shape] = {
    "description": TEXT,
    "type": STRING,
    "items": Either("items", STRING, ITEMS),
    "fields": ListOf(FIELD),
}
_LIMITS: dict[str, Shape] = {
    "allowed": ListOf(Value()),
    "min": Value(),
    "max": Value(),
    "pattern": STRING,
    "exists": Choice(("file", "directory", "any")),
    "if_exists": Choice(("file", "directory")),
    "writable": BOOLEAN,
    "dash": BOOLEAN,
    "mode": Choice(FILE_MODES),
    "encoding": STRING,
    "ignore_case": BOOLEAN,
    "convert": FUNCTION,
    "complete": FUNCTION,
    "metavar": STRING,
    "secret": BOOLEAN,
}
ITEMS.fields.update(name=PARAMETER_NAME, **_TYPE, **_LIMITS)
FIELD.fields.update(ITEMS.fields, optional=BOOLEAN, default=Value())
PARAMETER.fields.update(
    FIELD.fields,
    option=BOOLEAN,
    short=String("short", "[A-Za-z]"),
    env=Either("env", VARIABLE, ListOf(VARIABLE)),
    prompt=TEXT,
    stdin=BOOLEAN,
    flags=ListOf(FLAG),
    switches=MapOf(FLAG, Value()),
    bare=Value(),
    attached=BOOLEAN,
    greedy=BOOLEAN,
    separator=STRING,
    passthrough=Choice(("rest", "unknown")),
    requires=ListOf(PARAMETER_NAME),
    default_from=FUNCTION,
    hidden=BOOLEAN,
    deprecated=TEXT,
    section=TEXT,
    config=Choice(("project",)),
    wrapped=BOOLEAN,
)
FIELD.fields.update(label=TEXT)
OWN_TYPE.fields.update({name: shape for name, shape in PARAMETER.fields.items() if name != "name"})
_REUSED: dict[str, Shape] = {
    "types": MapOf(PARAMETER_NAME, OWN_TYPE),
    "parameter_sets": MapOf(PARAMETER_NAME, ListOf(PARAMETER)),
}

RETURNS = Record("returns", {"name": STRING, **_TYPE})
EXAMPLE = Record("example", {"line": STRING, "description": TEXT, "result": Value(), "error": STRING}, ("line",))
FORM = Record(
    "form",
    {
        "handler": FUNCTION,
        "signature": ListOf(PARAMETER),
        "description": TEXT,
        "llm_description": TEXT,
        "returns": RETURNS,
        "async": BOOLEAN,
    },
)
MEMORY_KEY = String("memory_key", r"\S(.*\S)?")
MEMORY_FIELDS: dict[str, Shape] = {
    "input_keys": MapOf(PARAMETER_NAME, MEMORY_KEY),
    "output_keys": MapOf(PARAMETER_NAME, MEMORY_KEY),
    "required_prompt_templates": MapOf(PARAMETER_NAME, String("template", r"[^./\\:][^/\\:]*(/[^./\\:][^/\\:]*)*")),
    "renamed_keys": MapOf(MEMORY_KEY, MEMORY_KEY),
    "deleted_keys": ListOf(MEMORY_KEY),
}
FLOW = Record("flow")
_STEP = Either("step", COMMAND_NAME, FLOW)
LOOP = Record("loop", {"step": _STEP, "times": Value(), "early_break": BOOLEAN}, ("step", "times"))
FLOW.fields.update(sequence=ListOf(_STEP), loop=LOOP, decision=ListOf(COMMAND_NAME))
COMMAND = Record(
    "command",
    {
        "human_name": TEXT,
        **FORM.fields,
        "forms": ListOf(FORM),
        "severity": Choice((DESTRUCTIVE, NON_DESTRUCTIVE)),
        "read_only": BOOLEAN,
        "batch": Choice(("batchable", "single")),
        "timeout": Value(),
        "available_for_agent": BOOLEAN,
        "links": Either("links", STRING, ListOf(STRING)),
        "exclusive": ListOf(ListOf(STRING)),
        "aliases": ListOf(COMMAND_NAME),
        "hidden": BOOLEAN,
        "deprecated": TEXT,
        "examples": ListOf(EXAMPLE),
        "section": TEXT,
        "footer": TEXT,
        **MEMORY_FIELDS,
        "flow": FLOW,
        "wrapped": BOOLEAN,
    },
    ("human_name",),
)
GROUP = Record(
    "group",
    {
        "description": TEXT,
        "options": ListOf(PARAMETER),
        "scope": FUNCTION,
        "default": COMMAND_NAME,
        "aliases": ListOf(COMMAND_NAME),
        "hidden": BOOLEAN,
        "section": TEXT,
        "footer": TEXT,
    },
)
_GLOBAL_OPTION = Either("global_option", STRING, Record("global_option", {"flags": ListOf(FLAG)}, ("flags",)))
SUITE = Record(
    "suite",
    {
        "version": STRING,
        "handlers": String("handlers", rf"{_MODULE}(:{_DOTTED})?"),
        "enums": MapOf(PARAMETER_NAME, ListOf(STRING)),
        **_REUSED,
        "groups": MapOf(COMMAND_NAME, GROUP),
        "memory_keys": ListOf(MEMORY_KEY),
        "commands": MapOf(COMMAND_NAME, COMMAND),
    },
    free_prefix="x-",
)
MANIFEST = Record(
    "app",
    {
        "name": STRING,
        "version": STRING,
        "description": TEXT,
        "language": LANGUAGE,
        "fallback_language": LANGUAGE,
        "main": COMMAND_NAME,
        "options": ListOf(PARAMETER),
        "scope": String("scope", rf"{_MODULE}:{_DOTTED}"),
        "plugins": String("entry_points", r"[\w.-]+"),
        "builtins": ListOf(Choice(("shell", "completion", "docs", "serve", "agent", "config"))),
        "disabled_checks": ListOf(Choice(CHECK_CODES)),
        "default": COMMAND_NAME,
        "footer": TEXT,
        "global_options": MapOf(PARAMETER_NAME, _GLOBAL_OPTION),
        "help": Record("help", {"severity": BOOLEAN}),
        "abbreviations": BOOLEAN,
        "env_prefix": VARIABLE,
        "wraps": String("scope", rf"{_MODULE}:{_DOTTED}"),
        "config": BOOLEAN,
        **_REUSED,
    },
    free_prefix="x-",
)

OWNERS: dict[Record, Record] = {FORM: COMMAND, FIELD: PARAMETER, ITEMS: PARAMETER, SUITE: MANIFEST}
"""For each record, the record whose fields are often put in it by mistake."""
