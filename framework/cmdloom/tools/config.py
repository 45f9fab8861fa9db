"""`cmdloom config`, which is also the builtin of that name."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cmdloom.config.editing import check_editable, editing, write_keys
from cmdloom.config.files import READS_USERS_FILES, ConfigFile, project_file, user_file
from cmdloom.config.settings import (
    PROFILES,
    Contents,
    Entry,
    FileSource,
    Key,
    Keys,
    Settings,
    converted,
    map_paths,
    with_fields,
)
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import Parameter, holds_secret, parameter_name, replace
from cmdloom.runtime.objects import incomplete
from cmdloom.runtime.parser import parse
from cmdloom.runtime.preferences import NO_PROFILE
from cmdloom.runtime.types import MASK, InvalidValue, Words, check_limits_throughout, echo_name, json_value, type_of
from cmdloom.runtime.types.containers import decoded_json
from cmdloom.terminal.completion.suggestions import Suggester, about_option
from cmdloom.tools.projects import options_for, translator, valid_project


class Config:
    def list(self, ctx: Context, config: Path | None, profile: str | None) -> object:
        settings = _settings(ctx, config, profile)
        keys = [key for key in settings.keys.all() if not settings.keys.is_originals(key)]
        rows = zip(keys, _rows(ctx, settings, keys), strict=True)
        return [row for key, row in rows if row["source"] or not key.option.hidden]

    def get(self, ctx: Context, key: str, config: Path | None, profile: str | None) -> object:
        settings = _settings(ctx, config, profile)
        return next(_rows(ctx, settings, [_key(settings, key)]))["value"]

    def set(
        self, ctx: Context, key: str, value: Sequence[str] | None, local: bool, config: Path | None, profile: str | None
    ) -> None:
        settings = _settings(ctx, config, profile, may_be_new=True, local=local, key=key)
        found, file = _key(settings, key), _target(settings, local)
        option, name = found.leaf, settings.keys.text(found)
        if refusal := settings.keys.refusal(name, found, file, bool(settings.profile)):
            raise UsageError(sentence(refusal))
        if file.is_project and not found.option.config:
            raise UsageError(sentence(Message("config.not_from_project", key=quoted(name))))
        check_editable(file)
        try:
            new = converted(_typed(ctx, option, name, value), option, name, Path.cwd())
            check_limits_throughout(new, option, name)
        except InvalidValue as invalid:
            raise UsageError(invalid.sentence) from None
        if option._is_global and option.name == "profile":
            settings.check_profile(new)
        if option._is_global and option.name == "lang":
            valid_project(ctx).languages.warn_if_unknown(new)
        if file.is_project:
            new = map_paths(lambda path, _: _relative(path, file.path.parent), new, option, name)
        with editing(file):
            first, *others = _spellings(settings, file, name) or [(*_table(settings, file), *name.split("."))]
            changes = {first: json_value(new, option), **dict.fromkeys(others)}
            write_keys(file, _defaults(settings, file, found, first) | changes, holds_secret(option))
        if any(settings.keys.wrapped(found)):
            translator(ctx).warn(Message("config.only_moved", key=quoted(name)))

    def unset(self, ctx: Context, key: str, local: bool, config: Path | None, profile: str | None) -> None:
        settings = _settings(ctx, config, profile, local=local, key=key)
        file = _target(settings, local)
        check_editable(file)
        if os.path.exists(file.path):
            with editing(file):
                if spellings := _spellings(settings, file, key, to_remove=True):
                    return write_keys(file, dict.fromkeys(spellings))
        _key(settings, key)  # There is nothing to remove, but the key may be mistyped.

    def path(self, ctx: Context, local: bool, config: Path | None) -> str:
        return str(_target(_settings(ctx, config, None, may_be_new=True), local).path)


def complete_key(ctx: Context, prefix: str) -> Iterator[tuple[str, str]]:
    keys, say = Keys(valid_project(ctx)), translator(ctx)
    for key in with_fields(keys.all()):
        if not (key.leaf.hidden or keys.is_originals(key)):
            yield keys.text(key), about_option(key.leaf, say)


def complete_value(ctx: Context, prefix: str) -> list[tuple[str, str]]:
    """The words that Tab offers after the key's option."""
    engine, caller = valid_project(ctx), execution_of(ctx).caller
    if (key := Keys(engine).find(ctx.get("key"))) is None:
        return []
    caller = replace(caller, config=_settings(ctx, ctx.get("config"), NO_PROFILE if engine.manifest.profiles else None))
    call = parse(engine.tree.find(key.owner) or engine.tree.root, (), defaults=False)
    option = engine.tree.globals[key.leaf.name] if key.leaf._is_global else key.leaf
    found = Suggester(engine, caller, call).values(option, prefix, len(ctx.get("value") or ()))
    return [(each.text, each.description) for each in found if each.kind == "word"]


