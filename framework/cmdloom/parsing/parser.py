"""The parser shared by runs, completion, the command bar and masking."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message, did_you_mean, quoted, sentence
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import make
from cmdloom.model.records import Command, Parameter
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import UNATTENDED, Sources
from cmdloom.parsing.tokens import (
    END_OF_OPTIONS,
    Token,
    as_values,
    looks_like_option,
    read_option,
    record_option,
    tokenize,
)
from cmdloom.types.options import Option, OptionTable, option_table


class TreeNode:
    """A command or a group in an application's tree. The application itself is the root group."""

    def __init__(
        self,
        name: str,
        parent: "TreeNode | None" = None,
        *,
        command: Command | None = None,
        options: Sequence[Parameter] = (),
        group: Any = None,
        find: "Callable[[str], TreeNode | None]" = lambda name: None,
        main: "TreeNode | None" = None,
        is_verbatim: bool = False,
    ) -> None:
        self.name = name
        self.parent = parent
        self.command = command
        self.groups: tuple[Any, ...] = (*(parent.groups if parent else ()), *([group] if group else ()))
        """The `GroupBinding` of each group from the root down to here that has options or a scope."""
        self.signatures = [SignatureIndex(form.signature) for form in command.forms] if command else []
        self.main = main
        """The command that takes the words unless the first one names a child."""
        self.is_verbatim = is_verbatim
        """Every word after the command's name is a value."""
        self._find = find
        self._children: dict[str, TreeNode] = {}
        inherited = parent.shared if parent else SignatureIndex(())
        self.shared: SignatureIndex = SignatureIndex((*inherited.parameters, *options)) if options else inherited
        """The options of this group and of those above it."""
        self.in_lines: OptionTable = parent.in_lines if parent else {}
        """The shared options that a line accepts: all but the root's."""
        if parent and options:
            self.in_lines = {**self.in_lines, **option_table(options)}

    def child(self, word: str) -> "TreeNode | None":
        if word not in self._children and (node := self._find(f"{self.name}.{word}" if self.name else word)):
            self._children[word] = node
        return self._children.get(word)

    def owns(self, spelling: str) -> bool:
        """Whether one of the command's forms has this spelling, which then hides a group's."""
        return any(spelling in signature.options for signature in self.signatures)


class ParsedCall(NamedTuple):
    node: TreeNode
    """The command, or the group at which the words stopped."""
    words: Sequence[str]
    start: int
    """The index of the first word after the node's name."""
    shared: Sequence[Token]
    """The options of the groups, `--`, and any unknown option, before the command's name or after it."""
    forms: Sequence[Sequence[Token]]
    """The command's own tokens, as each of its forms reads them."""

    @property
    def rest(self) -> Sequence[str]:
        return self.words[self.start :]

    @property
    def unknown(self) -> str | None:
        """The word that named no command."""
        return self.rest[0] if self.rest and self.node.command is None else None

    @property
    def options(self) -> dict[str, Any]:
        """The values given for the groups' options, not yet converted."""
        given: dict[str, Any] = {}
        for token in self.shared:
            if token.option and token.value is not None:
                record_option(given, token.option, token.value)
        return given

    @property
    def awaited(self) -> Option | None:
        """The group's option that the words end with, if it lacks its value."""
        return next((token.option for token in self.shared[-1:] if token.value is None), None)

    @property
    def mistake(self) -> UsageError | None:
        """The first error in the groups' options. Parsing continues, since `--lang` may follow."""
        for token in self.shared:
            if token.is_unknown:
                hint = did_you_mean(token.spelling, self.node.shared.options) if len(token.spelling) > 2 else None
                return UsageError(sentence(Message("call.unknown_option", name=quoted(token.spelling)), hint))
            if token.option and token.value is None:
                return UsageError(sentence(Message("call.needs_value", option=token.spelling)))
        return None

    def matches(self, sources: Sources = UNATTENDED) -> list[FormMatch]:
        pairs = zip(self.node.signatures, self.forms, strict=True)
        return [FormMatch(signature, Arguments(tokens=tokens), sources) for signature, tokens in pairs]


def parse(node: TreeNode, words: Sequence[str], is_line: bool = False) -> ParsedCall:
    """Follow the words from `node` down the tree, and read the rest as the arguments of the command found."""
    if node.main and not (words and node.child(words[0])):
        node = node.main
    at, has_ended = 0, False
    shared: list[Token] = []
    options = node.in_lines if is_line else node.shared.options
    while node.command is None and at < len(words):
        word = words[at]
        if not options or has_ended or not (word in options or looks_like_option(word)):
            if (child := node._children.get(word) or node.child(word)) is None:
                later = () if has_ended else tokenize(words, options, at + 1)
                return ParsedCall(node, words, at, [*shared, *(token for token in later if token.option)], ())
            node, options = child, child.in_lines if is_line else child.shared.options
        elif word == END_OF_OPTIONS:
            has_ended = True
            shared += as_values((), at + 1)
        else:
            at = read_option(words, at, options, shared)
        at += 1
    if has_ended or node.is_verbatim:
        forms = [as_values(words, at) for _ in node.signatures]
    elif options and node.command:
        forms = _read_with_shared(node, words, at, options, shared)
    else:
        forms = []
        for signature in node.signatures:
            forms.append(tokenize(words, signature.options, at))
    return make(ParsedCall, (node, words, at, shared, forms))


def _read_with_shared(
    node: TreeNode, words: Sequence[str], at: int, options: OptionTable, shared: list[Token]
) -> list[list[Token]]:
    """Each form's own tokens. Those of the groups' options are added to `shared`."""
    visible = {spelling: option for spelling, option in options.items() if not node.owns(spelling)}
    forms: list[list[Token]] = []
    others: list[list[Token]] = []
    for signature in node.signatures:
        tokens = tokenize(words, visible | signature.options, at)
        forms.append([token for token in tokens if token.spelling not in visible])
        others.append([token for token in tokens if token.spelling in visible])
    chosen = others[0]
    if any(tokens != chosen for tokens in others):
        # One form takes as a value what another reads as a group's option. The best reading is used for all.
        matches = ParsedCall(node, words, at, (), forms).matches()
        ranks = [
            (not match.fits, len(match.misplaced), -len(other)) for match, other in zip(matches, others, strict=True)
        ]
        chosen = others[ranks.index(min(ranks))]
        for own, other in zip(forms, others, strict=True):
            disputed = (token for token in (*chosen, *other) if token not in chosen or token not in other)
            own += (token._replace(option=None) for token in disputed)
    shared += chosen
    return forms
