"""Explaining why a call fits none of the forms."""

import re
from collections.abc import Iterator, Sequence

from cmdloom.runtime.characters import as_ascii, ascii_twin
from cmdloom.runtime.matching import FormMatch, variables_hint
from cmdloom.runtime.messages import Message, did_you_mean, hinted, nearest, quoted, sentence
from cmdloom.runtime.model import holds_secret
from cmdloom.runtime.tokens import END_OF_OPTIONS, NO_WORD, OptionTable, SignatureIndex, Token, is_doubtful, long_option
from cmdloom.runtime.types import MASK, InvalidValue, echo, has_named_fields


def explain_mismatch(matches: Sequence[FormMatch], other_options: Sequence[str] = ()) -> Message:
    """The error for the closest form. Hints may also suggest `other_options`."""
    match = closest(matches)
    signatures = [match.signature for match in matches]
    has_secret = any(holds_secret(parameter) for signature in signatures for parameter in signature.parameters)
    if match.misplaced and _may_be_secret(match, matches, other_options):
        return sentence(Message("call.unknown_option", name=MASK), Message("hint.value_after_dashes"))
    if match.misplaced:
        return _misplaced(*match.misplaced[0], signatures, other_options)
    if match.errors:
        invalid = match.errors[0]
        lacking = [p for p in match.signature.required if holds_secret(p) and not match.is_given(p.name)]
        is_unset = any(p in match.missing or match.needs_prompt for p in lacking)
        may_be_misplaced = len(signatures) > 1 or match.is_doubtful or (match.is_typed and is_unset)
        if has_secret and may_be_misplaced and "value" in invalid.reason.values:
            invalid = InvalidValue(Message(invalid.reason.key, **{**invalid.reason.values, "value": MASK}))
        name = invalid.reason.values.get("name")
        is_no_object = isinstance(value := match.given.get(str(name)), str) and not value.startswith(("{", "@"))
        return hinted(match.explain(invalid), _object_hint(match, [str(name)]) if is_no_object else None)
    if match.surplus:
        shown = [MASK if has_secret else echo(value) for value in match.surplus[:3]]
        too_many = Message("call.too_many", n=len(match.surplus), values=shown + ["..."] * (len(match.surplus) > 3))
        given = (p for p in match.signature.parameters if p.name in match.given)
        lists = (long_option(p) for p in given if p.option and p.items and not p.greedy)
        hints = (Message("sentence.hint", text=Message("hint.repeat_option", option=option)) for option in lists)
        return hinted(too_many, next(hints, None))
    return _missing_sentence(match)


def closest(matches: Sequence[FormMatch]) -> FormMatch:
    """The form that the caller most likely meant, when none fits."""

    def distance(match: FormMatch) -> tuple[int, int, bool, int]:
        shape = len(match.surplus) + len(match.missing)
        return len(match.misplaced), shape, bool(match.surplus), len(match.errors)

    return min(matches, key=distance)


def swallowed_option(words: Sequence[str], tokens: Sequence[Token], options: OptionTable) -> Message | None:
    for token in filter(is_doubtful, tokens):
        assert token.option is not None
        name = words[token.word].partition("=")[0]
        if token.offset and name != token.spelling and f"-{name}" in options:
            return Message("call.one_dash", word=name, option=f"-{name}", short=token.spelling)
        if not token.offset and name.replace("_", "-") in options:
            own = long_option(token.option.parameter)
            attached = f"{own}={name}" if own.startswith("--") else own + name
            return Message("call.option_as_value", option=token.spelling, word=name, attached=attached)
    return None


def disguised_option(
    words: Sequence[str], tokens: Sequence[Token], shared: Sequence[Token], options: OptionTable
) -> Message | None:
    """A known option with look-alike characters in it or before it. After `--`, every word is data."""
    end = next((token.word for token in tokens if token.spelling == END_OF_OPTIONS), len(words))
    for token in (*tokens, *shared):
        if token.word <= end and not words[token.word].isascii():
            for odd, option in _disguised(words[token.word], token.option is not None and token.offset > 0, options):
                hint = Message("hint.lookalike", found=f"U+{ord(odd):04X}", meant=quoted(ascii_twin(odd)))
                return sentence(Message("call.disguised_option", option=option), hint)
    return None


