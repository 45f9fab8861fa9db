"""The report of an import: what the specs do not say exactly."""

from collections.abc import Iterable, Mapping
from typing import Any

from cmdloom.runtime.context import Context
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import parameters_of
from cmdloom.tools.importing.program import HARMLESS, Program
from cmdloom.tools.projects import translator

_LEADING = ("unverified", "unsupported", "name")
"""What is missing comes before what is only less strict."""


def findings(ctx: Context, program: Program) -> tuple[dict[str, Any], list[str]]:
    """What is not exact, and what was marked as secret: as data, and as lines."""
    say = translator(ctx)
    owners = [("", program.manifest.options), *((group.name, group.options) for group in program.groups)]
    parameters = [(name, p) for name, options in owners for p in options]
    parameters += [(command.name, p) for command in program.commands for p in parameters_of(command)]
    secrets = [{"command": name, "parameter": parameter.name} for name, parameter in parameters if parameter.secret]
    approximated = [
        {"command": owner, "parameter": parameter or None, "reason": reason, "message": say(f"import.reason.{reason}")}
        | ({"missing": program.missing[owner]} if reason == "unverified" else {})
        for owner, parameter, reason in sorted(program.approximated, key=lambda each: each[2] not in _LEADING)
    ]
    losses = [each for each in approximated if each["reason"] not in HARMLESS]
    lines = [say("import.approximated")] if losses else []
    for message in dict.fromkeys(each["message"] for each in losses):
        places = _places(each for each in losses if each["message"] == message)
        lines.append("  " + say("labelled", label=message, text=places))
    lines += [say("import.harmless", n=count)] if (count := len(approximated) - len(losses)) else []
    lines += [say("import.secrets", names=_places(secrets))] if secrets else []
    data = {
        "commands": len(program.commands),
        "parameters": len(parameters),
        "approximated": approximated,
        "secrets": secrets,
    }
    return data, [escape_controls(line) for line in lines]


def _places(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """Each parameter once, with the commands that have it."""
    owners: dict[str, list[str]] = {}
    for each in entries:
        name = each["parameter"] or each["command"] or "app.yaml"
        owners.setdefault(name, []).extend([each["command"]] if each["parameter"] else each.get("missing", ()))
    shown = {name: [*filter(None, found[:2]), *["..."] * (len(found) > 2)] for name, found in owners.items()}
    return [f"{name} ({', '.join(found)})" if found else name for name, found in shown.items()]
