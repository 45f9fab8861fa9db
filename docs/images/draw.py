"""Draws the pictures in this folder from what the desk example shows in a pseudo-terminal.

Run it with the `test` extra installed: python docs/images/draw.py
"""

import os
import sys
from contextlib import contextmanager
from html import escape
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from pyte.screens import Char

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
DESK = REPOSITORY / "examples/desk/src"
COLUMNS, ROWS = 100, 40
HELP_COLUMNS, HELP_ROWS = 60, 21
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 20, 16
BACKGROUND, FOREGROUND = "#1c2128", "#d6dde5"
COLOURS = {"red": "#ff7b72", "green": "#7ee787", "cyan": "#76d7ea"}
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
STEPS = [
    ("/count-words\r", "desk>"),
    ("/roll twenty\r", "desk>"),
    ("/", "Esc: close"),
]
"""The keys, and what the screen ends in once they have had their effect."""


@contextmanager
def desk(words, columns):
    sys.path.insert(0, str(REPOSITORY / "tests"))
    from terminals import Screen

    os.environ.pop("NO_COLOR", None)
    with TemporaryDirectory() as state:
        env = {"PYTHONPATH": str(DESK), "HOME": state, "XDG_STATE_HOME": state}
        with Screen([sys.executable, "-c", "import desk; desk.main()", *words], env, ROWS, columns) as screen:
            yield screen


def cells(screen, rows):
    return [[screen.screen.buffer[y][x] for x in range(screen.screen.columns)] for y in range(rows)]


def command_bar():
    with desk(["--book", DESK / "desk/sample_book", "--lang", "en", "shell"], COLUMNS) as screen:
        screen.wait_for("desk>")
        for keys, ending in STEPS:
            before = screen.text
            screen.type(keys)
            screen.wait_until(lambda shown, before=before, ending=ending: shown != before and shown.endswith(ending))
        return cells(screen, len(screen.text.splitlines()))


def help_page(language):
    with desk(["--lang", language, "count-words", "--help"], HELP_COLUMNS) as screen:
        screen.wait_for("--help-all")
        return cells(screen, HELP_ROWS)


def shapes(row, top):
    left = MARGIN
    for (colour, bold, reverse), group in groupby(row, lambda cell: (cell.fg, cell.bold, cell.reverse)):
        cells, fill = list(group), COLOURS.get(colour, FOREGROUND)
        if reverse:
            yield f'<rect x="{left}" y="{top}" width="{len(cells) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{fill}"/>'
        # Each character is placed by itself, so that the columns hold in any font.
        placed = [(left + x * CELL_WIDTH, cell.data) for x, cell in enumerate(cells) if cell.data.strip()]
        if placed:
            places, text = " ".join(str(x) for x, _ in placed), escape("".join(char for _, char in placed))
            look = f'fill="{BACKGROUND if reverse else fill}"' + ' font-weight="bold"' * bold
            yield f'<text x="{places}" y="{top + CELL_HEIGHT - 5}" {look}>{text}</text>'
        left += len(cells) * CELL_WIDTH


def picture(title, rows):
    width, height = len(rows[0]) * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="{FONTS}" font-size="15" style="font-variant-ligatures: none">',
        f"<title>{title}</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        *(shape for y, row in enumerate(rows) for shape in shapes(row, MARGIN + y * CELL_HEIGHT)),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (HERE / "shell.svg").write_text(picture("The command bar of the desk example", command_bar()), "utf-8")
    gap = [Char(" ")] * 4
    pages = [[*english, *gap, *japanese] for english, japanese in zip(help_page("en"), help_page("ja"), strict=True)]
    (HERE / "help.svg").write_text(picture("A command's help in English and in Japanese", pages), "utf-8")
