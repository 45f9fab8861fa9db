"""The parser shared by runs, completion, the command bar and masking."""

from collections.abc import Callable, Sequence
from itertools import count, takewhile

from cmdloom.runtime import Any, NamedTuple, tokens
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError, error_text
from cmdloom.runtime.matching import UNATTENDED, Arguments, FormMatch, Sources, missing_value
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import CONFIG_OPTIONS, Command, Parameter, holds_secret
from cmdloom.runtime.tokens import END_OF_OPTIONS, Option, OptionTable, SignatureIndex, Token, empties, form_tokens


class TreeNode:
    """A command or a group in an application's tree. The application itself is the root group."""

    suite: Any = None
    """A command's `LoadedSuite`."""
    ignores_options = False
    """It runs without the application's options and configuration files."""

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
        default: str | None = None,
        abbreviations: bool = False,
    ) -> None:
        self.name = name
        self.parent = parent
        self.command = command
        self.groups: tuple[Any, ...] = (*(parent.groups if parent else ()), *([group] if group else ()))
        """The `GroupBinding` of each group from the root down to here that has options or a scope."""
        self.signatures = [SignatureIndex(form.signature) for form in command.forms] if command else []
        self.has_free_form = any(signature.is_free for signature in self.signatures)
        self.main = main
        """The command that takes the words unless the first one names a child."""
        self.is_verbatim = is_verbatim
        """Every word after the command's name is a value."""
        self.default = default
        """The name, within this group, of the command that runs when the words name none."""
        self.abbreviations: bool = parent.abbreviations if parent else abbreviations
        self._find = find
        self._children: dict[str, TreeNode] = {}
        inherited = parent.shared if parent else SignatureIndex(())
        self.shared: SignatureIndex = SignatureIndex((*inherited.parameters, *options)) if options else inherited
        """The options of this group and of those above it."""
        self.in_lines: OptionTable = parent.in_lines if parent else {}
        """The shared options that a line accepts: all but the root's."""
        if parent and options:
            self.in_lines = {**self.in_lines, **tokens.option_table(options)}

    def child(self, word: str) -> "TreeNode | None":
        if word not in self._children and (node := self._find(f"{self.name}.{word}" if self.name else word)):
            self._children[word] = node
        return self._children.get(word)

    def owns(self, spelling: str) -> bool:
        """Whether one of the command's forms has this spelling, which then hides a group's."""
        own = [signature.options[spelling] for signature in self.signatures if spelling in signature.options]
        if not (own and (shared := self.shared.options.get(spelling))):
            return bool(own)
        if self.ignores_options and shared.parameter._is_global and shared.parameter in CONFIG_OPTIONS:
            return False  # The `config` builtin declares these only for callers that lack the global ones.
        return empties(shared, spelling) or not all(empties(option, spelling) for option in own)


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
    defaulted_from: TreeNode | None = None
    """The group, if the command is its default."""

    @property
    def rest(self) -> Sequence[str]:
        return self.words[self.start :]

    @property
    def unknown(self) -> str | None:
        """The word that named no command."""
        return self.rest[0] if self.rest and self.node.command is None else None

    @property
    def options(self) -> dict[str, Any]:
        """The values given for the application's and the global options, not yet converted."""
        root = self.node
        while root.parent:
            root = root.parent
        return self.values_for(root.shared)

    @property
    def open_group(self) -> TreeNode | None:
        """The group whose command could come next: the words name none, and have no argument for its default."""
        if self.node.command is None:
            return self.node
        return None if any(self.forms) else self.defaulted_from

    def values_for(self, signature: SignatureIndex) -> dict[str, Any]:
        """The values given for the options of one group."""
        given: dict[str, Any] = {}
        for _, option, value, _, _ in self.understood:
            if option and value is not None:
                declared = option.owner or option.parameter
                if signature.by_name.get(declared.name) is declared:
                    option.record(given, value)
        return given

    @property
    def awaited(self) -> Option | None:
        """The group's option that the words end with, if it lacks its value."""
        return next((token.option for token in self.shared[-1:] if token.value is None), None)

    @property
    def mistake(self) -> UsageError | None:
        """The first error in the groups' options. Parsing continues, since `--lang` may follow."""
        for token in self.shared:
            if token.is_unknown and token.value is None:
                known = [flag for flag, option in self.node.shared.options.items() if not option.parameter.hidden]
                hint = did_you_mean(token.spelling, known) if len(token.spelling) > 2 else None
                return UsageError(sentence(Message("call.unknown_option", name=quoted(token.spelling)), hint))
            if token.is_unknown or (token.option and token.value is None):
                return UsageError(sentence(missing_value(token)))
        mistyped = self.mistyped_option() if self.unknown else None
        return UsageError(mistyped) if mistyped else None

    def mistyped_option(self, match: FormMatch | None = None) -> Message | None:
        """The error for an option that was read as a value. It comes first, since others may quote a secret."""
        own = match.tokens if match else ()
        if "".join(self.words).isascii() and not any(map(tokens.is_doubtful, (*self.shared, *own))):
            return None
        from cmdloom.runtime.mismatch import disguised_option, swallowed_option

        options = {**self.node.shared.options, **(match.signature.options if match else {})}
        disguised = disguised_option(self.words, own, self.shared, options)
        return disguised or swallowed_option(self.words, (*self.shared, *own), options)

    @property
    def after_secrets(self) -> list[str]:
        """The values, or the unknown command, right after a secret option's value: it may have lacked its quotes."""
        read = [*self.shared, *(token for own in self.forms for token in own)]
        values = {token.word for token in read if not token.spelling} | ({self.start} if self.unknown else set())
        ends = (token.word for token in read if token.option and holds_secret(token.option.parameter))
        return [self.words[at] for end in ends for at in takewhile(values.__contains__, count(end + 1))]

    def masked(self, error: UsageError, say: Translator) -> UsageError:
        """The error, without the words that may be the rest of a secret."""
        if not (words := self.after_secrets):
            return error
        from cmdloom.runtime.masking import Secrets

        secrets = Secrets()
        secrets.add(words)
        reason, newline, usage = error_text(error, say).partition("\n")
        if (masked := secrets.mask(reason)) == reason:
            return error
        hint = Message("sentence.hint", text=Message("hint.quote_secret"))
        return UsageError(say("hint.after_sentence", message=masked, hint=hint) + newline + usage)

    @property
    def understood(self) -> Sequence[Token]:
        """`shared`, without what was read from a word with an unknown letter, such as the `-h` of `-hunter2`."""
        if not self.shared:
            return ()
        readings = [(*self.shared, *own) for own in self.forms or [()]]
        misread = set.intersection(*({token.word for token in each if token.is_unknown} for each in readings))
        return [token for token in self.shared if token.word not in misread]

    def matches(self, sources: Sources = UNATTENDED) -> list[FormMatch]:
        pairs = zip(self.node.signatures, self.forms, strict=True)
        return [FormMatch(signature, Arguments(tokens=own), sources) for signature, own in pairs]


