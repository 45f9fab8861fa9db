"""The frozen records that a spec becomes, and the options that every application has."""

from collections.abc import Iterator, Mapping, Sequence
from keyword import iskeyword
from types import MappingProxyType

from cmdloom.runtime import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.messages import message_id

if TYPE_CHECKING:
    from pathlib import Path


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    """A subclass's annotations are its fields. Those that start with `_` are not compared or shown."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _known: ClassVar[frozenset[str]] = frozenset()
    _required: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *(name for name in cls.__annotations__ if name[0] != "_"))
        cls._known = cls._known.union(cls.__annotations__)
        cls._required = frozenset(name for name in cls._known if not hasattr(cls, name))

    def __init__(self, **fields: Any) -> None:
        if not self._required <= fields.keys() <= self._known:
            unknown, missing = sorted(fields.keys() - self._known), sorted(self._required - fields.keys())
            problem = f"has no field {unknown[0]!r}" if unknown else f"needs the field {missing[0]!r}"
            raise TypeError(f"{type(self).__name__} {problem}")
        object.__setattr__(self, "__dict__", fields)

    def __setattr__(self, name: str, value: object) -> None:
        from dataclasses import FrozenInstanceError

        raise FrozenInstanceError(f"{type(self).__name__}.{name} can't be changed")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and fields_of(self) == fields_of(other)

    def __hash__(self) -> int:
        return hash(tuple(value for value in fields_of(self).values() if isinstance(value, str)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in fields_of(self).items())})"


_F = TypeVar("_F", bound=Frozen)


def fields_of(record: Frozen) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record._fields}


def replace(record: _F, /, **changes: Any) -> _F:
    """A copy with some fields changed, and without what a `cached_property` has stored."""
    kept = {name: value for name, value in vars(record).items() if name in record._known}
    return type(record)(**kept | changes)


Place = tuple[int, int]
"""A line and a column, both counted from 1."""

Places = Mapping[str, Sequence[int]]
"""Where each field's value was written; the key `""` holds the record's own place."""

INCOMPLETE = "incomplete"
"""The key in a record's places that `is_incomplete` looks for."""

DESTRUCTIVE = "destructive"
NON_DESTRUCTIVE = "non-destructive"
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class _Record(Frozen):
    _places: Places = _NOTHING


def place_of(record: _Record, *fields: str) -> Place:
    """The place of the first of these fields that is in the spec, or else of the record."""
    places = record._places
    line, column = next((places[name] for name in (*fields, "") if name in places), (1, 1))
    return line, column


def is_incomplete(record: _Record) -> bool:
    """Whether an error left part of it unread, so that nothing can be validated against it."""
    return INCOMPLETE in record._places


class Text(_Record):
    """A plain string or a key. It is looked up each time it is shown."""

    plain: str | None = None
    key: str | None = None
    context: str | None = None
    note: str | None = None
    translate: bool = True
    _catalogs: Catalogs = Catalogs(None)

    def get(self, language: str | None = None) -> str:
        """The text in `language`, or in the environment's language."""
        catalogs, plain = self._catalogs, self.plain or ""
        if self.key is not None:
            return catalogs.text(self.key, language, {})
        if not (self.translate and (words := plain.strip())):
            return plain
        return plain.replace(words, catalogs.translation(message_id(words, self.context), words, language, {}), 1)

    def __str__(self) -> str:
        return self.get()


class Parameter(_Record):
    """One input of a form; also the shape of a list's items, an object's field or a result."""

    name: str = ""
    description: Text | None = None
    metavar: str | None = None
    type: str = "string"
    enum: tuple[str, ...] | None = None
    items: "Parameter | None" = None
    fields: "tuple[Parameter, ...] | None" = None
    optional: bool = False
    default: Any = None
    allowed: tuple[Any, ...] | None = None
    min: Any = None
    max: Any = None
    pattern: str | None = None
    exists: str | None = None
    convert: str | None = None
    complete: str | None = None
    option: bool = False
    counted: bool = False
    short: str | None = None
    env: str | tuple[str, ...] | None = None
    prompt: Text | None = None
    stdin: bool = False
    secret: bool = False
    flags: tuple[str, ...] | None = None
    switches: Mapping[str, Any] = _NOTHING
    bare: Any = None
    attached: bool = False
    greedy: bool = False
    separator: str | None = None
    passthrough: str | None = None
    ignore_case: bool = False
    requires: tuple[str, ...] = ()
    default_from: str | None = None
    if_exists: str | None = None
    writable: bool = False
    dash: bool = False
    mode: str | None = None
    encoding: str | None = None
    hidden: bool = False
    deprecated: Text | None = None
    section: Text | None = None
    config: str | None = None
    label: Text | None = None
    wrapped: bool = False
    """The original program handles this flag, which prints and exits; or completes this value."""
    _is_global: bool = False
    """It is one of the framework's options."""

    @property
    def required(self) -> bool:
        return not self.optional and self.default is None and not self.default_from


