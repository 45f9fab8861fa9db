"""Warnings about `links`."""

from collections.abc import Iterator

from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.problems import Problem
from cmdloom.model.records import place_of


def check_links(target: LintTarget) -> Iterator[Problem]:
    command, index = target.command, target.index
    place = place_of(command, "links")
    for link in command.links:
        linked = index.resolve(link)
        if linked is None:
            if target.all_names_known:
                what = Message("lint.unknown_link", name=quoted(link))
                yield target.warning("unknown-link", place, what, target.hints.did_you_mean(link, index))
        elif command.name not in map(index.resolve, index[linked].links):
            names = {"name": quoted(linked), "back": quoted(command.name)}
            what, hint = Message("lint.one_sided_link", **names), Message("hint.one_sided_link", **names)
            yield target.warning("one-sided-link", place, what, hint if target.for_models else None)
