"""The one error of the plain functions, which know nothing of languages."""


class DeskError(Exception):
    """A refusal, as a catalog key and its values. A handler words it in the caller's language."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key, values)
        self.key = key
        self.values = values
