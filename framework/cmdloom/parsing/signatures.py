"""A signature, indexed for reading calls."""

from cmdloom.model.records import Parameter, long_option, python_name
from cmdloom.types.base import is_flag, is_sequence, type_of

Options = dict[str, tuple[Parameter, bool]]
"""Each spelling of an option: its parameter, and whether it is the `--no-` spelling."""


class SignatureIndex:
    """A `signature` of None is a free form."""

    def __init__(self, signature: tuple[Parameter, ...] | None) -> None:
        self.is_free = signature is None
        self.parameters = signature or ()
        self.positional = [parameter for parameter in self.parameters if not parameter.option]
        self.takes_list = any(map(is_sequence, self.positional))
        self.required = [parameter for parameter in self.parameters if parameter.required]
        self.by_name = {python_name(parameter.name): parameter for parameter in self.parameters}
        self.by_name |= {parameter.name: parameter for parameter in self.parameters}
        self.options: Options = {}
        for parameter in self.parameters:
            if type_of(parameter).is_boolean:
                self.options["--no-" + long_option(parameter)[2:]] = (parameter, True)
        for parameter in self.parameters:
            self.options[long_option(parameter)] = (parameter, False)
            if parameter.short:
                self.options[f"-{parameter.short}"] = (parameter, False)
        self.scalars = {
            p.name: type_of(p).convert
            for p in self.parameters
            if not (p.items or p.stdin or type_of(p).python_type is dict)
        }
        """The converter of each parameter that takes one value as it is given."""
        self.unlimited = {p.name for p in self.parameters if _is_unlimited(p)}
        self.plain_options = {
            spelling: (parameter.name, not negated if is_flag(parameter) or negated else None)
            for spelling, (parameter, negated) in self.options.items()
            if not (is_sequence(parameter) or parameter.counted)
            and (parameter.option or negated or not type_of(parameter).is_boolean)
        }
        """The spellings that just set a parameter: its name, and the value, or None for the next word."""


def _is_unlimited(parameter: Parameter) -> bool:
    """Whether any converted value goes to the handler as it is."""
    limits = (parameter.allowed, parameter.min, parameter.max, parameter.pattern, parameter.items, parameter.fields)
    return all(limit is None for limit in limits) and not parameter.secret and not type_of(parameter).is_path
