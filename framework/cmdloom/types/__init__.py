"""Private: the types of parameters, one class for each.

Most runs need the modules imported here. The others are imported when their type is first used.
"""

from cmdloom.types import attachments, containers, dates, paths, scalars  # noqa: F401
