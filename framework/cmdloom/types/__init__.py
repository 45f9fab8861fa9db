"""Private: the types of parameters, one class for each.

These modules are needed by most runs. Any other one in this folder is imported when its type is first asked for.
"""

from cmdloom.types import attachments, containers, dates, paths, scalars  # noqa: F401
