"""Pages as Markdown: CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from cmdloom.help.blocks import (
    Badge,
    Block,
    Code,
    Facts,
    Footer,
    ForModels,
    Heading,
    Inline,
    Line,
    Link,
    Page,
    Paragraph,
    Sample,
    Step,
    Table,
    Usage,
    outline,
)
from cmdloom.runtime.messages import escape_controls

# Braces too, since site generators read `{{ x }}` and `{: .class}` before or after the Markdown.
_MARKUP = re.compile(r"[\\`*\[\]{}#|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)])|(?=[-+=:]))")


def render(page: Page, stems: Mapping[str, str], index_title: str) -> str:
    """`stems` gives the file name, without its ending, of each page that can be linked to."""
    writer = _Writer(stems)
    parts = [f"# {escape(page.title)}"]
    if page.summary:
        parts.append(f"**{writer.line([' '.join(page.summary.split())])}**")
    parts += map(writer.block, page.blocks)
    if page.name:
        parts.append(f"[{escape(index_title)}]({stems['']}.md)")
    return "\n\n".join(parts) + "\n"


def list_item(page: Page, address: str, notes: Line = ()) -> str:
    """A link to a page, with its summary, on one line."""
    about = _Writer({}).line([" ".join(page.summary.split()), *notes])
    title = escape(page.title).replace("\\]", "&#93;")  # The parser of llms.txt knows no backslash.
    return f"- [{title}]({quote(address)}): {about}"


def escape(text: str) -> str:
    marked = _MARKUP.sub(lambda found: "\\" + found[0], escape_controls(text, keep="\n"))
    return marked.translate(_ENTITIES).replace("\n", "<br>")


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_block(lines: Iterable[str]) -> str:
    text = escape_controls("\n".join(lines), keep="\n")
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _code(text: str, in_table: bool) -> str:
    text = escape_controls(text)
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return fence + pad + (text.replace("|", "\\|") if in_table else text) + pad + fence


class _Writer:
    def __init__(self, stems: Mapping[str, str]) -> None:
        self._stems = stems

    def block(self, block: Block) -> str:
        match block:
            case Heading(line):
                return f"## {self.line(line)}"
            case Paragraph(line):
                return _STARTS_A_BLOCK.sub(r"\1\\", self.line(line).strip())
            case Footer(paragraphs):
                return "\n\n".join(["---", *map(self.block, paragraphs)])
            case ForModels():
                return "\n\n".join(map(self.block, block.unfolded()))
            case Usage(_, calls):
                return _code_block(" ".join(call) for call in calls)
            case Facts(rows):
                return "\n".join(f"- **{escape(label)}**: {self.line(line)}" for label, line in rows)
            case Table(headers, rows):
                cells = [[self.line(cell, in_table=True) for cell in row] for row in rows]
                table = [list(map(escape, headers)), ["---"] * len(headers), *cells]
                return "\n".join(f"| {' | '.join(row)} |" for row in table)
            case Sample(call, outcome):
                return _code_block([f"$ {call}", *([] if outcome is None else [outcome])])
            case Step():
                return "\n".join("  " * depth + line for depth, step in outline(block) for line in self._step(step))

    def _step(self, step: Step) -> list[str]:
        return [
            f"- {self.line(step.title)}",
            *(f"  - {escape(label)}: {self.line(line)}" for label, line in step.notes),
        ]

    def line(self, line: Line, in_table: bool = False) -> str:
        return "".join(self._inline(part, in_table) for part in line)

    def _inline(self, part: Inline, in_table: bool) -> str:
        match part:
            case Link(text, target) if target in self._stems:
                return f"[{_code(text, in_table)}]({self._stems[target]}.md)"
            case Code(text) | Link(text):
                return _code(text, in_table)
            case Badge(text):
                return escape(text)
        return escape(part)
