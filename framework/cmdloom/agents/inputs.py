"""A command's forms as one flat set of inputs, and the way from such inputs back to a form."""

from collections.abc import Mapping, Sequence
from typing import Any

from cmdloom.i18n.messages import Message, did_you_mean, hinted, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter, holds_secret, parameter_name
from cmdloom.model.values import Refusal, check_depth, read_json
from cmdloom.runtime.dispatch import Arguments, Attempt, best_fit, explain_misfit, refusal_sentence, sentence
from cmdloom.runtime.plans import Plan

FREE_ARGUMENTS = Parameter(name="args", type="list", items=Parameter(type="any"), optional=True)
_WHOLE = "arguments"
_SECRET_FIELD = Parameter(secret=True)


def is_secret(parameter: Parameter) -> bool:
    """An object with a secret field is not itself one: it only lacks that field."""
    return parameter.secret or (parameter.items is not None and is_secret(parameter.items))


def read_arguments(arguments: object) -> Mapping[str, Any]:
    """What a model sent, as a mapping; raises `UsageError`."""
    try:
        for _ in range(2):  # Some models encode their JSON twice.
            if isinstance(arguments, str):
                arguments = read_json(arguments, _WHOLE) if arguments.strip() else None
        check_depth(arguments, _WHOLE)
    except ValueError as error:
        raise UsageError(Message("tool.not_json", position=getattr(error, "pos", 0) + 1)) from None
    except Refusal as refusal:
        raise UsageError(refusal_sentence(refusal)) from None
    if not isinstance(arguments, Mapping | None):
        raise UsageError(Message("tool.not_an_object"))
    return arguments or {}


class Inputs:
    """`forms` has what a model may pass to each form; `variants`, each name's parameters in all of them."""

    def __init__(self, plans: Sequence[Plan]) -> None:
        self._plans = plans
        self.forms = [(FREE_ARGUMENTS,) if plan.is_free else _public(plan.parameters) for plan in plans]
        self.variants: dict[str, list[Parameter]] = {}
        for parameter in (parameter for form in self.forms for parameter in form):
            self.variants.setdefault(parameter.name, []).append(parameter)
        self.required = [
            name for name, found in self.variants.items() if sum(p.required for p in found) == len(self.forms)
        ]

    def choose(self, arguments: Mapping[str, Any]) -> Attempt:
        """The form that dispatch picks, or else the shortest that takes all that was passed; or `UsageError`."""
        named = self._named(arguments)
        attempts = [
            _attempt(plan, form, named)
            for plan, form in zip(self._plans, self.forms, strict=True)
            if named.keys() <= {p.name for p in form}
        ]
        if not attempts:
            sets = [f"({', '.join(p.name for p in form)})" for form in self.forms]
            raise UsageError(Message("tool.not_together", names=list(named), sets=sets))
        usable = [attempt for attempt in attempts if not attempt.refusals]
        if best := best_fit(attempts):
            return best
        complete = [attempt for attempt in usable if not any(map(self._is_needed, attempt.missing))]
        if complete:
            return min(complete, key=lambda attempt: len(attempt.plan.parameters))
        for attempt in usable:
            if all(map(is_secret, filter(self._is_needed, attempt.missing))):
                raise UsageError(_secret_missing(next(filter(is_secret, attempt.missing))))
            attempt.missing = tuple(parameter for parameter in attempt.missing if parameter.name in self.required)
        raise UsageError(explain_misfit(usable or attempts))

    def _is_needed(self, parameter: Parameter) -> bool:
        return is_secret(parameter) or parameter.name in self.required

    def _named(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        named = {}
        for key, value in arguments.items():
            name = key if key in self.variants else parameter_name(str(key))
            if name not in self.variants:
                raise UsageError(self._unknown(str(key)))
            if name in named:
                raise UsageError(Message("call.given_twice", name=name))
            if value is not None or name in self.required:
                named[name] = value
        return named

    def _unknown(self, key: str) -> Message:
        unknown = sentence(Message("call.unknown_argument", name=quoted(key)), did_you_mean(key, self.variants))
        known = Message("tool.arguments", names=list(self.variants)) if self.variants else Message("tool.no_arguments")
        return hinted(unknown, known)


def _public(parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
    """The parameters as a model knows them: without secrets, at any depth."""
    return tuple(_without_secret_fields(p) if holds_secret(p) else p for p in parameters if not is_secret(p))


def _without_secret_fields(parameter: Parameter) -> Parameter:
    """Also without its default, which may hold a value for one."""
    bare = replace(parameter, default=None, optional=not parameter.required)
    if parameter.items:
        return replace(bare, items=_without_secret_fields(parameter.items))
    return replace(bare, fields=_public(parameter.fields or ()))


def _attempt(plan: Plan, form: tuple[Parameter, ...], named: Mapping[str, Any]) -> Attempt:
    if plan.is_free:
        attempt, public = Attempt(plan, Arguments()), Attempt(Plan(form), Arguments(named=named))
        attempt.rest, attempt.refusals = public.values.get(FREE_ARGUMENTS.name, ()), public.refusals
        return attempt
    attempt = Attempt(plan, Arguments(named=named))
    if any(holds_secret(plan.by_name[name]) for name in named):
        # To a model, a secret field is as unknown as a misspelled one, and no message may hint at it.
        refusals = Attempt(Plan(form), Arguments(named=named)).refusals
        if attempt.refusals and not refusals:
            attempt.missing += (_SECRET_FIELD,)
        attempt.refusals = refusals
    return attempt


def _secret_missing(parameter: Parameter) -> Message:
    return Message("tool.secret_unset", env=parameter.env) if parameter.env else Message("tool.secret_needed")
