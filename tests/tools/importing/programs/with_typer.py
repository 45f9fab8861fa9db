import enum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(rich_markup_mode="rich")
users = typer.Typer(help="Manage [bold]users[/bold].")
app.add_typer(users, name="users")


class Role(str, enum.Enum):  # noqa: UP042
    ADMIN = "admin"
    GUEST = "guest"


@users.command()
def add(
    name: Annotated[str, typer.Argument(help="Their name.")],
    role: Role = Role.GUEST,
    age: Annotated[int, typer.Option("--age", "-a", min=1, max=9, rich_help_panel="Details")] = 3,
    tag: Annotated[list[str] | None, typer.Option()] = None,
    force: bool = False,
    place: tuple[str, int] = ("home", 1),
    home: Annotated[Path | None, typer.Option(exists=True, file_okay=False)] = None,
):
    """Add a user."""
    print(name, role.value, age, tag, force, place)


@app.command()
def status():
    print("fine")
