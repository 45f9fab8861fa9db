"""Bringing a project's specs up to date with the original, while keeping what the author changed.

The last import is the base of a three-way merge: only what differs between it and the new import is applied.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from cmdloom.compiler.nodes import LOADER
from cmdloom.plan import SPECS_FOLDER, manifest_name, suite_names
from cmdloom.runtime.source import read_text
from cmdloom.tools.importing.writing import Data, dump, load_keeping_layout, styled, suite_name

_MISSING: Any = object()
_RESPELLED: dict[object, str] = {
    "True": "true",
    "TRUE": "true",
    "False": "false",
    "FALSE": "false",
    "null": "",
    "~": "",
}
"""What ruamel.yaml writes in another way than it was read."""
_LAST_COMMENT = re.compile(r"(?<=\S)( +)(#.*)")


def without_comment_lines(text: str) -> str:
    """Also without empty lines, except inside a text of several lines."""
    scalars = (event for event in yaml.parse(text, LOADER) if isinstance(event, yaml.ScalarEvent))
    lines, inside = text.splitlines(keepends=True), set[int]()
    for start, end in ((event.start_mark, event.end_mark) for event in scalars):
        assert start
        assert end
        last = end.line - (end.column == 0)
        while last > start.line and not lines[last].strip():
            last -= 1
        inside.update(range(start.line, last + 1))
    return "".join(line for number, line in enumerate(lines) if number in inside or not _is_remark(line))


def patched(text: str, before: str, after: str) -> str:
    """`text` with the change from `before` to `after`, which are dumps of its data without comment lines."""
    lines = [each.splitlines(keepends=True) for each in (text.removesuffix("\n") + "\n", before, after)]
    wanted = _events(after)
    for keeps_layout in (True, False):  # Lines that are indented differently can't be mixed.
        with suppress(yaml.YAMLError):
            if _events(result := "".join(_merged(lines[0], lines[1], lines[2], keeps_layout))) == wanted:
                return result
    return after


def _merged(own: Sequence[str], before: Sequence[str], after: Sequence[str], keeps_layout: bool) -> list[str]:
    added: dict[int, Sequence[str]] = {}
    removed: set[int] = set()
    for kind, start, end, first, last in _key_by_key(before, after):
        if kind != "equal":
            # Deeper lines continue the entry above, so they go before any comment on the line that is replaced.
            depth = _depth(before[start]) if start < end else 0
            middle = next((number for number in range(first, last) if _depth(after[number]) <= depth), first)
            middle = middle if start < end else first
            for at, lines in ((start, after[first:middle]), (end, after[middle:last])):
                added |= {at: [*added.get(at, ()), *lines]} if lines else {}
            removed.update(range(start, end))
    result = list(added.get(0, ()))
    for kind, start, end, first, last in _line_by_line(_differences(before, own)):
        span = range(start, end)
        is_untouched = removed.isdisjoint(span) and added.keys().isdisjoint(span[1:])
        if kind != "equal" and is_untouched and keeps_layout:
            result += [*own[first:last], *(added.get(end, ()) if span else ())]
            continue
        result += () if kind == "equal" else filter(_is_remark, own[first:last])
        for number in span:
            result += [*[before[number]] * (number not in removed), *added.get(number + 1, ())]
    return result


def _differences(old: Sequence[str], new: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def _key_by_key(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """Within a changed stretch, pair the lines that have the same key, so that a comment stays above its own."""
    for kind, start, end, first, last in _differences(old, new):
        if kind != "replace":
            yield kind, start, end, first, last
            continue
        keys = [[line.partition(":")[0] for line in lines] for lines in (old[start:end], new[first:last])]
        for _, *inner in _differences(*keys):
            yield from _line_by_line([(kind, start + inner[0], start + inner[1], first + inner[2], first + inner[3])])


def _line_by_line(differences: Sequence[tuple[str, int, int, int, int]]) -> Iterator[tuple[str, int, int, int, int]]:
    """So that a change to one line does not cost its neighbours their spacing."""
    for kind, start, end, first, last in differences:
        if kind == "replace" and end - start == last - first:
            yield from ((kind, start + n, start + n + 1, first + n, first + n + 1) for n in range(end - start))
        else:
            yield kind, start, end, first, last


def _events(text: str) -> list[object]:
    values = ((event, getattr(event, "value", None)) for event in yaml.parse(text, LOADER))
    return [(type(e), value if getattr(e, "style", None) else _RESPELLED.get(value, value)) for e, value in values]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


class Document:
    """A YAML file whose `data` can be edited without losing its comments and layout."""

    def __init__(self, text: str) -> None:
        self._text, bare = text, without_comment_lines(text)
        if "\t" in bare and _events(spaced := bare.replace("\t", " ")) == _events(bare):
            bare = spaced  # ruamel.yaml takes no tab between values.
        self.data = load_keeping_layout(bare)
        steps = (re.search(rf"(?m)^( *)[^\s#-].*: *(?:#.*)?\n\1{rest}", bare) for rest in (r"( +)[^\s-]", "( *)- "))
        self._indents = [len(step[2]) if step else 2 for step in steps]
        self._before = dump(self.data, *self._indents)

    def text(self) -> str:
        after = dump(self.data, *self._indents)
        gaps = {comment: gap for gap, comment in _LAST_COMMENT.findall(self._text)}
        known = set(self._before.splitlines())

        def with_gap(found: re.Match[str]) -> str:
            """ruamel.yaml keeps a comment's column, however long its line has become."""
            return f"{gaps.get(found[2], found[1])}{found[2]}"

        lines = (line if line in known else _LAST_COMMENT.sub(with_gap, line) for line in after.split("\n"))
        return patched(self._text, self._before, "\n".join(lines))


