"""Checkpoints: backups of the files that are changed in the working copy, each with its base."""

from . import backups
from .working_copy import WorkingCopy

KEPT = 20


def shelf_of(copy: WorkingCopy) -> backups.Shelf:
    return backups.Shelf(copy.original, ".desk/checkpoints", "error.no_checkpoint")


def take(copy: WorkingCopy) -> str:
    """Give the name of a checkpoint of the copy as it is: the newest one, if nothing has changed since."""
    shelf, changes = shelf_of(copy), copy.changes()
    base = {name: file.base for name, file in changes.items()}
    contents = {name: file.copy for name, file in changes.items() if file.copy}
    older, _ = backups.survey(shelf)
    if older and older[0].base == base and {name: file[0] for name, file in older[0].files.items()} == contents:
        return older[0].name
    name = backups.store(backups.pack(copy, shelf, "", base=base))
    for checkpoint in older[KEPT - 1 :]:
        shelf.path(checkpoint.name).unlink()
    return name


def restore(copy: WorkingCopy, name: str) -> str:
    """Put the changes of then in place of those of now. Gives the checkpoint that undoes it."""
    shelf = shelf_of(copy)
    checkpoint, writes = backups.describe(shelf, name), backups.plan_restore(copy, shelf, name)
    removed = [copy.path(file) for file in checkpoint.base.keys() - checkpoint.files.keys()]
    undo = take(copy)
    # With its old base, a file that the writer has edited since is a conflict, and not a way to take the edit back.
    copy.rebase(checkpoint.base)
    for path in removed:
        copy.put(path, None)
    for write in writes:
        copy.put(write.path, write.new, write.mode)
    copy.follow(discard=copy.changes().keys() - checkpoint.base.keys())
    return undo
