"""Private: what every start uses to read the plan, match a call, and run its handler.

The modules of a start take these names from here. Importing `typing`, `re` and `signal`, and through them `enum`, would
make a run a quarter slower. Type checkers see the real ones.
"""

__all__ = [
    "TYPE_CHECKING",
    "Any",
    "ClassVar",
    "Literal",
    "NamedTuple",
    "Protocol",
    "TextIO",
    "TypeVar",
    "dataclass_transform",
    "re",
    "signal",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    import signal
    from typing import Any, ClassVar, Literal, NamedTuple, Protocol, TextIO, TypeVar, dataclass_transform
else:
    import _signal as signal  # The same, with integers in place of enum members.
    from collections import namedtuple

    class _LazyRe:
        def __getattr__(self, name):
            import re

            setattr(self, name, found := getattr(re, name))
            return found

    class _NamedTupleType(type):
        def __new__(cls, name, bases, namespace):
            if not bases:
                return super().__new__(cls, name, bases, namespace)
            fields = type(name, (), namespace).__annotations__
            made = namedtuple(name, fields, defaults=[namespace[field] for field in fields if field in namespace])
            for key in namespace.keys() - fields.keys():
                setattr(made, key, namespace[key])
            return made

    class NamedTuple(metaclass=_NamedTupleType):
        pass

    Any = Protocol = TextIO = object
    ClassVar = Literal = list  # Anything that takes a subscript.
    re = _LazyRe()

    def TypeVar(name, bound=None):
        return object

    def dataclass_transform(**settings):
        return lambda cls: cls