class Specs:
    """A project's YAML files, loaded with their comments. For a new project, none."""

    def __init__(self, root: Path, handlers: str, from_machine: Collection[tuple[str, str]]) -> None:
        """`from_machine` has each command and parameter for which the original reads something."""
        self._root, self._handlers, self._from_machine = root, handlers, from_machine
        self._app = root / (manifest_name(root) or "app.yaml")
        paths = [self._app, *map(root.joinpath, suite_names(root, []))] if root.exists() else []
        self._texts = {path: read_text(path) for path in paths if path.exists()}
        self._documents = {path: load_keeping_layout(without_comment_lines(text)) for path, text in self._texts.items()}
        self._before = {path: dump(document) for path, document in self._documents.items()}

    def apply(self, base: Data, new: Data) -> list[str]:
        """Gives the names of what changed in the files: commands, groups, and `app.yaml`."""
        app = self._documents.setdefault(self._app, styled({}))
        changed = ["app.yaml"] * _merge(app, base.get("app", {}), new["app"], 0)
        for kind in ("groups", "commands"):
            before, after = base.get(kind, {}), new[kind]
            for name in before | after:
                old, current = before.get(name), after.get(name)
                if old != current and self._apply_to(kind, name, old, current):
                    changed.append(name)
        self._restore_used_sets(app, base)
        return changed

    def changed_files(self) -> Iterator[tuple[Path, str]]:
        for path, document in self._documents.items():
            if (text := dump(document)) != self._before.get(path):
                written = self._texts.get(path, "")
                text = patched(written, self._before[path], text) if path in self._before else text
                yield path, _spaced(text, written)

    def _apply_to(self, kind: str, name: str, base: Data | None, new: Data | None) -> bool:
        suites = (document for path, document in self._documents.items() if path != self._app)
        holder = next((suite[kind] for suite in suites if name in (suite.get(kind) or ())), None)
        if holder is None:
            if base is None:  # Otherwise the author has removed it.
                self._holder(kind, name)[name] = styled(new, 4)
            return base is None
        is_moved = kind == "commands" and (base or new or {}).get("wrapped") and not holder[name].get("wrapped")
        if is_moved and base and new:  # It stays as it is, except for a value that should never have been written.
            return _merge(holder[name], self._read_parts(name, base), self._read_parts(name, new), 4)
        if is_moved or (base is None and kind == "commands"):
            return False
        if new is None and kind == "commands":
            del holder[name]
            return True
        holder[name] = holder[name] or styled({})
        return _merge(holder[name], base or {}, new or {}, 4)

    def _read_parts(self, name: str, command: Data) -> Data:
        texts = ("human_name", "description", "footer") if (name, "") in self._from_machine else ()
        signature = [each for each in command.get("signature", ()) if (name, _identity(each)) in self._from_machine]
        return {key: command[key] for key in texts if key in command} | {"signature": signature}

    def _holder(self, kind: str, name: str) -> Any:
        path = self._root / SPECS_FOLDER / suite_name(name, kind == "groups")
        suite = self._documents.setdefault(path, styled({"handlers": self._handlers}))
        if not suite.get(kind):
            suite.pop(kind, None)
            suite.insert(1 if kind == "groups" else len(suite), kind, styled({}))
        return suite[kind]

    def _restore_used_sets(self, app: Any, base: Data) -> None:
        """A moved command may still use a set that the original no longer has."""
        text = "".join(dump(document) for document in self._documents.values())
        for name, members in base.get("app", {}).get("parameter_sets", {}).items():
            if name not in app.get("parameter_sets", ()) and re.search(rf"use: *{name}\b", text):
                app.setdefault("parameter_sets", styled({}))[name] = styled(members, 4)


