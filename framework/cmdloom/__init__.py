"""Declare a command once in YAML; get a CLI, help pages and a Python API in three languages."""

__version__ = "0.3.0"
__all__ = ["App", "Attachment", "CommandError", "Context", "Run", "SpecError", "UsageError", "main"]

# Importing the package must stay nearly free, so even `typing` is left out and each name loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cmdloom.app import App
    from cmdloom.runtime.context import Context
    from cmdloom.runtime.errors import CommandError, SpecError, UsageError
    from cmdloom.runtime.run import Run
    from cmdloom.runtime.types.attachments import Attachment
    from cmdloom.start import main
else:
    _HOMES = {
        "App": "app",
        "Attachment": "runtime.types.attachments",
        "CommandError": "runtime.errors",
        "Context": "runtime.context",
        "Run": "runtime.run",
        "SpecError": "runtime.errors",
        "UsageError": "runtime.errors",
        "main": "start",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'cmdloom' has no attribute {name!r}")
        value = getattr(__import__(f"cmdloom.{_HOMES[name]}", fromlist=[name]), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


del TYPE_CHECKING
