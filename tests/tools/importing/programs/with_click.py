import json
import os
import sys
import time
from pathlib import Path

import click


class Default(click.Group):
    default_cmd_name = "list"


def show(**values):
    click.echo(json.dumps(values, default=lambda value: getattr(value, "name", str(value)), ensure_ascii=False))


shared = click.option("-q", "--quiet", is_flag=True, help="Say less.")


@click.group(context_settings={"help_option_names": ["--help", "-?"]})
@click.version_option("1.2")
@click.option("-v", "--verbose", count=True)
@click.pass_context
def cli(ctx, verbose):
    """Try every shape.

    The second paragraph
    is wrapped.
    """
    ctx.obj = {"verbose": verbose, **(ctx.obj or {})}


@cli.command(epilog="See also: nothing.")
@click.argument("sources", nargs=-1)
@click.argument("dest")
@click.option("-h", "--host", default="localhost")
@click.option("--port", "number", type=click.IntRange(1, 10, max_open=True), default=3, envvar=["PORT", "P"])
@click.option("--ratio", type=float)
@click.option("--fast/--safe", default=True)
@click.option("--upper", "case", flag_value="upper", default=True)
@click.option("--lower", "case", flag_value="lower")
@click.option("-p", "pairs", type=(str, int), multiple=True)
@click.option("--color", is_flag=False, flag_value="auto", type=click.Choice(["auto", "Never"], case_sensitive=False))
@click.option("--sure", type=bool)
@click.option("--from", "from_", type=click.Path(exists=True, dir_okay=False))
@click.option("--log", type=click.File("w", lazy=True))
@click.option("-0", "null", is_flag=True, hidden=True)
@shared
@click.pass_obj
def copy(obj, **values):
    """Copy things. And more."""
    show(**obj, **values)


@cli.command()
@click.option("--api-token", default=os.environ.get("NOTES_TOKEN"))
@click.option("--session", default=os.environ.get("NOTES_SESSION"), help=f"Now {os.environ.get('NOTES_SESSION')}.")
@click.option("--home", type=click.Path(), default=Path.home() / ".notes", help=f"Usually {Path.home()}/.notes.")
@click.option("--jobs", default=os.cpu_count())
@click.option("--when", default=time.time)
@shared
def machine(**values):
    show(token="CMDLOOM_SERVE_TOKEN" in os.environ, folder=os.getcwd(), input=sys.stdin.read())


@cli.command(context_settings={"ignore_unknown_options": True})
@click.option("--lang")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def tool(**values):
    show(**values)


@cli.command()
@click.argument("how")
@shared
def fail(how, quiet):
    if how == "wait":
        Path("pid").write_text(str(os.getpid()))
        time.sleep(100)
    if how == "crash":
        raise RuntimeError("crashed")
    click.echo("went wrong", err=True)
    sys.exit(4)


@cli.group(cls=Default)
@click.option("-v", "--verbose", is_flag=True)
def remote(verbose):
    show(remote_verbose=verbose)


@remote.command("list")
@click.option("-v", "--verbose", is_flag=True)
def list_(verbose):
    show(verbose=verbose)


remote.add_command(list_, "ls")
