"""Binding what a group names: its `scope` function, and the `convert` and `complete` functions of its options."""

from collections.abc import Mapping
from typing import Any

from cmdloom.binding.forms import Binding, bind_form, bind_helpers
from cmdloom.binding.functions import Function, Functions
from cmdloom.binding.inspection import function_parameters
from cmdloom.model.errors import SpecError
from cmdloom.model.problems import Problem
from cmdloom.model.records import Form, Manifest, Parameter, place_of, with_parts

_FOR_AGENT = Parameter(name="for_agent")
"""An argument that a scope function may take besides the options."""


class GroupBinding:
    """Imports nothing until `bind` is called."""

    def __init__(self, group: Manifest, functions: Functions) -> None:
        self.group = group
        self.functions = functions
        self.is_needed = bool(group.options or group.scope)
        self._converters: dict[str, Function] | None = None
        self._scope: Binding | None = None

    def bind(self) -> list[Problem]:
        if self._converters is None:
            group = self.group
            if group.scope:
                places = {**group._places, "handler": place_of(group, "scope")}
                function = self.functions.find(group.scope, places["handler"])
                asks = function is not None and _FOR_AGENT.name in function_parameters(function)
                form = Form(handler=group.scope, signature=(*[_FOR_AGENT] * asks, *group.options), _places=places)
                self._scope = bind_form(form, self.functions, may_omit=True)
            self._converters = bind_helpers(group.options, self.functions)
        return self.functions.problems

    @property
    def converters(self) -> Mapping[str, Function]:
        if self._converters is None and any(part.convert for each in self.group.options for part in with_parts(each)):
            self.bind()
        return self._converters or {}

    def call_scope(self, options: Mapping[str, Any], for_agent: bool) -> Any:
        if problems := self.bind():
            raise SpecError(problems)
        assert self._scope is not None
        known = {_FOR_AGENT.name: for_agent, **options}
        return self._scope.call(None, {each.name: known[each.name] for each in self._scope.parameters}, ())
