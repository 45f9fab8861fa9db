"""Warnings about `links`."""

from collections.abc import Iterator

from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import Problem
from cmdloom.model.records import place_of
from cmdloom.tool.lints.subject import Subject


def check_links(subject: Subject) -> Iterator[Problem]:
    command, directory = subject.command, subject.directory
    for link in command.links:
        if directory.resolve(link) is None and subject.all_names_known:
            what = Message("lint.unknown_link", name=quoted(link))
            yield subject.warning("unknown-link", place_of(command, "links"), what, did_you_mean(link, directory))