def _settings(
    ctx: Context, config: Path | None, profile: str | None, may_be_new: bool = False, local: bool = False, key: str = ""
) -> Settings:
    """With the profile in force. One that was not typed doesn't apply to a place where no profile can be."""
    engine = valid_project(ctx)
    if not engine.manifest.config:
        raise UsageError(Message("config.disabled"))
    if profile is not None and "profile" not in engine.tree.globals:
        raise UsageError(Message("config.no_profiles"))
    if config and "config" not in engine.tree.globals:
        raise UsageError(sentence(Message("call.unknown_option", name=quoted("--config"))))
    given = {name: value for name, value in {"config": config, "profile": profile}.items() if value is not None}
    options, origins = options_for(ctx, engine, given, is_strict=False)
    settings = Settings(engine, engine.tree.global_values(options), for_model=False)
    is_typed = profile is not None or ("profile" not in origins and execution_of(ctx).caller.program is not None)
    if not is_typed and (local or settings.keys.find(key) == settings.keys.find("profile") is not None):
        settings.profile = None
    if settings.profile and local:
        raise UsageError(sentence(Message("config.not_in_project", key=quoted(PROFILES))))
    try:
        settings.check_profile(None if may_be_new and settings.profile else settings.profile)
    except UsageError as error:
        if is_typed:
            raise
        translator(ctx).warn(error.args[0])  # These commands are the way to mend it.
    return settings


def _key(settings: Settings, text: str) -> Key:
    if key := settings.keys.find(text):
        return key
    if text == "yes" and (refusal := settings.keys.refusal(text, None, user_file(settings.name))):
        raise UsageError(sentence(refusal))
    keys, name = settings.keys, text.partition("=")[0]
    hint = keys.misplaced(name) or did_you_mean(name, map(keys.text, with_fields(keys.all())))
    raise UsageError(sentence(Message("config.unknown_key", key=echo_name(text)), hint))


def _target(settings: Settings, local: bool) -> ConfigFile:
    """The file that `set` changes."""
    if settings.named:
        return settings.named
    if not READS_USERS_FILES.get():
        raise UsageError(Message("config.under_test"))
    if local:
        return project_file(settings.name) or ConfigFile(Path.cwd() / f"{settings.name}.toml", (), True)
    return user_file(settings.name)


def _table(settings: Settings, file: ConfigFile) -> tuple[str, ...]:
    """Where in the file `set` writes."""
    return (*file.table, PROFILES, settings.profile) if settings.profile else file.table


def _spellings(settings: Settings, file: ConfigFile, text: str, to_remove: bool = False) -> list[tuple[str, ...]]:
    """Wherever the file, or the profile in force, has this key, even if it is unknown or not allowed there."""
    if not os.path.exists(file.path):
        return []
    contents, key = settings.read(file), settings.keys.find(text)
    layers = contents.layers(settings.profile)
    if key:
        in_force = [each for each in layers if each.profile == settings.profile]
        entries = (entry for layer in in_force for entry in (*layer.settings.values(), *layer.strays))
        own = (each for each in entries if each.key and each.key.identity == key.identity)
        return [*filter(None, (_field_spelling(each, key, to_remove) for each in own))]
    texts = (text, *(".".join((*table, text)) for table in (file.table, _table(settings, file))))
    places = [each.written for layer in layers for each in layer.strays]
    places += [(*file.table, PROFILES, name) for name in contents.profiles]
    return [written for written in places if ".".join(written) in texts]


