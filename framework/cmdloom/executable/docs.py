"""`cmdloom docs`."""

from pathlib import Path

from cmdloom.executable.invocation import asked_language, report, translator
from cmdloom.executable.projects import valid_project
from cmdloom.help.publishing import Changes, apply, compare
from cmdloom.help.site import FORMATS, manual
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import EXIT_FAILED, CommandError
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine


def docs(ctx: Context, format: str, dir: Path, check: bool, plugins: bool) -> object:
    engine, say, asked = valid_project(ctx, plugins), translator(ctx), asked_language(ctx)
    languages = [engine.required_language(asked)] if asked else engine.languages.of_project
    site_languages = _site_languages(engine, languages, dir)
    files = {
        dir / language / name: text
        for language in languages
        for name, text in FORMATS[format].files(manual(engine, language, site_languages))
    }
    folders = [dir / languages[0]] if asked or not dir.is_dir() else sorted(dir.iterdir())
    changes = compare(engine.name, files, folders, FORMATS[format].endings)
    if changes.foreign:
        raise CommandError(Message("docs.in_the_way", paths=[str(path) for path in changes.foreign[:5]]))
    data = {
        "languages": languages,
        "files": len(files),
        "stale" if check else "written": [str(path) for path in changes.stale],
        "obsolete" if check else "removed": [str(path) for path in changes.obsolete],
    }
    if check:
        ctx.set_exit_code(EXIT_FAILED if changes.stale or changes.obsolete else 0)
        return report(ctx, data, _check_report(changes, say))
    apply(changes)
    lines = [say("docs.removed", path=str(path)) for path in changes.obsolete]
    lines.append(
        say(
            "docs.written",
            n=len(files),
            changed=len(changes.stale),
            folders=[str(dir / language) for language in languages],
        )
    )
    return report(ctx, data, lines)


def _site_languages(engine: Engine, written: list[str], dir: Path) -> list[str]:
    """The languages of the site's switch: with `--lang`, existing ones stay linked and missing ones don't."""
    known = dict.fromkeys([*engine.languages.of_project, *written])
    return [language for language in known if language in written or (dir / language / "index.html").is_file()]


def _check_report(changes: Changes, say: Translator) -> list[str]:
    lines = [say("docs.stale", path=str(path)) for path in changes.stale]
    lines += [say("docs.obsolete", path=str(path)) for path in changes.obsolete]
    return [*lines, say("docs.rerun") if lines else say("docs.current")]
