"""`cmdloom docs`."""

from pathlib import Path
from typing import NamedTuple

from cmdloom.help import html, skill
from cmdloom.help.publishing import FORMATS, Changes, apply, compare, is_foreign, manual
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_FAILED, CommandError
from cmdloom.runtime.messages import Message
from cmdloom.tools.projects import asked_language, report, translator, valid_project


class _Output(NamedTuple):
    """What a run would write, and where."""

    languages: list[str]
    folders: list[Path]
    file_count: int
    changes: Changes


def docs(ctx: Context, format: str, dir: Path, check: bool, plugins: bool) -> object:
    engine, say, asked = valid_project(ctx, plugins), translator(ctx), asked_language(ctx)
    language = engine.required_language(asked) if asked else None
    output = _skill(engine, language, dir) if format == "skill" else _pages(engine, language, dir, format)
    changes = output.changes
    if changes.foreign:
        raise CommandError(Message("docs.in_the_way", paths=[str(path) for path in changes.foreign[:5]]))
    data = {
        "languages": output.languages,
        "files": output.file_count,
        "stale" if check else "written": [str(path) for path in changes.stale],
        "obsolete" if check else "removed": [str(path) for path in changes.obsolete],
    }
    if check:
        ctx.set_exit_code(EXIT_FAILED if changes.stale or changes.obsolete else 0)
        return report(ctx, data, _check_report(changes, say))
    apply(changes)
    if format == "html" and language and (unlinked := _without_link_to(language, engine, dir)):
        say.warn(Message("docs.unlinked", folders=unlinked, language=language))
    lines = [say("docs.removed", path=str(path)) for path in changes.obsolete]
    folders = list(map(str, output.folders))
    lines.append(say("docs.written", n=output.file_count, changed=len(changes.stale), folders=folders))
    return report(ctx, data, lines)


def _pages(engine: Engine, only: str | None, dir: Path, format: str) -> _Output:
    languages = [only] if only else engine.languages.of_project
    site_languages = _site_languages(engine, languages, dir)
    manuals = {language: manual(engine, language, site_languages) for language in languages}
    files = {dir / each / name: text for each in languages for name, text in FORMATS[format].files(manuals[each])}
    folders = [dir / language for language in languages]
    written_to = folders
    if format == "html":
        first = manuals.get(site_languages[0]) or manual(engine, site_languages[0], site_languages)
        files |= {dir / name: text for name, text in html.top_files(first)}
        # The site works without these, so the author's own take their place.
        replaceable = [dir / html.INDEX, *(folder / html.LLMS_TXT for folder in (dir, *folders))]
        for path in filter(is_foreign, replaceable):
            del files[path]
        written_to = [dir]
    cleaned = folders if only or not dir.is_dir() else sorted(dir.iterdir())
    return _Output(languages, written_to, len(files), compare(engine.name, files, cleaned, FORMATS[format].endings))


def _skill(engine: Engine, only: str | None, dir: Path) -> _Output:
    """In one language and directly in `dir`, which is where an agent looks for skills."""
    language, folder = only or engine.languages.of_project[0], dir / skill.skill_name(engine.name)
    pages = manual(engine, language, [language], for_agents=True)
    if len(pages.pages) == 1:
        raise CommandError(Message("docs.empty_skill"))
    files = {folder / name: text for name, text in skill.files(pages, engine)}
    # With an owner of its own, SKILL.md is not taken for an obsolete Markdown page.
    changes = compare(f"{engine.name} skill", files, [folder / skill.REFERENCES], [".md"])
    return _Output([language], [folder], len(files), changes)


def _without_link_to(language: str, engine: Engine, dir: Path) -> list[str]:
    """The folders that were written before this language was there."""
    indexes = (dir / other / html.INDEX for other in _site_languages(engine, [], dir) if other != language)
    return [str(path.parent) for path in indexes if not html.links_to(path.read_text("utf-8", "replace"), language)]


def _site_languages(engine: Engine, written: list[str], dir: Path) -> list[str]:
    """The languages of the site's switch: with `--lang`, existing ones stay linked and missing ones don't."""
    known = dict.fromkeys([*engine.languages.of_project, *written])
    return [language for language in known if language in written or (dir / language / html.INDEX).is_file()]


def _check_report(changes: Changes, say: Translator) -> list[str]:
    lines = [say("docs.stale", path=str(path)) for path in changes.stale]
    lines += [say("docs.obsolete", path=str(path)) for path in changes.obsolete]
    return [*lines, say("docs.rerun") if lines else say("docs.current")]
