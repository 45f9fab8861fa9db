"""A signature, indexed for reading calls."""

from cmdloom.model.records import Parameter, is_sequence, long_option, python_name

Options = dict[str, tuple[Parameter, bool]]
"""Each spelling of an option: its parameter, and whether it is the `--no-` spelling."""


class Plan:
    """A `signature` of None is a free form."""

    __slots__ = ("by_name", "is_free", "options", "parameters", "positional", "required", "takes_list")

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
            if parameter.type == "boolean":
                self.options["--no-" + long_option(parameter)[2:]] = (parameter, True)
        for parameter in self.parameters:
            self.options[long_option(parameter)] = (parameter, False)
            if parameter.short:
                self.options[f"-{parameter.short}"] = (parameter, False)


def is_switch(parameter: Parameter) -> bool:
    """Whether an option stands alone, without a value after it."""
    return parameter.counted or (parameter.option and parameter.type == "boolean")
