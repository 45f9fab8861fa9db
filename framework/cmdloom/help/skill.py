"""An Agent Skills folder (agentskills.io/specification), which teaches a coding agent the command line."""

import json
import re
import unicodedata
from collections.abc import Iterator

from cmdloom.help import markdown
from cmdloom.help.blocks import Block, Code, ForModels, Heading, Page, Paragraph, Usage
from cmdloom.help.manual import Manual
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import DESTRUCTIVE

REFERENCES = "references"
_LONGEST_NAME, _LONGEST_DESCRIPTION = 64, 1024
# An agent reads all of SKILL.md, for which the specification advises under 500 lines and 5,000 tokens.
_LONGEST_LIST_BYTES = 8000


def skill_name(program: str) -> str:
    """The name of the skill and of its folder: lowercase letters and digits, with single hyphens between them."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", program).lower())
    return "-".join(words)[:_LONGEST_NAME].rstrip("-") or "commands"


def files(manual: Manual, engine: Engine) -> Iterator[tuple[str, str]]:
    """The name and text of each file in the skill's folder."""
    yield "SKILL.md", "\n".join([_front_matter(manual), _instructions(manual, engine), _commands(manual, engine)])
    for page in manual.pages:
        # Those texts describe tool calls, whose argument names and workspace differ from the command line's.
        shown = page._replace(blocks=[block for block in page.blocks if not isinstance(block, ForModels)])
        yield _reference(manual, page), markdown.render(shown, manual)


def _reference(manual: Manual, page: Page) -> str:
    return f"{REFERENCES}/{manual.stems[page.name]}.md"


def _front_matter(manual: Manual) -> str:
    """The description is all that an agent sees when it decides whether to read the skill."""
    index, *commands = manual.pages
    tasks = list(dict.fromkeys(page.summary for page in commands))
    about = _shortened(manual.description, _LONGEST_DESCRIPTION // 2)
    text = f"{about} {manual.say('skill.description', program=index.title, tasks=tasks)}"
    description = _shortened(escape_controls(" ".join(text.split())), _LONGEST_DESCRIPTION)
    return f"---\nname: {_yaml_string(skill_name(index.title))}\ndescription: {_yaml_string(description)}\n---\n"


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _yaml_string(text: str) -> str:
    """Some readers end the front matter at the next `---`, even within a line."""
    return json.dumps(text, ensure_ascii=False).replace("---", r"--\x2d")


def _instructions(manual: Manual, engine: Engine) -> str:
    (index, *commands), say = manual.pages, manual.say
    blocks: list[Block] = [
        *([Paragraph([_shortened(manual.description, _LONGEST_DESCRIPTION)])] if manual.description else []),
        *(block for block in index.blocks if isinstance(block, Usage)),
        Heading([say("skill.rules")]),
        Paragraph([say("skill.read_first")]),
        Paragraph([say("skill.destructive", label=say(f"severity.{DESTRUCTIVE}"))]),
    ]
    # A wrapped program reads its own command line, and does not know the framework's options.
    if not any(engine.index[page.name].wrapped for page in commands):
        for name, value, advice in (("output", " json", say("skill.output")), ("yes", "", say("skill.yes"))):
            if option := engine.tree.global_spelling(name):
                blocks.append(Paragraph([Code(option + value), say("labelled", label="", text=advice)]))
    return markdown.render(Page("", index.title, "", blocks), manual)


def _commands(manual: Manual, engine: Engine) -> str:
    """A link to the index, and one to each command unless that would make the file long."""
    (index, *commands), say = manual.pages, manual.say
    mark = say("help.aside", text=say(f"severity.{DESTRUCTIVE}"))
    items = [
        markdown.list_item(page, _reference(manual, page), mark * (engine.index[page.name].severity == DESTRUCTIVE))
        for page in commands
    ]
    if len("".join(items).encode(errors="replace")) > _LONGEST_LIST_BYTES:
        items = []
    overview = markdown.list_item(index, _reference(manual, index), say("skill.index"))
    return "\n".join([f"## {markdown.escape(say('help.commands'))}", "", overview, *items, ""])
