"""Private: the types of parameters, one class for each. A module is imported when one of its types is first used."""

from cmdloom.types import scalars  # noqa: F401
