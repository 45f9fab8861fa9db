"""Comparing the parameters of a form or of the application, or the fields of an object."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from cmdloom.executable.diff.changes import Change, Location, same
from cmdloom.executable.diff.values import compare_limits, compare_types, takes
from cmdloom.model.records import Parameter, with_parts
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.types.base import STDIN_WORD, convert
from cmdloom.types.options import is_flag, long_option
from cmdloom.types.values import InvalidValue


def compare_parameters(location: Location, old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[Change]:
    before, after = ({parameter.name: parameter for parameter in side} for side in (old, new))
    for name in before | after:
        here = location.inside(name)
        if name not in after:
            yield here.change("parameter-removed")
        elif name not in before:
            yield here.change("parameter-required" if _may_be_needed(after[name]) else "parameter-added")
        else:
            yield from _presence(here, before[name], after[name])
            yield from _sources(here, before[name], after[name])
            yield from _values(here, before[name], after[name])


def compare_spellings(
    location: Location, old: SignatureIndex, new: SignatureIndex, gone: Container[str]
) -> Iterator[Change]:
    """Each `-s`, `--name` and `--no-name` must still set the same parameter, unless that is in `gone`."""
    for spelling, (parameter, *_) in old.options.items():
        owner = new.options[spelling].parameter.name if spelling in new.options else None
        if parameter.name in gone or owner == parameter.name:
            continue
        if owner:
            yield location.inside(owner).change("option-shadowed", "name", spelling, owner)
        else:
            yield location.inside(parameter.name).change("option-removed", old=spelling)


def _may_be_needed(parameter: Parameter) -> bool:
    """A default path that must exist makes a call fail where it is missing."""
    return parameter.required or (bool(parameter.default) and any(part.exists for part in with_parts(parameter)))


def _presence(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    if old.required != new.required:
        yield location.change("parameter-required" if new.required else "parameter-optional", "optional")
    elif not _same_default(old, new):
        yield location.change("default-changed", "default", old.default, new.default)


def _same_default(old: Parameter, new: Parameter) -> bool:
    """A date equals the datetime of its midnight."""
    with suppress(InvalidValue):
        return same(old.default, new.default) or same(convert(old.default, new, "")[0], new.default)
    return False


def _sources(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    """Compare how a value can be given. Spellings and positions are compared for the whole form."""
    if (is_flag(old), old.counted) != (is_flag(new), new.counted):
        yield location.change("switch-changed", "option", _usage(old), _usage(new))
    elif old.option and not new.option:
        yield location.change("field-changed", "option", True, False)
    if not old.short:
        yield from location.value("short", None, new.short)
    yield from location.value("env", old.env, new.env, _breaking_if(bool(old.env)))
    took_dash = takes(old.items or old, STDIN_WORD)
    yield from location.value("stdin", old.stdin, new.stdin, _breaking_if(old.stdin or took_dash))
    yield from location.value(
        "prompt", bool(old.prompt), bool(new.prompt), _breaking_if(bool(old.prompt) and new.required)
    )
    if old.prompt and new.prompt:
        yield from location.text("prompt", old.prompt, new.prompt)


def _usage(parameter: Parameter) -> str:
    value = "..." * parameter.counted if is_flag(parameter) else " " + parameter.name.upper()
    return long_option(parameter) + value


def _values(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    types = list(compare_types(location, old, new))
    yield from types
    if not any(change.code == "type-narrowed" for change in types):
        yield from compare_limits(location, old, new)
    if old.items and new.items:
        yield from location.inside("[]").label("name", old.items.name, new.items.name)
        yield from _values(location.inside("[]"), old.items, new.items)
    if old.fields is not None and new.fields is not None:
        yield from compare_parameters(location, old.fields, new.fields)
    elif new.fields is None:
        for field in old.fields or ():
            yield from location.inside(field.name).value("default", field.default, None, "default-changed")
    # `convert` is not inspected and may reject anything. Models can't set a secret; a former secret is shown.
    yield from location.value("convert", old.convert, new.convert, _breaking_if(bool(new.convert)))
    yield from location.value("secret", old.secret, new.secret, "behavior-changed")
    yield from location.value("complete", old.complete, new.complete)
    yield from location.label("metavar", old.metavar, new.metavar)
    yield from location.text("description", old.description, new.description)


def _breaking_if(condition: bool) -> str:
    return "behavior-changed" if condition else "field-changed"