def _field_spelling(entry: Entry, key: Key, to_remove: bool) -> tuple[str, ...]:
    """Where the key is within its option's entry. The last field of a table is removed together with that table."""
    written, table, end = entry.written, entry.value, len(entry.written)
    for name in key.field_names:
        table = table if isinstance(table, dict) else {}
        word = next((word for word in table if parameter_name(word) == name), name.replace("_", "-"))
        if to_remove and word not in table:
            return ()
        written = (*written, word)
        end = len(written) if len(table) > 1 or not to_remove else end
        table = table.get(word)
    return written[:end]


def _defaults(settings: Settings, file: ConfigFile, key: Key, written: tuple[str, ...]) -> dict[tuple[str, ...], Any]:
    """The first field that is set starts from the object's default, as on the command line."""
    whole = settings.keys.text(key._replace(field=None))
    if not (key.field and key.option.default) or _spellings(settings, file, whole):
        return {}
    fields = json_value(key.option.default, key.option).items()
    table = written[: -len(key.field_names)]
    return {(*table, name.replace("_", "-")): value for name, value in fields if value is not None}


def _typed(ctx: Context, option: Parameter, key: str, words: Sequence[str] | None) -> Any:
    """A secret that is left out is asked for, so that it stays out of the shell's history."""
    user = execution_of(ctx).caller.sources.user
    if not words and user and holds_secret(option):
        answer = user.ask(replace(option, secret=True)) if user.is_present() else user.read_stdin().rstrip("\r\n")
        words = Words([answer or ""])
    if words and holds_secret(option) and not all(map(str.strip, words)):
        raise InvalidValue(Message("config.empty_secret", key=key))
    if not words:
        raise InvalidValue(Message("value.missing", name="value"))
    if any("\ud800" <= char <= "\udfff" for word in words for char in word):
        raise InvalidValue(Message("config.not_text"))
    if len(words) > 1 and not type_of(option).takes_words:
        raise InvalidValue(Message("config.one_value", n=len(words)))
    if not type_of(option).takes_words:
        return words[0]
    # One word may be the whole value as JSON, or an item such as `[draft]`.
    data = decoded_json(words[0], option.name)[0] if len(words) == 1 else None
    return words[0] if isinstance(data, list | type_of(option).python_type) else Words(words)


def _relative(path: Path, folder: Path) -> Path:
    """A project's file is shared, so a path within its folder is written without that folder."""
    normal = Path(os.path.normpath(path))
    return normal.relative_to(folder) if normal.is_relative_to(folder) else path


def _rows(ctx: Context, settings: Settings, keys: Sequence[Key]) -> Iterator[dict[str, Any]]:
    """A broken file or an invalid value is a warning here, so that the others can be seen."""
    say = translator(ctx)
    contents: list[Contents] = []
    for file in settings.files:
        try:
            contents += settings.read(file).layers(settings.profile)
        except UsageError as error:
            say.warn(error.args[0])
    for problem in (problem for each in contents for problem in settings.problems(each)):
        say.warn(problem)
    return (_row(settings, contents, key, say) for key in keys)


def _row(settings: Settings, contents: Sequence[Contents], key: Key, say: Translator) -> dict[str, Any]:
    option, name = key.option, settings.keys.text(key)
    for source in settings.in_order(contents, key.owner):
        if found := source.peek(option):
            break
    else:
        default = _shown(json_value(option.default, option), key)
        return {"key": name, "value": default, "origin": "default", "source": None}
    (place, value), folder = found, Path()
    if isinstance(source, FileSource):
        path, profile = source.contents.file.path, source.contents.profile
        place, folder = f"{path} [{PROFILES}.{profile}]" if profile else str(path), path.parent
    try:
        label = f"{name} ({place})"
        option = incomplete(option) if key.field else option
        value = json_value(check_limits_throughout(converted(value, option, label, folder), option, label), option)
        value = _shown(value, key)
    except InvalidValue as invalid:
        say.warn(invalid.sentence)
        value = MASK if holds_secret(option) or _has_table(value) else value
    return {"key": name, "value": value, "origin": source.origin, "source": place}


def _shown(value: Any, key: Key) -> Any:
    """The key's part of its option's value."""
    for name in key.field_names:
        value = value.get(name) if isinstance(value, dict) else None
    return MASK if value is not None and holds_secret(key.leaf) else value


def _has_table(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_has_table, value)))
