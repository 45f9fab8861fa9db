import typer

app = typer.Typer(add_completion=False)
app.command("other")(lambda: None)


def stop_unless(value: bool):
    if not value:
        raise typer.Abort


@app.command()
def drop(
    name: str = typer.Argument(autocompletion=lambda: ["one"]),
    force: bool = typer.Option(False, "--force", prompt="Drop it?", callback=stop_unless),
    password: str = typer.Option(prompt=True, hide_input=True, confirmation_prompt=True),
    backup: bool = typer.Option(True, prompt="Keep a copy?"),
):
    pass
