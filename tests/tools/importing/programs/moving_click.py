import shutil
import sys
import uuid

import click


class Lazy(click.Group):
    def resolve_command(self, ctx, args):
        name, command, rest = super().resolve_command(ctx, args)
        return name, real if name == "late" else command, rest


class Level(click.Choice):
    def convert(self, value, param, ctx):
        return super().convert(value.lower(), param, ctx)


class Together:
    """An option group, in the shape of click-option-group's."""

    def __init__(self, names, counts):
        self.names, self.counts = names, counts

    def handle_parse_result(self, option, ctx, opts):
        if len(opts.keys() & self.names) not in self.counts:
            raise click.UsageError("not these")

    def options(self):
        heading = click.Option([f"--fake-{uuid.uuid4().hex}"], hidden=True, expose_value=False)
        heading.opts = []
        options = [click.Option([f"--{name}"]) for name in self.names]
        for option in options:
            option.group = self
        return [heading, *options]


@click.group(cls=Lazy)
@click.option("--cd", shell_complete=lambda *arguments: ["here"])
def cli(cd):
    click.get_current_context().obj = cd


cli.add_command(click.Command("late"))
real = click.Command("late", params=[click.Option(["--depth"])], help="The real one.")


@cli.command()
@click.confirmation_option(prompt="Drop it all?")
def drop():
    click.echo("dropped")


@cli.command()
@click.password_option()
def login(password):
    pass


@cli.command(params=[*Together(["url", "path"], {1}).options(), *Together(["rows", "columns"], {0, 2}).options()])
def fetch(**values):
    pass


@cli.command(epilog="See \x1b]8;;https://example.org\x1b\\the site\x1b]8;;\x1b\\.\x1b[K")
@click.option("--off", "speed", flag_value=0, default=True, help="Stand still.")
@click.option("--fast", "speed", flag_value=9, envvar="FAST", help="Hurry.")
@click.option("--level", type=Level(["low", "high"]), metavar="\x1b[36mHOW\x1b[0m")
@click.option("--tag", multiple=True, envvar="TAGS", callback=lambda ctx, param, value: value)
@click.option("--width", default=shutil.get_terminal_size().columns)
@click.option("--color/--no-color", default=sys.stdout.isatty())
@click.option("--no-keep", "keep", flag_value=False, default=True, help="Keep nothing.")
@click.option("--keep", "keep", flag_value=True, hidden=True)
def tune(**values):
    pass


@cli.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def purge():
    pass
