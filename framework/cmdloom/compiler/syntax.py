"""Explaining a YAML syntax error: its place, its likely cause and a hint."""

import re
from unicodedata import normalize

import yaml

from cmdloom.runtime.characters import ascii_twin
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Place
from cmdloom.runtime.source import UnreadableSpec, lines_of, place_after
from cmdloom.runtime.types import MAX_DEPTH

_NOT_PRINTABLE = "[^\t\n\r\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"


def explain(error: yaml.YAMLError, text: str) -> UnreadableSpec:
    """The place and cause of a syntax error, from either of PyYAML's parsers."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        found = re.search(_NOT_PRINTABLE, text)
        place = place_after(text[: found.start()]) if found else (1, 1)
        character = found[0] if found else ""
        hint = Message("hint.save_as_utf8") if character == "\x1b" else None  # ISO-2022-JP is valid UTF-8.
        return UnreadableSpec(place, Message("syntax.character", character=ascii(character)), hint)
    lines = [*lines_of(text), ""]
    place = place_at(error.problem_mark)
    opened = place_at(error.context_mark) if error.context_mark else place
    line = lines[min(place[0], len(lines)) - 1]
    before, character = line[: place[1] - 1], line[place[1] - 1 : place[1]]
    unexpected = Message("syntax.unexpected", character=quoted(character))
    said = f"{error.context} {error.problem}"
    if "nesting" in said:  # libyaml reads ahead, and may meet its own limit first.
        return UnreadableSpec(place, Message("file.too_deep", limit=MAX_DEPTH))
    if character == "\t" or "tab character" in said:
        return UnreadableSpec((place[0], line.find("\t") + 1 or 1), Message("syntax.tab"), Message("hint.use_spaces"))
    if typo := _obvious_typo(lines, opened if "simple key" in said else place):
        return typo
    if "escape" in said or "hexdecimal" in said:
        return UnreadableSpec(place, Message("syntax.escape"), Message("hint.single_quotes"))
    if "quoted scalar" in said:
        return UnreadableSpec(opened, Message("syntax.open_quote"))
    if "flow" in said:
        if comma := re.search(r"[，、]\s?\w+$", before[-80:]):
            return UnreadableSpec(place, unexpected, lookalike(comma[0]))
        if place[0] == opened[0] and character:
            return UnreadableSpec(place, unexpected, Message("hint.quote"))
        hint = Message("hint.close_bracket", closer="]" if "sequence" in said else "}")
        return UnreadableSpec(opened, Message("syntax.open_bracket"), hint)
    if "simple key" in said:
        hint = Message("hint.list_dash") if _follows_item(lines, opened) else Message("hint.key_colon")
        return UnreadableSpec(opened, Message("syntax.no_colon"), hint)
    if "mapping values" in said:
        return _stray_colon(lines, place)
    if "cannot start any token" in said or "alias" in said or "anchor" in said:
        start = opened if "cannot start" not in said else place
        first = lines[start[0] - 1][start[1] - 1 : start[1]]
        return UnreadableSpec(start, Message("syntax.bad_start", character=quoted(first)), Message("hint.quote"))
    if start_of_value := re.match(r"[ -]*\w+: +([\[{])", before):
        what = Message("syntax.bad_start", character=quoted(start_of_value[1]))
        return UnreadableSpec((place[0], start_of_value.end()), what, Message("hint.quote"))
    if before.strip():
        return UnreadableSpec(place, unexpected, Message("hint.quote"))
    if "block collection" in said and place[1] == opened[1]:
        return UnreadableSpec(place, Message("syntax.no_dash"), Message("hint.dash_or_indent"))
    if "block" in said:
        hint = Message("hint.list_dash") if _follows_item(lines, place) else Message("hint.line_up")
        return UnreadableSpec(place, Message("syntax.indentation"), hint)
    return UnreadableSpec(place, Message("syntax.other"))


def lookalike(key: str) -> Message | None:
    """A hint about a character in `key` that only looks like ASCII, as from an input method."""
    for character in key:
        meant = normalize("NFKC", character) if character.isalnum() else ascii_twin(character)
        if meant != character and len(meant) == 1 and meant.isascii():
            return Message("hint.lookalike", found=f"U+{ord(character):04X}", meant=quoted(meant))
    return None


def lacks_space_after_dash(text: str) -> bool:
    return bool(re.match(r" *-[A-Za-z{]", text))


def _obvious_typo(lines: list[str], place: Place) -> UnreadableSpec | None:
    """An obvious typo at the start of the line where PyYAML stopped, or of the line above."""
    own = min(place[0], len(lines))
    for number in filter(None, (own, _line_above(lines, own))):
        line, start = lines[number - 1], _start(lines, number)
        if line.startswith("```"):
            return UnreadableSpec(start, Message("syntax.fence"), Message("hint.remove_fence"))
        if lacks_space_after_dash(line):
            return UnreadableSpec(start, Message("syntax.no_colon"), Message("hint.dash_space"))
        key = re.match(r"[\s–—−－-]*[A-Za-z0-9_.-]*([:：]\s?)?", line)
        if key and (hint := lookalike(key[0])):
            return UnreadableSpec(start, Message("syntax.no_colon"), hint)
    return None


def place_at(mark: yaml.Mark) -> Place:
    return mark.line + 1, mark.column + 1


def _stray_colon(lines: list[str], place: Place) -> UnreadableSpec:
    """A colon inside a value: one in a sentence, or a key that was read as the rest of the line above."""
    if ": " in lines[place[0] - 1][: place[1] - 1]:
        return UnreadableSpec(place, Message("syntax.colon_in_value"), Message("hint.quote"))
    above = _line_above(lines, place[0])
    if above and not re.search(r":(\s|$)", lines[above - 1]):
        return UnreadableSpec(_start(lines, above), Message("syntax.no_colon"), Message("hint.key_colon"))
    return UnreadableSpec(_start(lines, place[0]), Message("syntax.indentation"), Message("hint.line_up"))


def _follows_item(lines: list[str], place: Place) -> bool:
    """Whether a line without a dash comes straight after a list item."""
    above = _line_above(lines, place[0])
    own = lines[place[0] - 1].lstrip()
    return bool(above) and lines[above - 1].lstrip().startswith("- ") and not own.startswith("-")


def _line_above(lines: list[str], number: int) -> int:
    written = (n for n in range(number - 1, 0, -1) if lines[n - 1].strip()[:1] not in ("", "#"))
    return next(written, 0)


def _start(lines: list[str], number: int) -> Place:
    return number, len(lines[number - 1]) - len(lines[number - 1].lstrip(" ")) + 1
