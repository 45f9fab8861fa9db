"""Ranking commands for a search: by the start of a name, then by BM25F over their texts."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from heapq import nlargest
from math import log
from operator import add, itemgetter
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from cmdloom.runtime.model import Command, Text, choices_of, full_aliases, groups_above, parameters_of
from cmdloom.runtime.registry import CommandIndex

WEIGHTS = {
    "names": 4.0,
    "title": 3.0,
    "description": 1.0,
    "parameters": 0.5,
    "groups": 0.5,
    "prefix": 0.6,
    "character": 0.3,
}
"""What a word counts in each of `_FIELDS`; and the share for the start of a word, and for one character of a pair.

The HTML site's search gets these too.
"""
_FIELDS = ("names", "title", "description", "parameters", "groups")
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b.
_MOST_TERMS = 64
_UNSPACED = "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(\d+|[^\W\d_{_UNSPACED}]+)")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_ENDING = re.compile(
    r"(?:(?<=[a-z]{2})(?:ies|ied|ying|y)|(?:(?<=[a-z]{4})at)?(?<=[a-z]{3})(?:ings?|ions?|e[ds]?)|(?<=[a-z]{2}[^su])s)$"
)
_Value = TypeVar("_Value")


class Document(NamedTuple):
    names: Sequence[str]
    """The name and then its aliases, as `spaced` gives them."""
    fields: Sequence[str]
    """A text for each of `_FIELDS`."""


def spaced(name: str) -> str:
    """A name as it is typed, with letter case and character width normalized."""
    return normalize("NFKC", name).casefold().replace(".", " ")


def documents_of(index: CommandIndex, commands: Mapping[str, Command], languages: Sequence[str]) -> list[Document]:
    def written(*texts: Text | None) -> str:
        return " ".join(dict.fromkeys(text.get(language) for text in texts if text for language in languages))

    about_group = cache(lambda name: written(index.group_description(name)))

    def document(name: str, command: Command) -> Document:
        aliases = index.names.group_aliases.items()
        by_group = (alias + name[len(real) :] for alias, real in aliases if name.startswith(f"{real}."))
        names = [spaced(each) for each in (name, *full_aliases(command), *by_group)]
        about = [command.description, command.llm_description]
        about += (text for form in command.forms for text in (form.description, form.llm_description))
        shown = [each for each in parameters_of(command) if not (each.hidden or each.secret)]
        words = (str(word) for each in shown for word in (each.name, *(choices_of(each) or ())))
        parameters = " ".join([*dict.fromkeys(words), written(*(each.description for each in shown))])
        groups = " ".join([*map(about_group, groups_above(name)), written(command.section)])
        own_words = " ".join(dict.fromkeys(" ".join(names).split()))
        return Document(names, (own_words, written(command.human_name), written(*about), parameters, groups))

    return [document(name, command) for name, command in commands.items()]


class Ranking:
    """Gives the numbers of documents, the best first. Equal ones keep their order."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._names = sorted(
            (name, (number, place > 0))
            for number, document in enumerate(documents)
            for place, name in enumerate(document.names)
        )
        self._scores = lru_cache(128)(self._scores_of)

    def best(self, query: str, limit: int) -> list[int]:
        """A document needs only one of the query's words."""
        named = self.named(" ".join(spaced(query).replace("__", " ").split()).removeprefix("/"))[:limit]
        totals = self._totals(query)
        scored = (number for number in nlargest(limit, range(len(totals)), key=totals.__getitem__) if totals[number])
        return list(dict.fromkeys([*named, *scored]))[:limit]

    def named(self, start: str) -> list[int]:
        """Those with exactly this name or alias, then with a name that starts so, then with such an alias."""
        ranked = sorted(
            (0 if name == start else 1 + is_alias, number) for name, (number, is_alias) in _starting(self._names, start)
        )
        return list(dict.fromkeys(number for _, number in ranked))

    def with_every_word(self, query: str) -> list[int]:
        needed = [self._scores(term, weight) for term, weight in _query_terms(query).items() if weight == 1]
        totals = self._totals(query)
        found = (number for number, total in enumerate(totals) if total and all(each[number] for each in needed))
        return sorted(found, key=lambda number: -totals[number])

    def _totals(self, query: str) -> list[float]:
        scores = (self._scores(term, weight) for term, weight in _query_terms(query).items())
        return list(map(sum, zip(*scores, strict=True)))

    def _scores_of(self, term: str, importance: float) -> list[float]:
        """Each document's score for a word. A longer word that starts with it counts for less."""
        postings, words = self._index
        stem, scores = _stem(term), [0.0] * len(self._documents)
        exact = postings.get(stem, {})
        longer = {other: len(term) / len(word) for word, other in _starting(words, term) if other != stem}
        for other, share in longer.items():
            # A rare longer word must not count for more than the word itself.
            weight = importance * WEIGHTS["prefix"] * share * self._rarity(max(len(postings[other]), len(exact)))
            for number, strength in postings[other].items():
                scores[number] = max(scores[number], weight * strength)
        weight = importance * self._rarity(len(exact))
        for number, strength in exact.items():
            scores[number] = weight * strength
        return scores

    def _rarity(self, count: int) -> float:
        return log(1 + (len(self._documents) - count + 0.5) / (count + 0.5))

    @cached_property
    def _index(self) -> tuple[dict[str, dict[int, float]], list[tuple[str, str]]]:
        """For each stem, how strongly each document has it; and each word's stem."""
        postings: dict[str, dict[int, float]] = {}
        stems: dict[str, str] = {}
        for position, field in enumerate(_FIELDS):
            texts = [_terms(document.fields[position]) for document in self._documents]
            average = sum(map(len, texts)) / (sum(map(bool, texts)) or 1) or 1
            for number, terms in enumerate(texts):
                each = WEIGHTS[field] / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(terms) / average)
                for term in terms:
                    counts = postings.setdefault(stems.get(term) or stems.setdefault(term, _stem(term)), {})
                    counts[number] = counts.get(number, 0) + each
        for counts in postings.values():
            counts.update({number: count / (count + _SATURATION) for number, count in counts.items()})
        return postings, sorted((word, stem) for word, stem in stems.items() if not _UNSPACED_START.match(word))


def _starting(pairs: list[tuple[str, _Value]], start: str) -> list[tuple[str, _Value]]:
    """Those of the sorted pairs whose text has this start."""
    first, end = (bisect_left(pairs, bound, key=itemgetter(0)) for bound in (start, start + "\U0010ffff"))
    return pairs[first:end]


def _terms(text: str) -> list[str]:
    """Words. Japanese and Chinese have no spaces, so they give each character and each pair of characters."""
    terms: list[str] = []
    for run, word in _WORD.findall(spaced(text)):
        terms += (word,) if word else (*run, *_pairs(run))
    return terms


def _query_terms(query: str) -> dict[str, float]:
    """Each term's weight. A character counts for little beside the pairs that it is part of."""
    weights: dict[str, float] = {}
    for run, word in _WORD.findall(spaced(query)):
        weights = dict.fromkeys(run, WEIGHTS["character"]) | weights
        weights |= dict.fromkeys(_pairs(run) or [run or word], 1.0)
        if len(weights) >= _MOST_TERMS:
            break
    return dict(sorted(weights.items(), key=lambda pair: -pair[1])[:_MOST_TERMS])


def _pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def _stem(word: str) -> str:
    """Without a common English ending, so that `deleting` finds `delete` and `tagged` finds `tags`."""
    stem = _ENDING.sub(lambda ending: "y" if ending[0].startswith(("y", "ie")) else "", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] in "bdglmnprt" else stem
