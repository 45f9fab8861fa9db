"""Binding what a group names: its `scope` function, and the functions of its options."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cmdloom.binding.forms import Binding, bind_form, bind_helpers
from cmdloom.binding.functions import Function, Functions
from cmdloom.binding.inspection import function_parameters
from cmdloom.model.errors import SpecError
from cmdloom.model.problems import Problem
from cmdloom.model.records import INCOMPLETE, Form, Group, Manifest, Parameter, place_of
from cmdloom.parsing.signatures import SignatureIndex


class GroupBinding:
    """A group, or the application as the root one. Imports nothing until `bind` is called."""

    def __init__(self, group: Manifest | Group, functions: Functions, above: Sequence["GroupBinding"] = ()) -> None:
        self.group = group
        self.name = group.name if isinstance(group, Group) else ""
        self.functions = functions
        self.signature = SignatureIndex(group.options)
        self._outer_names = [option.name for outer in above for option in outer.group.options]
        self._helpers: dict[str, Function] | None = None
        self._scope: Binding | None = None

    def bind(self) -> list[Problem]:
        if self._helpers is None:
            group = self.group
            if group.scope and (function := self.functions.find(group.scope, place := place_of(group, "scope"))):
                asked = [
                    name
                    for name in ("for_agent", *["parent"] * bool(self.name))
                    if name in function_parameters(function)
                ]
                names = dict.fromkeys([*asked, *self._outer_names, *(option.name for option in group.options)])
                signature = tuple(Parameter(name=name, _places={"": place}) for name in names)
                places = {key: at for key, at in group._places.items() if key == INCOMPLETE} | {"": place}
                self._scope = bind_form(
                    Form(handler=group.scope, signature=signature, _places=places), self.functions, may_omit=True
                )
            self._helpers = bind_helpers(group.options, self.functions)
        return self.functions.problems

    @property
    def helpers(self) -> Mapping[str, Function]:
        if problems := self.bind():
            raise SpecError(problems)
        return self._helpers or {}

    @property
    def uses_parent(self) -> bool:
        """Whether its scope is made from the one above."""
        self.bind()
        is_option = "parent" in (*self._outer_names, *self.signature.by_name)
        return bool(self._scope and not is_option and any(each.name == "parent" for each in self._scope.parameters))

    @property
    def scope_parameters(self) -> list[str]:
        """The names that its scope function takes."""
        self.bind()
        return [parameter.name for parameter in self._scope.parameters] if self._scope else []

    def call_scope(self, options: Callable[[], Mapping[str, Any]], for_agent: bool, parent: Callable[[], Any]) -> Any:
        """`options` gives the values with any files open. `parent` opens the scope above, if it is asked for."""
        if problems := self.bind():
            raise SpecError(problems)
        assert self._scope is not None
        known = {"for_agent": for_agent, **options()}
        names = (parameter.name for parameter in self._scope.parameters)
        return self._scope.call(None, {name: known[name] if name in known else parent() for name in names}, ())
