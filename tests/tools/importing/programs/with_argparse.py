import argparse
import json
from pathlib import Path


def main():
    early = argparse.ArgumentParser(add_help=False)
    early.add_argument("--settings")
    early.parse_known_args()
    parser = argparse.ArgumentParser(description="Try every shape.", parents=[early], fromfile_prefix_chars="@")
    parser.add_argument("-V", "--version", action="version", version="1.2")
    commands = parser.add_subparsers(dest="command", required=True)
    build = commands.add_parser("build", aliases=["b"], help="Build it, 100%%")
    build.add_argument("target", nargs="?", default="all")
    build.add_argument("out", type=Path)
    build.add_argument("-j", type=int, choices=range(1, 9), default=2, help="Jobs (default: %(default)s)")
    build.add_argument("--files", nargs="*", default=[])
    build.add_argument("--point", nargs=2, type=float, metavar=("X", "Y"))
    build.add_argument("--color", nargs="?", const="always", default="auto")
    build.add_argument("-D", dest="defines", action="append")
    build.add_argument("--cache", action=argparse.BooleanOptionalAction, default=True)
    build.add_argument("--no-lint", dest="lint", action="store_false")
    build.add_argument("-v", action="count", default=0)
    build.add_argument("--size", type=lambda text: len(text))
    build.add_argument("-lf", action="store_true", help=argparse.SUPPRESS)
    group = build.add_argument_group("Output").add_mutually_exclusive_group()
    group.add_argument("--json", dest="style", action="store_const", const="json")
    group.add_argument("--csv", dest="style", action="store_const", const="csv")
    group.add_argument("--silent", action="store_true")
    run = commands.add_parser("run")
    run.add_argument("program")
    run.add_argument("args", nargs=argparse.REMAINDER)
    commands.add_parser("db:reset")
    print(json.dumps(vars(parser.parse_args()), default=str))
    return 3


def twice(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["upload", "check"])
    parser.add_argument("args", nargs=argparse.REMAINDER)
    chosen = parser.parse_args(argv)
    inner = argparse.ArgumentParser(description=f"To {chosen.command}.")
    inner.add_argument("files", nargs="+")
    print(inner.parse_args(chosen.args).files)


def once(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["deploy"])
    parser.add_argument("args", nargs=argparse.REMAINDER)
    Path(__file__).with_name(parser.parse_args(argv).command).touch()
