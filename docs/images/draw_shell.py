"""Draws shell.svg from what the desk example's command bar shows in a pseudo-terminal.

Run it with the `test` extra installed: python docs/images/draw_shell.py
"""

import os
import sys
from html import escape
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
DESK = REPOSITORY / "examples/desk/src"
COLUMNS, ROWS = 100, 40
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


def photograph():
    """The cells of each row of the screen."""
    sys.path.insert(0, str(REPOSITORY / "tests"))
    from terminals import Screen

    command = [sys.executable, "-c", "import desk; desk.main()", "--book", DESK / "desk/sample_book", "--lang", "en"]
    os.environ.pop("NO_COLOR", None)
    with TemporaryDirectory() as state:
        env = {"PYTHONPATH": str(DESK), "HOME": state, "XDG_STATE_HOME": state}
        with Screen([*command, "shell"], env, ROWS, COLUMNS) as screen:
            screen.wait_for("desk>")
            for keys, ending in STEPS:
                before = screen.text
                screen.type(keys)
                screen.wait_until(
                    lambda shown, before=before, ending=ending: shown != before and shown.endswith(ending)
                )
            rows = range(len(screen.text.splitlines()))
            return [[screen.screen.buffer[y][x] for x in range(COLUMNS)] for y in rows]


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


def picture(rows):
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' font-family="{FONTS}" font-size="15" style="font-variant-ligatures: none">',
        "<title>The command bar of the desk example</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        *(shape for y, row in enumerate(rows) for shape in shapes(row, MARGIN + y * CELL_HEIGHT)),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (HERE / "shell.svg").write_text(picture(photograph()), "utf-8")