def parse(node: TreeNode, words: Sequence[str], is_line: bool = False, defaults: bool = True) -> ParsedCall:
    """Follow the words from `node` down the tree, and read the rest as the arguments of the command found."""
    if node.main and not (words and node.child(words[0])):
        node = node.main
    at = start = known = 0  # `start` and `known` are `at` and `len(shared)` just after the node's name.
    has_ended, group = False, None
    shared: list[Token] = []
    options = node.in_lines if is_line else node.shared.options
    while node.command is None:
        word, child = words[at] if at < len(words) else None, None
        if word is None or (defaults and node.default and word == END_OF_OPTIONS):
            pass
        elif not options or has_ended or not tokens.is_option(word, options):
            child = node._children.get(word) or node.child(word)
        elif word == END_OF_OPTIONS:
            has_ended, at = True, at + 1
            shared += tokens.as_values((), at)
            continue
        else:
            at = tokens.read_option(words, at, options, shared, node.abbreviations) + 1
            if not (defaults and node.default and shared[-1].is_unknown):
                continue
        if child:
            at = start = at + 1
            known = len(shared)
        elif defaults and node.default and (child := node.child(node.default)):
            group, at = node, start
            del shared[known:]
        else:
            later = () if has_ended else tokens.tokenize(words, options, at + 1, node.abbreviations)
            return ParsedCall(node, words, at, [*shared, *(token for token in later if token.option)], ())
        node, options = child, child.in_lines if is_line else child.shared.options
    if has_ended or node.is_verbatim:
        forms = [tokens.as_values(words, at) for _ in node.signatures]
    elif options:
        forms = _read_with_shared(node, words, at, options, shared)
    else:
        forms = []
        for signature in node.signatures:  # A comprehension would slow every call.
            forms.append(form_tokens(words, signature, signature.options, at, node.abbreviations))
    return ParsedCall(node, words, at, shared, forms, group)


def _read_with_shared(
    node: TreeNode, words: Sequence[str], at: int, options: OptionTable, shared: list[Token]
) -> list[list[Token]]:
    """Each form's own tokens. Those of the groups' options are added to `shared`."""
    visible = {spelling: option for spelling, option in options.items() if not node.owns(spelling)}
    forms: list[list[Token]] = []
    others: list[list[Token]] = []
    for signature in node.signatures:
        reading = form_tokens(words, signature, signature.options | visible, at, node.abbreviations)
        forms.append([token for token in reading if token.spelling not in visible])
        others.append([token for token in reading if token.spelling in visible])
    chosen = others[0]
    if any(other != chosen for other in others):
        # One form takes as a value what another reads as a group's option. The best reading is used for all.
        matches = ParsedCall(node, words, at, (), forms).matches()
        ranks = [(not each.fits, len(each.misplaced), -len(other)) for each, other in zip(matches, others, strict=True)]
        chosen = others[ranks.index(min(ranks))]
        for own, other in zip(forms, others, strict=True):
            disputed = (token for token in (*chosen, *other) if token not in chosen or token not in other)
            own += (token._replace(option=None) for token in disputed)
    shared += chosen
    return forms
