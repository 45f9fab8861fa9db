"""Private: the start of a process. A help page that was seen before is printed here, with nothing else imported."""

import _signal  # type: ignore[import-not-found]
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from cmdloom.runtime.engine import Engine

_ORIGINAL = "<original>"
"""The name of the stamp of an imported project's original program."""


def main(path: "str | os.PathLike[str]") -> "NoReturn":
    """Run the command line of the project in `path`, and exit. A console script needs nothing else."""
    start(path)


def start(path: "str | os.PathLike[str] | None", adapt: "Callable[[Engine], None] | None" = None) -> "NoReturn":
    """A `path` of None is cmdloom's own project, whose engine `adapt` completes."""
    is_paused = gc.isenabled()
    gc.disable()  # What a start makes lives until exit, so scanning it for garbage only costs time.

    def resume_collecting() -> None:
        nonlocal is_paused
        if is_paused:
            is_paused = False
            gc.freeze()
            gc.enable()

    # Outside a run there is nothing to clean up, so Ctrl-C ends the process at once, without a traceback.
    is_quiet = _replace_ctrl_c(_signal.default_int_handler, _signal.SIG_DFL)
    try:
        outcome = _run(path, resume_collecting, adapt)
    finally:
        resume_collecting()
        if is_quiet:
            _replace_ctrl_c(_signal.SIG_DFL, _signal.default_int_handler)
    sys.exit(outcome() if callable(outcome) else outcome)


def _run(
    path: "str | os.PathLike[str] | None",
    before_user_code: "Callable[[], None]",
    adapt: "Callable[[Engine], None] | None",
) -> "int | Callable[[], int]":
    """The exit code, or else a function that runs the original program of an imported project."""
    from cmdloom.plan import OWN_PROJECT, on_disk

    root = OWN_PROJECT if path is None else on_disk(path)
    # Removed from the environment, so that a program which a `complete` function starts runs as usual.
    shell = os.environ.pop("CMDLOOM_COMPLETE", None)
    page = StoredHelp(root)
    if not shell and page.show():
        return 0
    from cmdloom.loading import load_engine

    def load() -> "Any":
        engine, problems = load_engine(root, owns_process=path is not None)
        if adapt:
            adapt(engine)
        engine.before_user_code = before_user_code
        return engine, problems

    if shell:
        from cmdloom.terminal.completion.answer import answer

        return answer(shell, load)
    from cmdloom.terminal.commandline import run_process

    return run_process(load, page.rendered)


class StoredHelp:
    """The help page for this process's words, language and terminal."""

    def __init__(self, root: str) -> None:
        from cmdloom.environment import has_colour, language_settings, terminal_width
        from cmdloom.plan import cache_file

        words = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
        terminal = terminal_width(sys.stdout), has_colour(sys.stdout)
        self._path = cache_file("page", root, words, language_settings(), terminal)

    def show(self) -> bool:
        """False if there is none, it is stale, or it can't be written as it is."""
        from cmdloom.plan import read_head

        if not (stored := read_head(self._path, only_ours=True)):
            return False
        inputs, stamps, text = stored[0]
        if stamps != _stamps(*inputs):
            return False
        try:
            text.encode(sys.stdout.encoding)
            sys.stdout.write(text)
            sys.stdout.flush()
        except (AttributeError, OSError, TypeError, ValueError):
            return False
        return True

    def rendered(self, engine: "Engine", render: "Callable[[], str]") -> str:
        """The page, which is also stored, unless a source has changed meanwhile or a warning belongs with it."""
        from cmdloom.plan import OWN_PROJECT, as_head, write_cache
        from cmdloom.runtime.catalogs import Translator

        roots = list(dict.fromkeys([*engine.source_stamps, OWN_PROJECT]))
        packages = engine.plugin_packages if engine.manifest.plugins else None
        is_current, original, original_stamp = True, None, ""
        if engine.manifest.wraps:
            from cmdloom.wrapped.changes import judge

            is_current, original, original_stamp = judge(engine.modules.folder)
        inputs = roots, packages, *_preference_inputs(engine), original
        stamps, text = _stamps(*inputs), render()
        is_current &= stamps.get(_ORIGINAL, "") == original_stamp
        is_current &= all(stamps[name] == stamp for name, stamp in engine.source_stamps.items())
        is_current &= packages is None or stamps[""] == engine.installed_stamp
        if is_current and all(stamps.values()) and stamps == _stamps(*inputs) and not Translator.has_warned:
            write_cache(self._path, as_head((inputs, stamps, text)))
        return text


def _preference_inputs(engine: "Engine") -> tuple[list[str], list[str]]:
    """The variables and the files through which the user can choose the page's language."""
    variables: list[str] = []
    if engine.manifest.env_prefix:
        from cmdloom.runtime.preferences import settable

        variables += (str(option.env) for option in settable(engine).values() if option.env)
    if not engine.manifest.config:
        return variables, []
    from cmdloom.config.files import FOLDER_VARIABLES, user_file

    return [*variables, *FOLDER_VARIABLES], [str(user_file(engine.name).path)]


def _stamps(
    roots: list[str], packages: list[str] | None, variables: list[str], files: list[str], original: list[str] | None
) -> dict[str, str]:
    """For each project's specs, each catalog, variable and file, and, under the empty name, the installed plugins."""
    from cmdloom.plan import LOCALES_FOLDER, Sources, catalog_files, file_digest, installed_stamp, status_stamp

    stamps = {} if packages is None else {"": installed_stamp(packages)}
    stamps |= {} if original is None else {_ORIGINAL: status_stamp(original)}
    stamps |= {f"${name}": "=" + os.environ.get(name, "") for name in variables}
    for path in files:  # Reading a pipe would empty it.
        stamps[path] = file_digest(path) if os.path.isfile(path) else "" if os.path.exists(path) else "absent"
    for root in roots:
        stamps[root] = Sources(root).stamp
        for _, _, path in catalog_files(os.path.join(root, LOCALES_FOLDER)):
            stamps[path] = file_digest(path, sys.maxsize)
    return stamps


def _replace_ctrl_c(old: object, new: object) -> bool:
    try:
        return bool(_signal.getsignal(_signal.SIGINT) == old and _signal.signal(_signal.SIGINT, new) == old)
    except ValueError:  # Not the main thread.
        return False
