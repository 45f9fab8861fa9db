"""The shell's state between lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from cmdloom.loading import reload_engine
from cmdloom.runtime.calls import Caller, configuration_for
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import CURLY_QUOTES
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.lines import SPACES, Word, scan_line, starts_with_slash
from cmdloom.runtime.matching import best_fit
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Command, Form, Parameter, Text
from cmdloom.runtime.parser import ParsedCall, TreeNode, parse
from cmdloom.terminal.call import agent_for

_OWN_COMMANDS = {"help": "help", "lang": "lang", "reload": "reload", "exit": "exit", "quit": "exit"}


def is_own(parsed: ParsedCall) -> bool:
    """Whether the line calls one of the shell's own commands, which are outside the application's tree."""
    return parsed.node.command is not None and parsed.node.parent is None


def is_blank(line: str) -> bool:
    return line.lstrip(SPACES)[:1] in ("", "#")


def without_slash(word: str) -> str:
    return word[1:] if starts_with_slash(word) else word


def language_name(tag: str) -> str:
    """The language's native name."""
    from cmdloom.runtime.gettext_files import babel_locale

    locale = babel_locale(tag)
    return (locale and locale.get_display_name()) or tag


@dataclass
class Session:
    engine: Engine
    options: dict[str, Any]
    language: str | None
    ended: bool = False
    is_interactive: bool = False
    agent: object = None
    """Shared by all lines, so that memory persists even without a file."""
    reserved: TextIO | None = None
    """The stream for results, if `sys.stdout` is diverted."""

    def caller(self) -> Caller:
        engine = self.engine
        chosen = {"lang": self.language} if self.language and "lang" in engine.tree.globals else {}
        self.agent = self.agent or agent_for(engine, engine.tree.global_values(self.options))
        return Caller(
            languages=engine.languages,
            language=self.language,
            options=self.options | chosen,
            agent=self.agent,
            config=configuration_for(engine, self.options | chosen),
        )

    @property
    def say(self) -> Translator:
        return self.engine.languages.choose(self.language)

    def loss(self) -> Message | None:
        """What to say if leaving now would drop something that was stored for later."""
        if self.agent is None:
            return None
        from cmdloom.memory.agent import UnsavedAgent

        option = self.engine.tree.global_spelling("memory")
        return self.agent.loss(option) if isinstance(self.agent, UnsavedAgent) else None

    def words_of(self, line: str) -> list[Word]:
        """The words after the slash, if there is one, with their places in the whole line."""
        return self._scan(self.straightened(line))

    def straightened(self, line: str) -> str:
        """Curly quotes group a phrase that a person typed, and anything if the line fits no form otherwise."""
        line = _with_straight_quotes(line, only_phrases=True) if self.is_interactive else line
        straight = _with_straight_quotes(line, only_phrases=False)
        if straight != line and best_fit(self.parse([word.text for word in self._scan(line)]).matches()):
            return line
        return straight

    def _scan(self, line: str) -> list[Word]:
        body = line.lstrip(SPACES)
        start = len(line) - len(body) + starts_with_slash(body)
        return list(scan_line(" " * start + line[start:]))

    def parse(self, words: Sequence[str], defaults: bool = True) -> ParsedCall:
        """The application's names win; a second slash always means the shell's own command."""
        root = self.engine.tree.root
        parsed = parse(root, words, is_line=True, defaults=False)
        if parsed.unknown and not parsed.node.name and (own := _OWN_COMMANDS.get(without_slash(parsed.unknown))):
            node = TreeNode(own, command=self.own_commands()[own])
            return parse(TreeNode("", find=lambda _: node), words, is_line=True)
        return parse(root, words, is_line=True) if defaults and words and parsed.node.default else parsed

    def spelling(self, own: str) -> str:
        """How one of the shell's own commands is typed after the slash."""
        return own if is_own(self.parse([own])) else f"/{own}"

    def is_offered(self, name: str) -> bool:
        return not (name == "shell" and self.engine.index.is_builtin(name))

    def own_commands(self) -> dict[str, Command]:
        """The shell's own commands, as records for the menu, the hints and help."""
        say = self.say
        about = Text(plain=say("shell.help.command"))
        topic = Parameter(name="command", type="list", items=Parameter(), optional=True, description=about)
        tag = Parameter(name="language", optional=True, description=Text(plain=say("shell.lang.language")))
        commands = (
            _own("help", say("shell.help.name"), say("shell.help.description"), topic),
            _own("lang", say("shell.lang.name"), say("shell.lang.description"), tag),
            _own("reload", say("shell.reload.name"), say("shell.reload.description")),
            _own("exit", say("shell.exit.name"), say("shell.exit.description")),
        )
        return {command.name: command for command in commands}

    def reload(self) -> None:
        """Reload the project from disk, or raise `SpecError` and keep the old commands."""
        fresh = self.engine = reload_engine(self.engine, self.language)
        self.options = {name: value for name, value in self.options.items() if name in fresh.tree.all_options.by_name}


def _own(name: str, title: str, description: str, *signature: Parameter) -> Command:
    forms = (Form(handler="", signature=signature),)
    return Command(name=name, human_name=Text(plain=title), description=Text(plain=description), forms=forms)


def _with_straight_quotes(line: str, only_phrases: bool) -> str:
    """The line with `"` for each pair of curly quotes around whole words. Its length stays the same."""

    def straight(found: re.Match[str]) -> str:
        inner = found[1]
        return found[0] if inner is None or (only_phrases and len(inner.split()) < 2) else f'"{inner}"'

    pair = rf'(?<![^\s=])[{CURLY_QUOTES}](?!\s)([^"{CURLY_QUOTES}]*)[{CURLY_QUOTES}](?!\S)'
    return re.sub(rf'"(?:\\.|[^"\\])*"?|{pair}', straight, line)
