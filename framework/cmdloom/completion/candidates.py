"""What may finish the last word of a whole command line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from cmdloom.cli.argv import Argv
from cmdloom.cli.commandline import CommandLine
from cmdloom.completion.suggestions import Suggester, Suggestion, names_in
from cmdloom.model.problems import Problem
from cmdloom.parsing.partial import partial_matches
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine

Loaded = tuple[Engine, list[Problem]]
Delegates = Mapping[str, Callable[[Context], Loaded]]
"""The commands that hand their words to another application, each with the way to load that one."""


def candidates(
    loaded: Loaded, words: Sequence[str], prefix: str, delegates: Delegates, inherited: Mapping[str, Any]
) -> Iterator[Suggestion]:
    """`words` are the finished ones after the program's name. An application that can't run offers nothing."""
    engine, problems = loaded
    if problems:
        return
    index = engine.registry.index
    argv = Argv(engine, words, engine.main, delegates)
    caller = CommandLine(engine=engine, program=engine.name).caller({**inherited, **argv.options})
    suggester, shared = Suggester(engine, caller), engine.options.signature.options
    if argv.unknown is not None:
        return
    if argv.name in delegates:
        from cmdloom.completion.functions import unfinished_context

        with unfinished_context(engine, caller) as ctx:
            inner = delegates[argv.name](ctx)
        language = {"lang": caller.language} if caller.language and "lang" in inner[0].options.globals else {}
        yield from candidates(inner, argv.words[1:], prefix, {}, language)
        return
    if argv.awaited:
        yield from suggester.values(argv.awaited, prefix)
        return
    if argv.name in index:
        yield from suggester.arguments(index[argv.name], argv.words, prefix)
        forms = partial_matches(index[argv.name], argv.words)
        if any(form.awaits_value or form.options_ended for form in forms):
            return
        shared = {
            name: option for name, option in shared.items() if not any(name in f.signature.options for f in forms)
        }
        if prefix and not words:  # Beside a `main` command, a builtin is the first word.
            yield from (each for each in suggester.commands("", prefix) if index.is_builtin(each.text))
    else:
        yield from suggester.commands(argv.name, prefix)
    if prefix.startswith("-") and "--" not in argv.words:
        yield from suggester.options(shared, prefix, frozenset(argv.options))


def paths(start: Suggestion) -> list[Suggestion]:
    """The paths that go on from `start`."""
    folder, slash, begun = start.text.removeprefix(start.lead).rpartition("/")
    names = ["../"] * (begun == "..") + names_in(folder + slash, begun, start.kind == "directory")
    # Alone, a name with a leading dash would be read as an option.
    safe = (f"./{name}" if name[0] == "-" and not start.text else name for name in names)
    return [Suggestion(start.lead + folder + slash + name, lead=start.lead) for name in safe]