class Form(_Record):
    """One way to call a command. A `signature` of None takes any positional arguments."""

    handler: str
    signature: tuple[Parameter, ...] | None = None
    description: Text | None = None
    llm_description: Text | None = None
    returns: Parameter | None = None
    is_async: bool = False


class Example(_Record):
    line: str
    description: Text | None = None
    result: Any = None
    error: str | None = None


class Flow(_Record):
    """A `sequence`, `loop` or `decision` of steps; or, of kind `command`, a step that names one."""

    kind: str
    command: str = ""
    steps: "tuple[Flow, ...]" = ()
    times: int = 1
    early_break: bool = False


class Command(_Record):
    """A command as its author declared it, with the defaults filled in."""

    name: str
    human_name: Text
    forms: tuple[Form, ...]
    description: Text | None = None
    llm_description: Text | None = None
    severity: str = DESTRUCTIVE
    read_only: bool = False
    batch: str = "batchable"
    timeout: float | None = None
    available_for_agent: bool = True
    links: tuple[str, ...] = ()
    is_async: bool = False
    returns: Parameter | None = None
    exclusive: tuple[tuple[str, ...], ...] = ()
    require_one: tuple[tuple[str, ...], ...] = ()
    confirm: Text | None = None
    confirm_unless: str | None = None
    aliases: tuple[str, ...] = ()
    hidden: bool = False
    deprecated: Text | None = None
    examples: tuple[Example, ...] = ()
    section: Text | None = None
    footer: Text | None = None
    uses_memory: bool = False
    input_keys: Mapping[str, str] = _NOTHING
    output_keys: Mapping[str, str] = _NOTHING
    required_prompt_templates: Mapping[str, str] = _NOTHING
    renamed_keys: Mapping[str, str] = _NOTHING
    deleted_keys: tuple[str, ...] = ()
    flow: Flow | None = None
    wrapped: bool = False
    unverified: bool = False

    @property
    def handler(self) -> str:
        """The first form's handler."""
        return self.forms[0].handler

    @property
    def signature(self) -> tuple[Parameter, ...] | None:
        """The first form's parameters."""
        return self.forms[0].signature


class Group(_Record):
    name: str
    description: Text | None = None
    options: tuple[Parameter, ...] = ()
    scope: str | None = None
    around: str | None = None
    default: str | None = None
    aliases: tuple[str, ...] = ()
    hidden: bool = False
    section: Text | None = None
    footer: Text | None = None
    unverified: bool = False
    help_exit_code: int | None = None


class _FileRecord(_Record):
    _file: str = ""
    """Empty for a project that has no `app.yaml`."""

    @property
    def path(self) -> "Path":
        from pathlib import Path

        return Path(self._file)


class Suite(_FileRecord):
    """The commands of one YAML file."""

    handlers: str | None = None
    commands: tuple[Command, ...] = ()
    groups: tuple[Group, ...] = ()
    memory_keys: tuple[str, ...] = ()
    _is_standalone: bool = False
    """As a builtin, it works even if the application's options are missing or invalid."""

    __eq__, __hash__ = object.__eq__, object.__hash__


class Manifest(_FileRecord):
    """The contents of `app.yaml`."""

    name: str | None = None
    version: str | None = None
    description: Text | None = None
    language: str = "en"
    fallback_language: str | None = None
    main: str | None = None
    options: tuple[Parameter, ...] = ()
    scope: str | None = None
    around: str | None = None
    plugins: str | None = None
    builtins: tuple[str, ...] = ()
    disabled_checks: tuple[str, ...] = ()
    default: str | None = None
    footer: Text | None = None
    global_options: Mapping[str, tuple[str, ...]] = _NOTHING
    """The spellings of those that are respelled; none for one that is removed."""
    help_severity: bool = True
    """Terminal help labels a command that declares no severity."""
    abbreviations: bool = False
    env_prefix: str | None = None
    wraps: str | None = None
    unverified: bool = False
    help_exit_code: int | None = None
    config: bool = False
    profiles: bool = False
    types: Mapping[str, Parameter] = _NOTHING
    parameter_sets: Mapping[str, tuple[Parameter, ...]] = _NOTHING
    _has_invalid_definitions: bool = False


