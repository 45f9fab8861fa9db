"""The options of a whole application: the author's own, and the global ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import MappingProxyType
from typing import Any

from cmdloom.binding.functions import Function, Functions
from cmdloom.binding.handlers import Binding, bind_form, bind_helpers
from cmdloom.binding.inspection import function_parameters
from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.languages import match_language
from cmdloom.i18n.messages import Message, quoted
from cmdloom.i18n.translator import Languages
from cmdloom.model.errors import UsageError
from cmdloom.model.problems import Problem
from cmdloom.model.records import Form, Manifest, Parameter, place_of
from cmdloom.parsing.matching import Arguments, FormMatch, explain_mismatch
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.running.calls import Caller
from cmdloom.running.scope import Scope
from cmdloom.types.base import convert
from cmdloom.types.values import InvalidValue


def _switch(name: str, short: str | None = None) -> Parameter:
    return Parameter(name=name, type="boolean", option=True, default=False, short=short)


GLOBAL_OPTIONS = (
    Parameter(name="lang", option=True, optional=True),
    Parameter(name="output", option=True, default="text", allowed=("text", "json", "yaml"), metavar="FORMAT"),
    _switch("yes"),
    _switch("quiet"),
    _switch("debug"),
    _switch("version"),
    _switch("help", "h"),
)
MEMORY_OPTIONS = (
    Parameter(name="memory", type="path", option=True, optional=True, metavar="FILE"),
    Parameter(name="model", option=True, optional=True),
    Parameter(name="base_url", option=True, optional=True, metavar="URL"),
)
"""Global options too, in an application that has memory commands or flows."""
_FOR_AGENT = _switch("for_agent")
"""What a scope function may ask for by name, beside the options."""


def required_language(tag: str, languages: Languages) -> str:
    """The language that serves `tag`, for where falling back to the default would be a surprise."""
    found = match_language(tag, languages.of_project) or match_language(tag, languages.available)
    if found is None:
        raise UsageError(Message("docs.no_language", name=quoted(tag), names=languages.available))
    return found


class ApplicationOptions:
    """Reads the options of a top-level call, and opens the scope that they describe."""

    def __init__(self, manifest: Manifest, modules: ProjectModules) -> None:
        self.own = manifest.options
        self.globals: dict[str, Parameter] = {}
        self.offer(GLOBAL_OPTIONS)
        self.functions = Functions(manifest.path or modules.root, modules)
        self._manifest = manifest
        self._converters: dict[str, Function] | None = None
        self._scope: Binding | None = None

    def offer(self, options: Sequence[Parameter]) -> None:
        """Add global options, except where the application has its own of that name."""
        taken = {option.name for option in self.own}
        self.globals = self.globals | {option.name: option for option in options if option.name not in taken}
        # The later of two spellings wins, so an application's `-h` is its own.
        self.signature = SignatureIndex((*self.globals.values(), *self.own))
        self._defaults = MappingProxyType({name: option.default for name, option in self.globals.items()})

    def bind(self) -> list[Problem]:
        if self._converters is None:
            manifest = self._manifest
            if manifest.scope:
                places = {**manifest._places, "handler": place_of(manifest, "scope")}
                function = self.functions.find(manifest.scope, places["handler"])
                asks = function is not None and _FOR_AGENT.name in function_parameters(function)
                form = Form(handler=manifest.scope, signature=(*[_FOR_AGENT] * asks, *self.own), _places=places)
                self._scope = bind_form(form, self.functions, may_omit=True)
            self._converters = bind_helpers(self.own, self.functions)
        return self.functions.problems

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The global options among `given`, converted. One that is wrong is left to the run to refuse."""
        settings = {}
        for name, value in given.items():
            if name in self.globals and value is not None:
                with suppress(InvalidValue):
                    settings[name] = convert(value, self.globals[name], name)[0]
        return settings

    def read(self, caller: Caller, secrets: Secrets) -> Mapping[str, Any]:
        """Every option's value, or `UsageError`."""
        if not (self.own or caller.options):
            return self._defaults
        match = FormMatch(self.signature, Arguments(named=caller.options or {}), caller.user)
        if not match.fits:
            raise UsageError(explain_mismatch([match]))
        return MappingProxyType(ArgumentResolver(caller, self._converters or {}, secrets).arguments(match))

    def scope(self, options: Mapping[str, Any], for_agent: bool = False) -> Scope | None:
        if self._scope is None:
            return None
        return Scope(partial(self._scope.call, None, {_FOR_AGENT.name: for_agent, **options}, ()))
