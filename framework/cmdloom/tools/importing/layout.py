"""Writing YAML as an author would, and changing a file without losing its comments and layout."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, cast

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, FoldedScalarString, LiteralScalarString

from cmdloom.compiler.nodes import LOADER

_Change = tuple[str, int, int, int, int]
"""An opcode of difflib: its kind, and the spans of the old lines and of the new ones."""
WIDTH = 120
_PLAIN = re.compile(r"(?![-+]$|- )[-+\w(/.~][^\x00-\x1f:#?,\[\]{}]*(?<!\s)")
_PLAIN_IN_BLOCK = re.compile(r"[\w(](?:[^:#]|:(?!\s|$)|(?<!\s)#)*(?<!\s)")
_RESPELLED = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false", "null": "", "~": ""}
"""What ruamel.yaml writes in another way than it was read."""
_LAST_COMMENT = re.compile(r"(?<=\S)( +)(#.*)")


class Document:
    """A YAML file whose `data` can be edited."""

    def __init__(self, source: str) -> None:
        self.source, inside, lines = source, _continued_lines(source), list(enumerate(source.splitlines(keepends=True)))
        bare = "".join(line for number, line in lines if number in inside or not _is_remark(line))
        if "\t" in bare and _events(spaced := bare.replace("\t", " ")) == _events(bare):
            bare = spaced  # ruamel.yaml takes no tab between values.
        self.data = _yaml().load(bare) or CommentedMap()
        keys = "".join(line for number, line in lines if not (number in inside or _is_remark(line)))
        steps = (re.search(rf"(?m)^( *)[^\s#-].*: *(?:#.*)?\n\1{rest}", keys) for rest in (r"( +)[^\s-]", "( *)- "))
        self._indents = [len(step[2]) if step else 2 for step in steps]
        self._before = dump(self.data, *self._indents)

    def text(self) -> str:
        after = dump(self.data, *self._indents)
        if after == self._before or not self.source:
            return self.source or after
        gaps = {comment: gap for gap, comment in _LAST_COMMENT.findall(self.source)}
        known = set(self._before.splitlines())

        def with_gap(found: re.Match[str]) -> str:
            """ruamel.yaml keeps a comment's column, however long its line has become."""
            return f"{gaps.get(found[2], found[1])}{found[2]}"

        lines = (line if line in known else _LAST_COMMENT.sub(with_gap, line) for line in after.split("\n"))
        return _patched(self.source, self._before, "\n".join(lines))


def styled(value: Any, indent: int = 0, is_inline: bool = False) -> Any:
    """Data with a layout: what fits on a line is written in brackets, and long texts as blocks."""
    if isinstance(value, str):
        return _styled_text(value, indent, is_inline)
    if not isinstance(value, Mapping | list):
        return value
    is_inline = is_inline or (indent > 0 and _fits(value, indent))
    if isinstance(value, list):
        made: Any = CommentedSeq(styled(item, indent + 2, is_inline) for item in value)
    else:
        made = CommentedMap((_styled_text(k, 0, True), styled(v, indent + 2, is_inline)) for k, v in value.items())
    if is_inline:
        made.fa.set_flow_style()
    return made


def dump(document: Any, indent: int = 2, dash: int = 2) -> str:
    """Of `styled` or loaded data. `dash` is the indentation of a list."""
    stream, writer = io.StringIO(), _yaml()
    writer.indent(mapping=indent, sequence=dash + 2, offset=dash)
    writer.dump(document, stream)
    return stream.getvalue()


def _yaml() -> YAML:
    made = YAML(pure=True)
    made.preserve_quotes, made.width = True, 1 << 20
    return made


def _fits(value: Any, indent: int) -> bool:
    """Commands and lists of parameters always get lines of their own."""
    parts = list(value.values() if isinstance(value, Mapping) else value)
    if _has_records(value) or (isinstance(value, Mapping) and ("human_name" in value or indent == 2)):
        return False
    text = repr(value)
    is_words = isinstance(value, list) and not any(isinstance(part, Mapping | list) for part in parts)
    return "\\n" not in text and len(text.replace("'", "")) + indent + 14 * is_words + 4 <= WIDTH


def _has_records(value: Any) -> bool:
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    is_record = any(isinstance(part, Mapping) and ("name" in part or "human_name" in part) for part in parts)
    return is_record or any(map(_has_records, parts))


def _styled_text(text: str, indent: int, is_inline: bool) -> str:
    lines = text.split("\n")
    is_tidy = all(line == line.rstrip() and line.isprintable() for line in lines) and text == text.strip()
    if is_tidy and text and not is_inline and indent and (len(lines) > 1 or len(text) + indent + 12 > WIDTH):
        is_prose = "  " not in text and not re.search(r"(?<!\n)\n(?!\n)|\n ", text)
        return _folded(text, WIDTH - indent - 2) if is_prose else LiteralScalarString(text)
    is_plain = text.isprintable() and (_PLAIN.fullmatch(text) or (not is_inline and _PLAIN_IN_BLOCK.fullmatch(text)))
    return text if is_plain and not text.startswith(("---", "...")) else DoubleQuotedScalarString(text)


def _folded(text: str, width: int) -> str:
    """A `>` block. ruamel.yaml breaks its lines at `fold_pos`."""
    folded: Any = FoldedScalarString(text)
    folded.fold_pos, start = [], 0
    for word in re.finditer(r"\S+", text):
        if word.start() and text[word.start() - 1] == "\n":
            start = word.start()
        elif word.end() - start > width and word.start():
            folded.fold_pos.append(word.start() - 1)
            start = word.start()
    return cast(str, folded)


def _continued_lines(text: str) -> set[int]:
    """Those inside a text of several lines, where `#` starts no comment."""
    scalars: list[Any] = [event for event in yaml.parse(text, LOADER) if isinstance(event, yaml.ScalarEvent)]
    lines, inside = text.splitlines(), set[int]()
    for scalar in scalars:
        first, last = scalar.start_mark.line, scalar.end_mark.line - (scalar.end_mark.column == 0)
        while last > first and not lines[last].strip():
            last -= 1
        inside.update(range(first + 1, last + 1))
    return inside


def _patched(text: str, before: str, after: str) -> str:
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


def _differences(old: Sequence[str], new: Sequence[str]) -> Sequence[_Change]:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def _key_by_key(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """Within a changed stretch, pair the lines that have the same key, so that a comment stays above its own."""
    for kind, start, end, first, last in _differences(old, new):
        if kind != "replace":
            yield kind, start, end, first, last
            continue
        keys = [[line.partition(":")[0] for line in lines] for lines in (old[start:end], new[first:last])]
        for _, *inner in _differences(*keys):
            yield from _line_by_line([(kind, start + inner[0], start + inner[1], first + inner[2], first + inner[3])])


def _line_by_line(differences: Sequence[_Change]) -> Iterator[_Change]:
    """So that a change to one line does not cost its neighbours their spacing."""
    for kind, start, end, first, last in differences:
        if kind == "replace" and end - start == last - first:
            yield from ((kind, start + n, start + n + 1, first + n, first + n + 1) for n in range(end - start))
        else:
            yield kind, start, end, first, last


def _events(text: str) -> list[object]:
    values = ((event, getattr(event, "value", "")) for event in yaml.parse(text, LOADER))
    return [(type(e), value if getattr(e, "style", None) else _RESPELLED.get(value, value)) for e, value in values]


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")