def python_name(name: str) -> str:
    """A parameter's name as a handler spells it."""
    return f"{name}_" if iskeyword(name) else name


def parameter_name(spelling: str) -> str:
    """A parameter's name in the model, from any of its spellings: `dry-run`, `dry_run`, `from_`."""
    name = spelling.replace("-", "_")
    return name[:-1] if name.endswith("_") and iskeyword(name[:-1]) else name


def choices_of(parameter: Parameter) -> tuple[Any, ...] | None:
    """The only values that a parameter, or each of its items, may have."""
    if parameter.items:
        return choices_of(parameter.items)
    return parameter.enum if parameter.allowed is None else parameter.allowed


def with_parts(parameter: Parameter) -> Iterator[Parameter]:
    """The parameter, then its items and fields at every depth."""
    yield parameter
    for part in (parameter.items,) if parameter.items else parameter.fields or ():
        yield from with_parts(part)


def variables_of(parameter: Parameter) -> tuple[str, ...]:
    return (parameter.env,) if isinstance(parameter.env, str) else parameter.env or ()


def holds_secret(parameter: Parameter) -> bool:
    return any(part.secret for part in with_parts(parameter))


def parameters_of(command: Command) -> Iterator[Parameter]:
    """The parameters of every form, in order."""
    return (parameter for form in command.forms for parameter in form.signature or ())


def declared_severity(command: Command) -> str | None:
    """None for a command that is destructive only by default."""
    return command.severity if command.severity != DESTRUCTIVE or "severity" in command._places else None


def full_aliases(command: Command | Group) -> list[str]:
    """The command's aliases as whole names: one without a dot is a sibling."""
    group, dot, _ = command.name.rpartition(".")
    return [alias if "." in alias else group + dot + alias for alias in command.aliases]


def groups_above(name: str) -> list[str]:
    """`a.b.c` gives `a` and `a.b`."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts))]


def default_handler(name: str) -> str:
    """The handler of a command that names none."""
    return name.replace("-", "_").replace(".", "_")


def tool_name(name: str) -> str:
    """A command's name as providers of language models accept it."""
    return "_" * name[:1].isdigit() + name.replace(".", "__")


TOKEN_VARIABLE = "CMDLOOM_SERVE_TOKEN"
"""The token of `serve`, which no child process gets."""


def _option(name: str, **fields: Any) -> Parameter:
    return Parameter(name=name, option=True, _is_global=True, **fields)


def _flag(name: str, **fields: Any) -> Parameter:
    return _option(name, type="boolean", default=False, **fields)


GLOBAL_OPTIONS = (
    _option("lang", optional=True),
    _option("output", default="text", allowed=("text", "json", "jsonl", "yaml", "csv"), metavar="FORMAT"),
    _option("query", optional=True),
    _flag("yes"),
    _flag("quiet"),
    _flag("debug"),
    _flag("version"),
    _flag("help", short="h"),
    _flag("help_all", flags=("--help-all",)),
)
MEMORY_OPTIONS = (
    _option("memory", type="path", optional=True, metavar="FILE"),
    _option("model", optional=True),
    _option("base_url", optional=True, metavar="URL"),
    _option("api", optional=True, allowed=("chat", "responses")),
    _option("api_key_env", optional=True, metavar="NAME"),
)
CONFIG_OPTIONS = (
    _option("config", type="path", optional=True, metavar="FILE"),
    _flag("no_config", flags=(), switches={"--no-config": True}),
    _option("profile", optional=True, metavar="NAME"),
)


def goes_to_original(option: Parameter, manifest: Manifest, command: Command | None) -> bool:
    """Whether a global option has no effect here, since the original program of an imported project gets it."""
    is_original = command.wrapped if command else bool(manifest.wraps)
    return is_original and option._is_global and option.name not in ("lang", "help", "help_all")


def global_options(manifest: Manifest, has_memory: bool) -> dict[str, Parameter]:
    """Those of one application. A removed one has no spellings; one whose name the application uses is left out."""
    taken, found = {option.name for option in manifest.options}, {}
    spellings = dict(manifest.global_options)
    if spellings.get("help") == () and not manifest.wraps:
        spellings.setdefault("help_all", ())
    for option in GLOBAL_OPTIONS + MEMORY_OPTIONS * has_memory + CONFIG_OPTIONS * manifest.config:
        if (flags := spellings.get(option.name)) is not None:
            option = replace(option, flags=flags, short=None, switches={})
        if option.name not in taken and (option.name != "profile" or manifest.profiles):
            found[option.name] = option
    return found