def _disguised(word: str, starts_with_option: bool, options: OptionTable) -> Iterator[tuple[str, str]]:
    """Each option that a part of the word spells, with the first character that hides it."""
    blanks = "".join(char for char in set(word) if char != " " and ascii_twin(char) == " ")
    for part in re.finditer(f"[^{blanks}]+" if blanks else "(?s).+", word):
        name = part[0][: len(as_ascii(part[0]).partition("=")[0]) + 1]
        is_read = starts_with_option and not part.start() and len(part[0]) > 2
        if not is_read and (option := _spelled(as_ascii(name).removesuffix("="), options)):
            around = word[part.start() - 1 : part.start()] + name + word[part.end() : part.end() + 1]
            yield from ((char, option) for char in around if ascii_twin(char) != char)


def _spelled(text: str, options: OptionTable) -> str | None:
    """One long dash often replaces two hyphens, so their number does not count."""
    name = text.lstrip("-")
    if not name or name == text:
        return None
    for spelling in (f"--{name}", f"--{name.replace('_', '-')}", f"-{name}"):
        if spelling in options:
            return spelling
    is_cluster = all(f"-{char}" in options and options[f"-{char}"].arity == NO_WORD for char in name)
    return f"-{name}" if is_cluster else None


def _may_be_secret(match: FormMatch, matches: Sequence[FormMatch], other_options: Sequence[str]) -> bool:
    """Whether an unknown option could be a positional secret that starts with a dash."""
    kind, spelling = match.misplaced[0]
    # A secret list that has its first word could take another, but hardly one that is spelled like an option.
    may_go_on = not re.fullmatch("-[A-Za-z]|-(-[a-z]{1,15})+", spelling)
    lacking = (p for m in matches for p in m.signature.positional if p.name not in m.given or (p.items and may_go_on))
    if kind != "option" or not any(map(holds_secret, lacking)):
        return False
    known = [*_spellings([other.signature for other in matches], as_option=True), *other_options]
    return spelling not in known and not (len(spelling) > 2 and nearest(spelling, known))


def _missing_sentence(match: FormMatch) -> Message:
    missing = match.missing
    lacking = Message("call.missing", n=len(missing), names=list(map(match.name_of, missing)))
    hint = match.sources.secret_hint if any(map(holds_secret, missing)) else None
    hint = hint or _object_hint(match, [parameter.name for parameter in missing])
    return hinted(lacking, hint or variables_hint(missing))


def _object_hint(match: FormMatch, names: Sequence[str]) -> Message | None:
    """For a person, the other ways to give the first of these that is an object."""
    for parameter in match.signature.parameters if match.sources.user else ():
        if parameter.name in names and has_named_fields(parameter):
            fields = (s for s, option in match.signature.options.items() if option.owner is parameter)
            if option := next(fields, None):
                return Message("sentence.hint", text=Message("hint.object_forms", option=option))
    return None


def _misplaced(kind: str, spelling: str, signatures: Sequence[SignatureIndex], other_options: Sequence[str]) -> Message:
    if kind == "twice":
        return Message("call.given_twice", name=spelling)
    known = _spellings(signatures, as_option=kind == "option")
    option, equals, _ = spelling.partition("=")
    if kind == "option" and equals and option.startswith("--"):
        return sentence(Message("call.takes_no_value", option=option))
    if spelling in known or any(spelling in signature.options for signature in signatures if kind == "option"):
        return Message("call.not_together", name=quoted(spelling))
    if kind == "name":
        return sentence(Message("call.unknown_argument", name=quoted(spelling)), did_you_mean(spelling, known))
    field = next((each for each in known if each.endswith(f".{spelling.lstrip('-')}")), spelling)
    hint = did_you_mean(field, [*known, *other_options]) if len(spelling) > 2 else None
    return sentence(Message("call.unknown_option", name=quoted(spelling)), hint)


def _spellings(signatures: Sequence[SignatureIndex], as_option: bool) -> list[str]:
    if as_option:
        return [flag for each in signatures for flag, option in each.options.items() if not option.parameter.hidden]
    return [parameter.name for each in signatures for parameter in each.parameters]
