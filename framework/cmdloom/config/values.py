"""Converting a configuration file's values to their options' types."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cmdloom.config.files import Scalar
from cmdloom.model.records import Parameter, holds_secret, parameter_name
from cmdloom.types.base import Words, convert, is_mapping, is_sequence, type_of
from cmdloom.types.paths import is_dash, with_home
from cmdloom.types.values import as_text


def as_written(value: Any, parameter: Parameter | None) -> Any:
    """A file's value with each scalar as a word, so that quotes around a number or a boolean make no difference."""
    if isinstance(value, dict):
        return dict(zip(value, (as_written(*part) for part in _parts(value, parameter)), strict=True))
    if isinstance(value, list):
        items = [as_written(*part) for part in _parts(value, parameter)]
        is_pairs = parameter and is_mapping(parameter)
        return Words(items) if is_pairs else items
    if value is None or parameter is None or type_of(parameter).is_untyped:
        return value.untyped if isinstance(value, Scalar) else value
    text = _text(value)
    return Words([text]) if is_sequence(parameter) else type_of(parameter).from_variable(text, parameter)


def converted(value: Any, parameter: Parameter, name: str, folder: Path) -> Any:
    """A value of `as_written` in the option's type, with each relative path starting from `folder`."""

    def locate(path: Path, part: Parameter) -> Path:
        return path if is_dash(path, part) else folder / with_home(path)

    return map_paths(locate, convert(value, parameter, name)[0], parameter, name)


def map_paths(change: Callable[[Path, Parameter], Path], value: Any, parameter: Parameter, name: str) -> Any:
    """A converted value with `change` applied to each path in it."""
    if isinstance(value, Path):
        return change(value, parameter)
    return None if value is None else type_of(parameter).map_parts(value, parameter, name, partial(map_paths, change))


def secrets_in(value: Any, parameter: Parameter | None, is_secret: bool = False) -> Iterator[str]:
    """The text of each secret part of a file's value, valid or not."""
    if isinstance(value, dict | list):
        for item, part in _parts(value, parameter):
            yield from secrets_in(item, part, is_secret or bool(parameter and parameter.secret))
    elif value is not None and (is_secret or (parameter and holds_secret(parameter))):
        yield _text(value)


def _parts(value: dict[str, Any] | list[Any], parameter: Parameter | None) -> Iterator[tuple[Any, Parameter | None]]:
    """Each item or field, with the parameter that describes it."""
    item, fields = (parameter.items, parameter.fields or ()) if parameter else (None, ())
    if isinstance(value, dict):
        by_name = {field.name: field for field in fields}
        return ((each, by_name.get(parameter_name(key), item)) for key, each in value.items())
    return zip(value, fields, strict=True) if len(fields) == len(value) else ((each, item) for each in value)


def _text(value: Any) -> str:
    if isinstance(value, Scalar):
        return value.text
    return str(value.isoformat()) if hasattr(value, "isoformat") else as_text(value)
