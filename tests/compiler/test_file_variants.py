"""Files as people save them give the same result as clean ones."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from support import catalog, main_command, process, write_files

SUITE = """\
handlers: handlers
commands:
  greet:
    human_name: あいさつ
    signature:
      - name: who
        default: café
    description: >
      Greets
      someone.
    llm_description: |
      一
      二
"""
APP = "name: hello\nlanguage: ja\noptions:\n  - name: mark\n    default: ！\n"
JAPANESE = catalog({"hello": "ソ表、{who}"})
HANDLERS = "def greet(ctx, who): return ctx.text('hello', who=who) + ctx.options['mark']"
PO = "locales/ja/LC_MESSAGES/messages.po"
GREETING = "ソ表、café！"

SAVED = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "Notepad's UTF-16": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "trailing tabs and full-width spaces": lambda text: ("\n" + text).replace("\n", "\t\u3000\r\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "DOS end mark": lambda text: (text + "\x1a").encode(),
    "comments": lambda text: ("# 注\n" + text + "# end\n").encode(),
}
YAML_ONLY = {
    "document marks": lambda text: f"---\n{text}...\n".encode(),
    "a directive and a last separator": lambda text: f"%YAML 1.2\n---\n{text}---\n".encode(),
    "comments after keys": lambda text: text.replace(":\n", ":  # 注\n").encode(),
    "flow style": lambda text: yaml.dump(yaml.safe_load(text), default_flow_style=True, encoding="utf-8"),
    "JSON": lambda text: json.dumps(yaml.safe_load(text), indent=2).encode(),
}


def files(how):
    save = (SAVED | YAML_ONLY)[how]
    texts = {"command_specs/suite.yaml": save(SUITE), "app.yaml": save(APP), PO: SAVED.get(how, str.encode)(JAPANESE)}
    return texts | {"handlers.py": HANDLERS}


def meaning(app):
    return dict(app.commands), app.execute("greet").result()


@pytest.fixture
def clean(load):
    commands, greeting = meaning(load(files=files("clean")))
    assert (commands["greet"].description.get(), greeting) == ("Greets someone.\n", GREETING)
    return commands, greeting


@pytest.mark.parametrize("how", SAVED | YAML_ONLY)
def test_a_variant_means_the_same(load, clean, capsys, how):
    assert meaning(load(files=files(how))) == clean
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("suite", "app"), [("SUITE.YAML", "APP.YAML"), ("私の 棚/a b.Yml", "app.yml")])
def test_a_name_may_be_in_any_case_and_script(load, clean, suite, app):
    renamed = {f"command_specs/{suite}": SUITE, app: APP, PO.replace(".po", ".PO"): JAPANESE}
    assert meaning(load(None, HANDLERS, files=renamed)) == clean


def test_what_editors_leave_is_passed_over(load, clean):
    left = ["suite.yaml~", "suite.yaml.bak", "suite.yaml.orig", "#suite.yaml#", ".#suite.yaml", "~$suite.yaml"]
    left += [".suite.yaml.swp", "._suite.yaml", ".ipynb_checkpoints/suite.yaml"]
    empty = ["", "\ufeff", " \r\n", "---\n...\n", "commands:\n", "{}"]
    more = {f"command_specs/{name}": b"\0[" for name in left} | {PO + "~": b"\0[", "app.yaml~": b"\0["}
    more |= {f"command_specs/empty{number}.yaml": text.encode() for number, text in enumerate(empty)}
    assert meaning(load(files=files("clean") | more)) == clean


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("Shift_JIS", "cp932", "ソ表①"),  # The second byte of ソ is a backslash, and ① is Windows' own.
        ("Windows-31J", "cp932", "ソ表①"),
        ("EUC-JP", "euc_jp", "ソ表"),
        ("GBK", "gbk", "淺色"),
        ("GB2312", "gbk", "镕"),
        ("GBK", "gbk", "目录"),  # These bytes are valid UTF-8 too.
        ("Big5", "big5", "許功蓋"),
        ("ISO-8859-1", "latin-1", "café"),
        ("CP932", "cp932", "ソ表①"),
        ("ASCII", "utf-8", "語"),
        ("Shift_JIS", "utf-8-sig", "語ソ"),
    ],
)
def test_a_catalog_is_read_in_its_charset_unless_it_has_a_byte_order_mark(load, declared, actual, text):
    data = catalog({"hello": text}).replace("UTF-8", declared).encode(actual)
    assert meaning(load(SUITE, HANDLERS, APP, {PO: data}))[1] == text + "！"


@pytest.mark.parametrize(
    "text",
    [
        'msgid "hello"\nmsgstr "ソ"\n',
        'msgid "mail"\nmsgstr "Content-Type: text/plain; charset=utf-7"\n\nmsgid "hello"\nmsgstr "ソ"\n',
    ],
)
def test_a_catalog_needs_no_header(load, text):
    assert meaning(load(SUITE, HANDLERS, APP, {PO: text}))[1] == "ソ！"


@pytest.fixture(scope="module")
def legacy_locales(tmp_path_factory):
    """A folder of compiled locales, since few systems have these installed."""
    folder = tmp_path_factory.mktemp("locales")
    for name in ("ja_JP.EUC-JP", "fr_FR.ISO-8859-1"):
        language, charset = name.split(".")
        command = ["localedef", "-i", language, "-f", charset, folder / name]
        if not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode:
            pytest.skip("locales can't be compiled here")
    return folder


NO_UTF8 = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(
    ("environment", "encoding"),
    [
        ({"LC_ALL": "C"}, "utf-8"),
        pytest.param(
            {"LC_ALL": "C", **NO_UTF8}, "ascii", marks=pytest.mark.skipif(os.name == "nt", reason="no locale")
        ),
        ({"LC_ALL": "ja_JP.EUC-JP", **NO_UTF8}, "euc_jp"),
        ({"LC_ALL": "fr_FR.ISO-8859-1", **NO_UTF8}, "latin-1"),
    ],
    ids=["C", "C without UTF-8 mode", "EUC-JP", "Latin-1"],
)
def test_every_variant_means_the_same_in_any_locale_cold_or_warm(request, tmp_path, environment, encoding):
    environment = {**environment, "CMDLOOM_CACHE_DIR": str(tmp_path / "控え cache")}
    if environment["LC_ALL"] != "C":
        environment["LOCPATH"] = str(request.getfixturevalue("legacy_locales"))
    ways = SAVED | YAML_ONLY
    for number, how in enumerate(ways):
        write_files(tmp_path / "私の 本" / f"{number} 番", files(how))
    script = """
import cmdloom, json, os, pathlib, sys
for root in pathlib.Path(os.getcwd()).iterdir():
    app = cmdloom.App.load(root)
    print(json.dumps([app.execute("greet").result(), app.commands["greet"].llm_description.get()]))
"""
    for _ in ("cold", "warm"):
        done = process([*main_command("")[:2], script], env=environment, cwd=tmp_path / "私の 本")
        assert done.stderr == ""
        assert list(map(json.loads, done.stdout.splitlines())) == [[GREETING, "一\n二\n"]] * len(ways)
        assert any((tmp_path / "控え cache").iterdir())
    root = tmp_path / "私の 本" / "3 番"
    done = process([*main_command("."), "greet"], env=environment, cwd=root, encoding=encoding)
    assert (done.stdout, done.stderr) == (GREETING.encode(encoding, "replace").decode(encoding) + "\n", "")
    (root / "app.yaml").write_bytes("name：語\nlanguage: ja\n".encode())
    done = process([*main_command("."), "greet"], env=environment, cwd=root, encoding=encoding)
    assert (done.returncode, "U+FF1A" in done.stderr) == (3, True)
