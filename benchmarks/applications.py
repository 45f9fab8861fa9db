"""The same application, of any size, written for cmdloom, argparse, click, Typer and Cyclopts."""

import subprocess
import tomllib
from pathlib import Path

PER_SUITE = 20
_BODY = "    return f'{name} {count} {loud}'\n"
_PRINTED = "    print(f'{name} {count} {loud}')\n"
_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
_TEXTS = {
    "en": ("Task {n}", "Carry out task number {n} on one thing.", "The thing", "How many times", "Whether to shout"),
    "ja": ("作業 {n}", "{n} 番目の作業を 1 つの対象に行います。", "対象", "回数", "大きな声で言うかどうか"),
}
_KEYS = ("name", "description", "thing", "count", "loud")
_COMMAND = """\
  task{n}:
    human_name: {{key: task{n}.name}}
    description: {{key: task{n}.description}}
    read_only: true
    returns: {{name: line, type: string}}
    signature:
      - {{name: name, description: {{key: task{n}.thing}}}}
      - {{name: count, type: integer, option: true, default: 1, min: 1, description: {{key: task{n}.count}}}}
      - {{name: loud, type: flag, description: {{key: task{n}.loud}}}}
"""
_ARGPARSE = """\
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--loud", action="store_true")
    print(*vars(parser.parse_args()).values())
"""
_LAZY_GROUP = """\
import importlib, click
class Lazy(click.Group):
    def list_commands(self, ctx):
        return [f"task{{n}}" for n in range({size})]
    def get_command(self, ctx, name):
        return getattr(importlib.import_module(f"suite{{int(name[4:]) // {per_module}}}"), name)
main = Lazy("app")
"""


def write_cmdloom(folder: Path, size: int) -> Path:
    """Every text is a key of its own, in an English and a Japanese catalog. Gives the script to start."""
    files = {"app.yaml": "name: app\n"}
    for start in range(0, size, PER_SUITE):
        numbers, module = range(start, min(start + PER_SUITE, size)), f"suite{start // PER_SUITE}"
        commands = "".join(_COMMAND.format(n=n) for n in numbers)
        files[f"command_specs/{module}.yaml"] = f"handlers: {module}\ncommands:\n{commands}"
        files[f"{module}.py"] = "".join(
            f"def task{n}(name: str, count: int, loud: bool) -> str:\n{_BODY}" for n in numbers
        )
    for language, texts in _TEXTS.items():
        pairs = (
            (f"task{n}.{key}", text.format(n=n)) for n in range(size) for key, text in zip(_KEYS, texts, strict=True)
        )
        entries = "".join(f'\nmsgid "{key}"\nmsgstr "{text}"\n' for key, text in pairs)
        files[f"locales/{language}/LC_MESSAGES/messages.po"] = _HEADER + entries
    files["program.py"] = "import os\nimport cmdloom\ndef main():\n    cmdloom.main(os.path.dirname(__file__))\n"
    return _written(folder, files)


def write_click(folder: Path, size: int) -> Path:
    """With one command there is no group, as in the smallest script that anyone would write."""
    if size == 1:
        return _written(folder, {"program.py": "import click\n" + _click_command("click", "main", 0)})
    commands = "".join(_click_command("main", f"task{n}", n) for n in range(size))
    return _written(folder, {"program.py": "import click\nmain = click.Group('app')\n" + commands})


def _click_command(parent: str, name: str, number: int) -> str:
    _, about, _, count, loud = _TEXTS["en"]
    return (
        f"@{parent}.command(help={about.format(n=number)!r})\n"
        "@click.argument('name')\n"
        f"@click.option('--count', type=click.IntRange(1), default=1, help={count!r})\n"
        f"@click.option('--loud', is_flag=True, help={loud!r})\n"
        f"def {name}(name, count, loud):\n{_PRINTED}"
    )


def write_lazy_click(folder: Path, size: int) -> Path:
    """A group that imports only the module of the command that it runs. A module has as many commands as a suite."""
    files = {"program.py": _LAZY_GROUP.format(size=size, per_module=PER_SUITE)}
    for start in range(0, size, PER_SUITE):
        commands = (_click_command("click", f"task{n}", n) for n in range(start, start + PER_SUITE))
        files[f"suite{start // PER_SUITE}.py"] = "import click\n" + "".join(commands)
    return _written(folder, files)


def write_argparse(folder: Path) -> Path:
    return _written(folder, {"program.py": _ARGPARSE})


def write_typer(folder: Path, size: int) -> Path:
    _, about, thing, count, loud = _TEXTS["en"]
    source = "import typer\nfrom typing import Annotated\nmain = typer.Typer()\n"
    for n in range(size):
        source += (
            f"@main.command(help={about.format(n=n)!r})\n"
            f"def task{n}(name: Annotated[str, typer.Argument(help={thing!r})], "
            f"count: Annotated[int, typer.Option(min=1, help={count!r})] = 1, "
            f"loud: Annotated[bool, typer.Option(help={loud!r})] = False):\n{_PRINTED}"
        )
    return _written(folder, {"program.py": source})


def write_cyclopts(folder: Path, size: int) -> Path:
    _, about, thing, count, loud = _TEXTS["en"]
    source = "from typing import Annotated\nfrom cyclopts import App, Parameter, validators\nmain = App()\n"
    for n in range(size):
        source += (
            f"@main.command(help={about.format(n=n)!r})\n"
            f"def task{n}(name: Annotated[str, Parameter(help={thing!r})], *, "
            f"count: Annotated[int, Parameter(validator=validators.Number(gte=1), help={count!r})] = 1, "
            f"loud: Annotated[bool, Parameter(help={loud!r})] = False):\n{_PRINTED}"
        )
    return _written(folder, {"program.py": source})


def write_imported(folder: Path, python: str) -> tuple[Path, Path]:
    """The console script of a click program that is slow to import, before and after `cmdloom import --in-place`."""
    program = write_click(folder / "click", PER_SUITE).with_name("program.py").read_text()
    parts = [f"part{number}" for number in range(300)]
    files = {f"tool/{part}.py": f"NAME = {part!r}\n" for part in parts} | {"tool/cli.py": program}
    files["tool/__init__.py"] = f"import asyncio, unittest, xml.dom.minidom\nfrom tool import {', '.join(parts)}\n"
    files["pyproject.toml"] = (
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "tool"\nversion = "1"\n[project.scripts]\ntool = "tool.cli:main"\n'
    )
    original = _written(folder / "original", files | {"program.py": "from tool.cli import main\n"})
    root = _written(folder / "imported", files).parent
    subprocess.run([python, "-m", "cmdloom", "import", "tool", "--in-place"], cwd=root, check=True, capture_output=True)
    module, function = tomllib.loads((root / "pyproject.toml").read_text())["project"]["scripts"]["tool"].split(":")
    return original, _written(root, {"program.py": f"from {module} import {function} as main\n"})


def _written(folder: Path, files: dict[str, str]) -> Path:
    """The script only imports the program, as a console script does, so that the program's bytecode is cached."""
    for name, text in (files | {"script.py": "from program import main\nmain()\n"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "script.py"
