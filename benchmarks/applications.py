"""The same application, of any size, written for cmdloom, click, Typer and Cyclopts."""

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
    _, about, _, count, loud = _TEXTS["en"]
    source = "import click\n" + ("main = click.Group('app')\n" if size > 1 else "")
    for n in range(size):
        source += (
            f"@{'main' if size > 1 else 'click'}.command(help={about.format(n=n)!r})\n"
            "@click.argument('name')\n"
            f"@click.option('--count', type=click.IntRange(1), default=1, help={count!r})\n"
            f"@click.option('--loud', is_flag=True, help={loud!r})\n"
            f"def {f'task{n}' if size > 1 else 'main'}(name, count, loud):\n{_PRINTED}"
        )
    return _written(folder, {"program.py": source})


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


def _written(folder: Path, files: dict[str, str]) -> Path:
    """The script only imports the program, as a console script does, so that the program's bytecode is cached."""
    for name, text in (files | {"script.py": "from program import main\nmain()\n"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "script.py"