def _merge(current: Any, base: Mapping[str, Any], new: Mapping[str, Any], indent: int) -> bool:
    """Apply to a mapping what changed from `base` to `new`. Where the author changed the same field, theirs stays."""
    has_changed = False
    for key in {**base, **new}:
        before, after, now = (side.get(key, _MISSING) for side in (base, new, current))
        if before == after:
            continue
        if isinstance(now, list) and all(_are_parameters(side) for side in (before, after, now)):
            has_changed |= _merge_parameters(now, base.get(key, []), new.get(key, []), indent + 4)
        elif (
            isinstance(now, dict)
            and "key" not in now
            and all(s is _MISSING or isinstance(s, dict) for s in (before, after))
        ):
            has_changed |= _merge(now, base.get(key, {}), new.get(key, {}), indent + 2)
        elif now == before:
            has_changed = True
            current[key] = now if after is _MISSING else styled(after, indent + 2, bool(current.fa.flow_style()))
            now = now if after is not _MISSING else None
        else:
            continue
        if after is _MISSING and not now:
            del current[key]
    return has_changed


def _are_parameters(value: Any) -> bool:
    return value is _MISSING or (
        isinstance(value, list) and all(isinstance(each, dict) and _identity(each) for each in value)
    )


def _identity(parameter: Mapping[str, Any]) -> str:
    return f"use {parameter['use']}" if "use" in parameter else str(parameter.get("name", "")).replace("-", "_")


def _merge_parameters(current: Any, base: list[Data], new: list[Data], indent: int) -> bool:
    before, after = ({_identity(parameter): parameter for parameter in side} for side in (base, new))
    has_changed, at = False, 0
    for number in reversed(range(len(current))):
        if (name := _identity(current[number])) in before and name not in after:
            del current[number]
            has_changed = True
    for name, parameter in after.items():
        found = next((number for number, each in enumerate(current) if _identity(each) == name), None)
        if found is not None:
            has_changed |= _merge(current[found], before.get(name, {}), parameter, indent)
            at = found + 1
        elif name not in before:
            current.insert(at, styled(parameter, indent))
            has_changed, at = True, at + 1
    if [name for name in before if name in after] != [name for name in after if name in before]:
        places = [number for number, each in enumerate(current) if _identity(each) in after]
        ordered = sorted((current[number] for number in places), key=lambda each: list(after).index(_identity(each)))
        for number, parameter in zip(places, ordered, strict=True):
            has_changed |= current[number] is not parameter
            current[number] = parameter
    if current and not base:
        current.fa.set_block_style()
    return has_changed


def _spaced(text: str, before: str) -> str:
    """With one empty line before each new command."""
    head, mark, commands = text.partition("\ncommands:\n")
    known = set(before.splitlines())
    commands = re.sub(r"(?<=.\n)  [^\s#].*", lambda line: "\n" * (line[0] not in known) + line[0], commands)
    return head + mark + (commands if "\n\n\n" in before else re.sub(r"\n{3,}(?=  \S|\Z)", "\n\n", commands))
