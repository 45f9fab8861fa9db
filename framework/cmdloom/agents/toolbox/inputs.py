"""Flattening a command's forms into one set of inputs, and matching inputs to a form."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import is_secret
from cmdloom.runtime.matching import Arguments, FormMatch, Sources, best_fit
from cmdloom.runtime.messages import Message, did_you_mean, hinted, quoted, sentence
from cmdloom.runtime.mismatch import closest, explain_mismatch
from cmdloom.runtime.model import Parameter, choices_of, holds_secret, parameter_name, replace, variables_of
from cmdloom.runtime.tokens import SignatureIndex
from cmdloom.runtime.types import InvalidValue, check_depth, read_json, type_of

FREE_ARGUMENTS = Parameter(name="args", type="list", items=Parameter(type="any"), optional=True)
_LABEL = "arguments"
_SECRET_FIELD = Parameter(secret=True)


def read_arguments(arguments: object) -> Mapping[str, Any]:
    """What a model sent, as a mapping; raises `UsageError`."""
    try:
        for _ in range(2):  # Some models encode their JSON twice.
            if isinstance(arguments, str):
                arguments = read_json(arguments, _LABEL) if arguments.strip() else None
        check_depth(arguments, _LABEL)
    except ValueError as error:
        raise UsageError(Message("tool.not_json", position=getattr(error, "pos", 0) + 1)) from None
    except InvalidValue as invalid:
        raise UsageError(invalid.sentence) from None
    if not isinstance(arguments, Mapping | None):
        raise UsageError(Message("tool.not_an_object"))
    return arguments or {}


class Inputs:
    """`forms` has what a model may pass to each form; `variants`, each name's parameters in all of them."""

    def __init__(self, signatures: Sequence[SignatureIndex]) -> None:
        self._signatures = signatures
        self.forms = [
            (FREE_ARGUMENTS,) if signature.is_free else _public(signature.parameters) for signature in signatures
        ]
        self.variants: dict[str, list[Parameter]] = {}
        for parameter in (parameter for form in self.forms for parameter in form):
            self.variants.setdefault(parameter.name, []).append(parameter)
        self.required = [
            name for name, found in self.variants.items() if sum(p.required for p in found) == len(self.forms)
        ]

    def choose(self, arguments: Mapping[str, Any], sources: Sources) -> FormMatch:
        """The form that dispatch picks, or `UsageError`."""
        named = self._named(arguments)
        matches = [
            _match(signature, form, named, sources)
            for signature, form in zip(self._signatures, self.forms, strict=True)
            if named.keys() <= {p.name for p in form}
        ]
        if best := best_fit(matches):
            return best
        sets = [f"({', '.join(p.name for p in form)})" for form in self.forms]
        if not matches:
            raise UsageError(Message("tool.not_together", names=list(named), sets=sets))
        usable = [match for match in matches if not match.errors]
        if not usable:
            raise UsageError(explain_mismatch(matches))
        lacking = closest([match for match in usable if not any(map(is_secret, match.missing))] or usable)
        if all(map(is_secret, lacking.missing)):
            variables = variables_of(lacking.missing[0])
            unset = Message("tool.secret_unset", env=variables[0]) if variables else Message("tool.secret_needed")
            raise UsageError(sources.secret_hint or unset)
        lacking.missing = tuple(parameter for parameter in lacking.missing if not is_secret(parameter))
        raise UsageError(hinted(explain_mismatch([lacking]), Message("tool.sets", sets=sets) if sets[1:] else None))

    def _named(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        named = {}
        for key, value in arguments.items():
            name = key if key in self.variants else parameter_name(str(key))
            if name not in self.variants:
                raise UsageError(unknown_argument(str(key), self.variants))
            if name in named:
                raise UsageError(Message("call.given_twice", name=name))
            if name in self.required or not (value is None or all(_is_blank(value, p) for p in self.variants[name])):
                named[name] = value
        return named


def unknown_argument(key: str, names: Collection[str]) -> Message:
    unknown = sentence(Message("call.unknown_argument", name=quoted(key)), did_you_mean(key, names))
    return hinted(unknown, Message("tool.arguments", names=list(names)) if names else Message("tool.no_arguments"))


def _is_blank(value: Any, parameter: Parameter) -> bool:
    """Whether it is the `""` with which some models fill what they mean to leave out. For free text it is a value."""
    kind, choices = type_of(parameter), choices_of(parameter)
    is_value = kind.is_untyped or (kind.is_text and (choices is None or value in choices))
    return isinstance(value, str) and not value.strip() and not is_value


def _without_blanks(value: Any, parameter: Parameter) -> Any:
    """For the optional fields of objects, at any depth."""
    if parameter.items and isinstance(value, list):
        return [_without_blanks(item, parameter.items) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {field.name: field for field in parameter.fields or ()}
    parts = ((key, item, fields.get(parameter_name(str(key)), parameter.items)) for key, item in value.items())
    return {
        key: _without_blanks(item, part) if part else item
        for key, item, part in parts
        if not (fields and part and not part.required and _is_blank(item, part))
    }


def _public(parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
    """The parameters without secrets, at any depth."""
    return tuple(
        _without_secret_fields(p) if holds_secret(p) else p
        for p in parameters
        if not is_secret(p) and (p.required or not p.hidden)
    )


def _without_secret_fields(parameter: Parameter) -> Parameter:
    """Also drops the default, which may contain a secret."""
    bare = replace(parameter, default=None, optional=not parameter.required)
    if parameter.items:
        return replace(bare, items=_without_secret_fields(parameter.items))
    return replace(bare, fields=_public(parameter.fields or ()))


def _match(
    signature: SignatureIndex, form: tuple[Parameter, ...], named: Mapping[str, Any], sources: Sources
) -> FormMatch:
    if signature.is_free:
        match, public = FormMatch(signature, Arguments()), FormMatch(SignatureIndex(form), Arguments(named=named))
        match.rest, match.errors = public.values.get(FREE_ARGUMENTS.name, ()), public.errors
        return match
    named = {name: _without_blanks(value, signature.by_name[name]) for name, value in named.items()}
    match = FormMatch(signature, Arguments(named=named), sources)
    if any(holds_secret(signature.by_name[name]) for name in named):
        # Report a secret field as unknown, so that no message reveals it.
        errors = FormMatch(SignatureIndex(form), Arguments(named=named)).errors
        if match.errors and not errors:
            match.missing += (_SECRET_FIELD,)
        match.errors = errors
    return match
