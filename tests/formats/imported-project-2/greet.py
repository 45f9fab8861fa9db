"""A plain click program, which knows nothing of cmdloom."""

import click


@click.group()
def cli() -> None:
    """Greet people."""


@cli.command()
@click.argument("name")
@click.option("-n", "--times", default=1, help="How many times to say it.")
@click.option("--loud", is_flag=True, help="Use capital letters.")
def hello(name: str, times: int, loud: bool) -> None:
    """Say hello to someone."""
    for _ in range(times):
        click.echo(f"HELLO, {name.upper()}!" if loud else f"Hello, {name}.")


if __name__ == "__main__":
    cli()
