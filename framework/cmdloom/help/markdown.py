"""Pages as Markdown: CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from cmdloom.help import blocks
from cmdloom.help.blocks import Block, Code, Inline, Line, Link, Page, plain_text
from cmdloom.help.manual import Manual
from cmdloom.runtime.messages import escape_controls

# Braces too, since site generators read `{{ x }}` and `{: .class}` before or after the Markdown.
_MARKUP = re.compile(r"[\\`*\[\]{}#|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)])|(?=[-+=:]))")


def files(manual: Manual) -> Iterator[tuple[str, str]]:
    return ((f"{manual.stems[page.name]}.md", render(page, manual)) for page in manual.pages)


def render(page: Page, manual: Manual) -> str:
    parts = [f"# {escape(page.title)}"]
    if page.summary:
        parts.append(f"**{escape(' '.join(page.summary.split()))}**")
    parts += (_block(block, manual.stems) for block in page.blocks)
    if page.name:
        parts.append(f"[{escape(manual.say('help.all_commands'))}]({manual.stems['']}.md)")
    return "\n\n".join(parts) + "\n"


def list_item(page: Page, address: str, note: str = "") -> str:
    """A link to a page, with its summary, on one line."""
    title = escape(page.title).replace("\\]", "&#93;")  # The parser of llms.txt knows no backslash.
    return f"- [{title}]({quote(address)}): {escape(' '.join(page.summary.split()))}{escape(note)}"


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


def _block(block: Block, stems: Mapping[str, str]) -> str:
    match block:
        case blocks.Heading(line):
            return f"## {_line(line, stems)}"
        case blocks.Paragraph(line):
            return _STARTS_A_BLOCK.sub(r"\1\\", _line(line, stems).strip())
        case blocks.Footer(paragraphs):
            return "\n\n".join(["---", *(_block(paragraph, stems) for paragraph in paragraphs)])
        case blocks.ForModels():
            return "\n\n".join(_block(part, stems) for part in block.unfolded())
        case blocks.Usage(_, calls):
            return _code_block(" ".join(call) for call in calls)
        case blocks.Facts(rows):
            return "\n".join(f"- **{escape(label)}**: {_line(line, stems)}" for label, line in rows)
        case blocks.Table(headers, rows):
            cells = [[_line(cell, stems, in_table=True) for cell in row] for row in rows]
            table = [list(map(escape, headers)), ["---"] * len(headers), *cells]
            return "\n".join(f"| {' | '.join(row)} |" for row in table)
        case blocks.Sample(call, outcome):
            return _code_block([f"$ {call}", *([] if outcome is None else [outcome])])
        case blocks.Step(_, title, notes, inner):
            items = [f"- {_line(title, stems)}", *(f"- {escape(label)}: {_line(keys, stems)}" for label, keys in notes)]
            return "\n".join([*items, *(_block(step, stems) for step in inner)]).replace("\n", "\n  ")


def _line(line: Line, stems: Mapping[str, str], in_table: bool = False) -> str:
    def inline(part: Inline) -> str:
        match part:
            case Link(text, target) if target in stems:
                return f"[{_code(text, in_table)}]({stems[target]}.md)"
            case Code(text) | Link(text):
                return _code(text, in_table)
        return escape(plain_text([part]))

    return "".join(map(inline, line))
