"""Finding the functions that a spec names."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from cmdloom.binding.modules import ProjectModules, plain_name
from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import describe_exception
from cmdloom.model.problems import HintBudget, Problem, problem_at, shown_path
from cmdloom.model.records import Place, python_name

Function = Callable[..., Any]
_FAILED = object()


class Functions:
    """The functions that one spec file can name. A failure that many names share is reported once."""

    def __init__(self, path: str, modules: ProjectModules, handlers: object = None, place: Place = (1, 1)) -> None:
        """`handlers` is the suite's `handlers` field, or an object that replaces it."""
        self.problems: list[Problem] = []
        self._hints = HintBudget()
        self._path = path
        self._modules = modules
        self._handlers = handlers
        self._place = place
        self._loaded: dict[str | None, Any] = {}
        self._found: dict[str, Function | None] = {}

    def error(self, place: Place, what: Message, hint: Message | None = None) -> None:
        self.problems.append(problem_at(self._path, place, what, hint))

    def find(self, reference: str, place: Place) -> Function | None:
        """The function for `name` or `module:name`; None once a problem has been recorded."""
        if reference and reference not in self._found:
            self._found[reference] = self._find(reference, place)
        return self._found.get(reference)

    def _find(self, reference: str, place: Place) -> Function | None:
        module, _, name = reference.rpartition(":")
        holder = self._module(module, place) if module else self._holder(reference, place)
        function = self._member(holder, name, module or self._label(), place)
        if function is _FAILED:
            return None
        if not callable(function):
            self.error(place, Message("bind.not_callable", name=quoted(reference)))
            return None
        return function  # type: ignore[no-any-return]

    def _label(self) -> str:
        return self._handlers if isinstance(self._handlers, str) else "handlers"

    def _holder(self, wanted: str, place: Place) -> Any:
        if None not in self._loaded:
            self._loaded[None] = self._make_holder(wanted, place)
        return self._loaded[None]

    def _make_holder(self, wanted: str, place: Place) -> Any:
        holder = self._handlers
        if holder is None:
            self.error(place, Message("bind.no_handlers", name=quoted(wanted)), Message("hint.handlers"))
            return _FAILED
        if isinstance(holder, str):
            module, _, name = holder.partition(":")
            holder = self._module(module, self._place) if module else _FAILED
            holder = self._member(holder, name, module, self._place) if name else holder
        if not isinstance(holder, type):
            return holder
        try:
            return holder()
        except (Exception, SystemExit) as error:
            self.error(self._place, Message("bind.class_failed", name=quoted(holder.__name__), reason=_cause(error)))
            return _FAILED

    def _module(self, name: str, place: Place) -> Any:
        if name not in self._loaded:
            self._loaded[name] = _FAILED
            try:
                self._loaded[name] = self._modules.load(name)
            except (Exception, SystemExit) as error:
                self._import_failed(name, place, error)
        return self._loaded[name]

    def _import_failed(self, name: str, place: Place, error: BaseException) -> None:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{plain_name(error.name or '')}."):
            near = did_you_mean(name.removesuffix(".py"), [file.stem for file in self._modules.root.glob("*.py")])
            self.error(place, Message("bind.no_module", name=quoted(name)), near or Message("hint.module_places"))
        else:
            self.error(place, Message("bind.import_failed", name=quoted(name), reason=_cause(error)))

    def _member(self, holder: Any, dotted: str, label: str, place: Place) -> Any:
        for name in dotted.split("."):
            if holder is _FAILED:
                break
            try:
                found = _look_up(holder, name)
            except Exception as error:
                what = Message("bind.lookup_failed", name=quoted(dotted), module=quoted(label), reason=_cause(error))
                self.error(place, what)
                return _FAILED
            if found is _FAILED:
                what = Message("bind.no_function", name=quoted(python_name(dotted)), module=quoted(label))
                self.error(place, what, self._meant(holder, name, dotted))
            holder = found
        return holder

    def _meant(self, holder: Any, name: str, dotted: str) -> Message | None:
        module, _, function = dotted.rpartition(".")
        if module and os.path.isfile(self._modules.root / f"{module.replace('.', '/')}.py"):
            return Message("hint.did_you_mean", name=quoted(f"{module}:{function}"))
        if self._hints.are_spent:
            return None
        known = map(str, holder) if isinstance(holder, Mapping) else dir(holder)
        return self._hints.did_you_mean(name, [other for other in known if other[:1] != "_"])


def _look_up(holder: Any, name: str) -> Any:
    """A keyword such as `import` is also looked up as `import_`."""
    for spelling in (name, python_name(name)):
        found = holder.get(spelling, _FAILED) if isinstance(holder, Mapping) else getattr(holder, spelling, _FAILED)
        if found is not _FAILED:
            break
    return found


def _cause(error: BaseException) -> str:
    """The exception, and the line of the author's code that raised it."""
    from pathlib import Path
    from traceback import extract_tb

    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({shown_path(Path(error.filename))}:{error.lineno})"
    framework = str(Path(__file__).parent.parent)
    frames = extract_tb(error.__traceback__)
    own = [
        frame for frame in frames if not frame.filename.startswith((framework, "<")) and frame.name != "import_module"
    ]
    where = f" ({shown_path(Path(own[-1].filename))}:{own[-1].lineno})" if own else ""
    return plain_name(describe_exception(error)) + where
