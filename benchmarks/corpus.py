"""Importing real programs: `make corpus`. Exits 1 if one of them fails a check.

Run it with the Python of an environment that has cmdloom and corpus.txt.
Only parsers and help are compared; no command runs.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

PROGRAMS = "flask black httpx mkdocs uvicorn llm pre-commit pipx alembic twine fastapi typer hatch dvc celery pytest hf"
PROGRAMS += " poetry django-admin"
REFUSED = {"poetry": "comes from cleo", "django-admin": "check, compilemessages", "typer": "utils"}
"""Each with a part of the true reason."""
OFFLINE = {"HF_HUB_OFFLINE": "1", "DVC_NO_ANALYTICS": "1"}
TARGET, ROUNDS = 0.98, int(os.environ.get("ROUNDS", 5))
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))


def run(*command: object, **env: str) -> subprocess.CompletedProcess[str]:
    kept = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    }
    return subprocess.run(
        list(map(str, command)), env=kept | env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def ratio(ours: tuple[list[object], dict[str, str]], theirs: tuple[list[object], dict[str, str]]) -> float:
    def seconds(command: list[object], env: dict[str, str]) -> float:
        start = time.perf_counter()
        if (done := run(*command, **env)).returncode:
            sys.exit(f"{command} went wrong:\n{done.stderr}")
        return time.perf_counter() - start

    rounds = [(seconds(*ours), seconds(*theirs)) for _ in range(ROUNDS + 1)][1:]
    return median(each[0] for each in rounds) / median(each[1] for each in rounds)


def speed(name: str, root: Path) -> tuple[float, float | None]:
    """Help and Tab against the original's. Only click's Tab can be asked for without setting up a shell."""
    ours = [sys.executable, "-c", f"import cmdloom; cmdloom.main({str(root)!r})"]
    original = Path(sys.executable).with_name(name)
    tab = {
        f"_{name.upper().replace('-', '_')}_COMPLETE": "bash_complete",
        "COMP_WORDS": f"{name} --",
        "COMP_CWORD": "1",
    }
    has_tab = "plain," in run(original, "--help", **tab).stdout
    our_tab = {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": f"{name} --"}
    return ratio(([*ours, "--help"], {}), ([original, "--help"], {})), ratio(
        (ours, our_tab), ([original], tab)
    ) if has_tab else None


def check(name: str) -> dict[str, object]:
    """In a process of its own, since comparing changes the original's parser."""
    from cmdloom.tools.importing.program import HARMLESS
    from cmdloom.tools.importing.sources import find_source
    from original_help import losses
    from original_parsers import compare

    cmdloom = [sys.executable, "-m", "cmdloom"]
    done = run(*cmdloom, "import", name, "--dir", "project", "--output", "json")
    if done.returncode:
        return {"refused": done.stderr, "failures": [] if REFUSED.get(name, "\0") in done.stderr else ["refused"]}
    found, (root,) = json.loads(done.stdout), Path("project/src").resolve().iterdir()
    checks = (run(*cmdloom, "-C", "project", *words) for words in (["check", "--strict"], ["import", "--check"]))
    failures = [each.stdout + each.stderr for each in checks if each.returncode]
    inexact = {
        (each["command"], each["parameter"])
        for each in found["approximated"]
        if each["parameter"] and each["reason"] not in HARMLESS
    }
    help_, tab = speed(name, root)
    failures += losses(name, root)
    report = compare(find_source(name).reference, root, found["approximated"], Path("recording"))
    counts = {
        "commands": found["commands"],
        "parameters": found["parameters"],
        "inexact": len(inexact),
        "unverified": sum(each["reason"] == "unverified" for each in found["approximated"]),
        "lines": report.lines,
    }
    return {**counts, "help": help_, "tab": tab, "failures": failures + report.failures}


def main(names: list[str]) -> int:
    print(f"{'':12}commands  parameters  inexact  unverified  lines  failures  help   Tab")
    parameters = inexact = failures = 0
    for name in names:
        with TemporaryDirectory() as folder:
            env = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CMDLOOM_CACHE_DIR"), f"{folder}/home")
            done = run(sys.executable, Path(__file__).resolve(), "--one", name, folder, **env | OFFLINE)
        row = json.loads(done.stdout.splitlines()[-1]) if done.returncode == 0 else {"failures": [done.stderr]}
        if "refused" in row:
            print(f"{name:12}{row['refused'].strip()}", flush=True)
        if "lines" in row:
            tab = f"{row['tab']:.2f}" if row["tab"] else ""
            counts = (
                f"{row['commands']:8}{row['parameters']:12}{row['inexact']:9}{row['unverified']:12}"
                f"{row['lines']:7}{len(row['failures']):10}"
            )
            print(f"{name:12}{counts}{row['help']:6.2f}{tab:>6}", flush=True)
            parameters, inexact = parameters + row["parameters"], inexact + row["inexact"]
        print("".join(f"  {name}: {failure}\n" for failure in row["failures"][:8]), end="")
        failures += len(row["failures"])
    exact = 1 - inexact / max(parameters, 1)
    print(f"{exact:.1%} of {parameters} parameters are exact; the target is {TARGET:.0%}.")
    return int(failures > 0 or exact < TARGET)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        os.chdir(sys.argv[3])
        print(f"\n{json.dumps(check(sys.argv[2]))}")
    else:
        sys.exit(main(sys.argv[1:] or PROGRAMS.split()))
