"""Warnings about `links`."""

from collections.abc import Iterator

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.problems import Problem
from cmdloom.model.records import place_of
from cmdloom.tool.lints.subject import Subject


def check_links(subject: Subject) -> Iterator[Problem]:
    command, directory = subject.command, subject.directory
    place = place_of(command, "links")
    for link in command.links:
        target = directory.resolve(link)
        if target is None:
            if subject.all_names_known:
                what = Message("lint.unknown_link", name=quoted(link))
                yield subject.warning("unknown-link", place, what, subject.guesses.did_you_mean(link, directory))
        elif command.name not in map(directory.resolve, directory[target].links):
            names = {"name": quoted(target), "back": quoted(command.name)}
            what, hint = Message("lint.one_sided_link", **names), Message("hint.one_sided_link", **names)
            yield subject.warning("one-sided-link", place, what, hint)
