"""`cmdloom config`, which is also the builtin of that name."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cmdloom.config.files import READS_USERS_FILES, ConfigFile, project_file, user_file
from cmdloom.config.keys import Key
from cmdloom.config.settings import Settings, as_written, converted
from cmdloom.executable.invocation import inherited_options, translator
from cmdloom.executable.projects import valid_project
from cmdloom.i18n.messages import Message, did_you_mean, quoted, sentence
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter, holds_secret
from cmdloom.parsing.sources import ENVIRONMENT
from cmdloom.running.context import Context, execution_of
from cmdloom.types.base import Words, json_value, type_of
from cmdloom.types.limits import check_limits_throughout
from cmdloom.types.values import MASK, InvalidValue


class Config:
    def list(self, ctx: Context) -> object:
        settings = _settings(ctx)
        return [*_rows(ctx, settings, [*settings.keys.all()], skips_hidden=True)]

    def get(self, ctx: Context, key: str) -> object:
        settings = _settings(ctx)
        return next(_rows(ctx, settings, [_key(settings, key)], skips_hidden=False))["value"]

    def set(self, ctx: Context, key: str, value: Sequence[str] | None, local: bool) -> None:
        from cmdloom.config.editing import write_key

        settings = _settings(ctx)
        found, file = _key(settings, key), _target(settings, local)
        option, name = found.option, settings.keys.text(found)
        if not (file.is_trusted or option.config):
            raise UsageError(sentence(Message("config.not_from_project", key=quoted(name))))
        existing = settings.read(file, warns=False).get(found.identity) if file.path.exists() else None
        try:
            new = converted(_typed(ctx, found, value), option, name, Path.cwd())
            check_limits_throughout(new, option, name)
        except InvalidValue as invalid:
            raise UsageError(invalid.sentence) from None
        data = json_value(new if file.is_trusted else _relative(file.path.parent, new, option, name), option)
        with ctx.uninterruptible():
            write_key(
                file, existing.written if existing else (*file.table, *name.split(".")), data, holds_secret(option)
            )

    def unset(self, ctx: Context, key: str, local: bool) -> None:
        from cmdloom.config.editing import write_key

        settings = _settings(ctx)
        found, file = _key(settings, key), _target(settings, local)
        content = settings.read(file._replace(is_trusted=True), warns=False) if file.path.exists() else {}
        if found.identity in content:
            with ctx.uninterruptible():
                write_key(file, content[found.identity].written, None)

    def path(self, ctx: Context, local: bool) -> str:
        return str(_target(_settings(ctx), local).path)


def _settings(ctx: Context) -> Settings:
    engine = valid_project(ctx)
    if not engine.manifest.config:
        raise UsageError(Message("config.disabled"))
    return Settings(engine, engine.tree.global_values(inherited_options(ctx, engine)), for_model=False)


def _key(settings: Settings, text: str) -> Key:
    if key := settings.keys.find(text):
        return key
    name = text.partition("=")[0]  # What follows may be a secret.
    hint = did_you_mean(name, map(settings.keys.text, settings.keys.all()))
    raise UsageError(sentence(Message("config.unknown_key", key=quoted(name + f"={MASK}" * (name != text))), hint))


def _target(settings: Settings, local: bool) -> ConfigFile:
    """The file that `set` changes."""
    if settings.named:
        return settings.named
    if not READS_USERS_FILES.get():
        raise UsageError(Message("config.under_test"))
    if local:
        return project_file(settings.name) or ConfigFile(Path.cwd() / f"{settings.name}.toml", (), False)
    return user_file(settings.name)


def _typed(ctx: Context, key: Key, words: Sequence[str] | None) -> Any:
    """A secret that is left out is asked for, so that it stays out of the shell's history."""
    option, user = key.option, execution_of(ctx).caller.sources.user
    if not words and user and holds_secret(option):
        answer = user.ask(replace(option, secret=True)) if user.is_present() else user.read_stdin().rstrip("\r\n")
        words = Words([answer]) if answer else None
    if not words:
        raise InvalidValue(Message("value.missing", name="value"))
    if any("\ud800" <= char <= "\udfff" for word in words for char in word):
        raise InvalidValue(Message("config.not_text"))
    if len(words) > 1 and not type_of(option).takes_words:
        raise InvalidValue(Message("config.one_value", n=len(words)))
    is_json = len(words) == 1 and words[0].startswith(("[", "{"))
    return (
        Words(words) if type_of(option).takes_words and not is_json else type_of(option).from_variable(words[0], option)
    )


def _relative(folder: Path, value: Any, parameter: Parameter, name: str) -> Any:
    """A project's file is shared, so a path within its folder is written without that folder."""
    if isinstance(value, Path):
        path = Path(os.path.normpath(value))
        return path.relative_to(folder) if path.is_relative_to(folder) else value
    return None if value is None else type_of(parameter).map_parts(value, parameter, name, partial(_relative, folder))


def _rows(ctx: Context, settings: Settings, keys: Sequence[Key], skips_hidden: bool) -> Iterator[dict[str, Any]]:
    """A broken file or an invalid value is a warning here, so that the others can be seen."""
    say, contents = translator(ctx), []
    for file in settings.files:
        try:
            contents.append((file, settings.read(file)))
        except UsageError as error:
            say.warn(error.args[0])
    for key in keys:
        option, name = key.option, settings.keys.text(key)
        row = {"key": name, "value": json_value(option.default, option), "origin": "default", "source": None}
        if variable := ENVIRONMENT.peek(option):
            written, folder = type_of(option).from_variable(variable[1], option), Path()
            row |= {"origin": "env", "source": variable[0]}
        elif found := next(((file, each[key.identity]) for file, each in contents if key.identity in each), None):
            written, folder = as_written(found[1].value, option), found[0].path.parent
            row |= {"origin": "config", "source": str(found[0].path)}
        if row["source"]:
            try:
                value = converted(written, option, f"{name} ({row['source']})", folder)
                row["value"] = json_value(value, option)
                check_limits_throughout(value, option, f"{name} ({row['source']})")
            except InvalidValue as invalid:
                row["value"] = written
                say.warn(invalid.sentence)
            row["value"] = MASK if holds_secret(option) else row["value"]
        if row["source"] or not (skips_hidden and option.hidden):
            yield row
