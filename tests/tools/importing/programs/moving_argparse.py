import argparse
from pathlib import Path


class Quieter(argparse.Action):
    def __call__(self, parser, namespace, values, option_string=None):
        namespace.verbose -= 1


def main():
    parser = argparse.ArgumentParser(fromfile_prefix_chars="@")
    parser.add_argument("--cd")
    commands = parser.add_subparsers()
    tune = commands.add_parser(
        "tune", allow_abbrev=False, epilog="One.\nTwo.\nThree.", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tune.add_argument("-v", dest="verbose", action="count", default=2)
    tune.add_argument("-q", dest="verbose", action=Quieter, nargs=0)
    tune.add_argument("--verbosity", dest="verbose", type=int)
    tune.add_argument("--no-backup", dest="backup", action="store_false", help="Keep no copy.")
    tune.add_argument("--backup", action="store_true", help=argparse.SUPPRESS)
    tune.add_argument("-n", nargs="+").completer = lambda **keywords: ["one"]
    tune.add_argument("--where", type=Path, choices=[Path("a")])
    fetch = commands.add_parser("fetch").add_mutually_exclusive_group(required=True)
    fetch.add_argument("--url")
    fetch.add_argument("--path")
    show = commands.add_parser("show").add_mutually_exclusive_group(required=True)
    show.add_argument("--json", dest="style", action="store_const", const="json", help="As JSON.")
    show.add_argument("--csv", dest="style", action="store_const", const="csv", help="As CSV.")
    commands.add_parser("purge")
    if leftovers := parser.parse_known_args()[1]:
        parser.error(f"unknown: {leftovers}")
