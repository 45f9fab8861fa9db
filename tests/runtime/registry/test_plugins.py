import sys

import pytest

import cmdloom
from cmdloom.testing import run_cli
from support import catalog, main_command, process, write_files

HOST = "{handlers: handlers, commands: {hello: {human_name: {key: name}}}}"


def plugin(name, commands=None, handlers="def run(ctx): return ctx.text('name')", target=None):
    """The files of an installed distribution that offers one plugin."""
    commands = commands or f"{name}.run: {{human_name: {{key: name}}, handler: run}}"
    return {
        f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/entry_points.txt": f"[host.plugins]\n{name} = {target or name}\n",
        f"{name}/__init__.py": "",
        f"{name}/app.yaml": "not: [read",
        f"{name}/handlers.py": handlers,
        f"{name}/command_specs/suite.yaml": f"{{handlers: handlers, commands: {{{commands}}}}}",
        f"{name}/locales/en/LC_MESSAGES/messages.po": catalog({"name": f"of {name}"}),
        f"{name}/locales/fr/LC_MESSAGES/messages.po": catalog({"name": f"de {name}"}),
    }


@pytest.fixture
def host(project):
    files = {"locales/ja/LC_MESSAGES/messages.po": catalog({"name": "ホスト"})}
    return project(HOST, "def hello(): return 'hi'", "{plugins: host.plugins, language: ja}", files)


@pytest.fixture
def install(tmp_path, monkeypatch):
    def put(files):
        site = write_files(tmp_path / "site", files)
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site))

    yield put
    for name in [name for name in sys.modules if name.startswith("plug_")]:
        del sys.modules[name]


def test_a_plugin_adds_commands_with_its_own_catalogs(host, install):
    install(plugin("plug_a"))
    app = cmdloom.App.load(host)
    assert (sorted(app.commands), app.plugin_problems) == (["hello", "plug_a.run"], [])
    assert [app.execute("plug_a.run", language=tag).result() for tag in ("fr", "ja")] == ["de plug_a", "of plug_a"]
    assert app.commands["hello"].human_name.get("fr") == "ホスト"
    assert list(cmdloom.App.load(host, plugins=False).commands) == ["hello"]


GOOD = "fine: {human_name: F, handler: run}"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (plugin("plug_b", f"{GOOD}, hello: {{human_name: H, handler: run}}"), '"hello" is already taken'),
        (plugin("plug_b", f"{GOOD}, plug_a: {{human_name: H, handler: run}}"), "it is a group"),
        (plugin("plug_b", f"{GOOD}, bad: {{}}"), "human_name"),
        (plugin("plug_b", GOOD, "raise SystemExit(3)"), "failed to import"),
        (plugin("plug_b", target="plug_gone"), "not an installed package"),
        (plugin("plug_b", target="plug_b.handlers"), "not an installed package"),
        (plugin("plug_b", target="json"), "no command_specs"),
    ],
)
def test_a_broken_plugin_is_skipped_whole_with_one_warning(host, install, capsys, monkeypatch, files, cause):
    monkeypatch.setenv("CMDLOOM_LANG", "en")
    install(plugin("plug_a") | files)
    app = cmdloom.App.load(host)
    (problem,) = app.plugin_problems
    assert (sorted(app.commands), problem.name) == (["hello", "plug_a.run"], "plug_b")
    assert cause in problem.message
    assert capsys.readouterr().err == f"Warning: {problem}\n"
    assert run_cli(app, "hello") == (0, "hi\n", "")


def test_a_console_script_warns_in_the_callers_language_and_goes_on(host, install):
    install(plugin("plug_a") | plugin("plug_b", "bad: {}"))
    result = process([*main_command(host), "--lang", "zh", "plug_a", "run"])
    assert (result.returncode, result.stdout) == (0, "of plug_a\n")
    assert result.stderr.startswith('警告：已跳过插件 "plug_b"')
    assert result.stderr.count("\n") == 1


def test_check_counts_a_skipped_plugin_as_a_warning(project, install, tool):
    root = project(app="{plugins: host.plugins}")
    install(plugin("plug_a", handlers="raise ImportError('no')"))
    outcome = tool("-C", root, "check", "--strict")
    assert (outcome.code, outcome.err) == (1, "")
    assert "plug_a" in outcome.out and "[skipped-plugin]" in outcome.out


@pytest.mark.parametrize("way", [["docs"], ["run", "docs"]])
def test_pages_can_leave_plugins_out(project, install, tool, tmp_path, way):
    root = project(app="{plugins: host.plugins, builtins: [docs]}")
    words = ["-C", root, *way, "--dir", tmp_path / "pages"]
    tool(*words)
    install(plugin("plug_a"))
    assert (tool(*words, "--check").code, tool(*words, "--check", "--no-plugins").code) == (1, 0)


def test_a_package_that_has_moved_is_found_in_its_new_place(host, install, tmp_path, monkeypatch):
    install(plugin("plug_a"))
    with cmdloom.App.load(host):
        for name in [name for name in sys.modules if name.startswith("plug_a")]:
            del sys.modules[name]
        monkeypatch.syspath_prepend(write_files(tmp_path / "new", plugin("plug_a", handlers="def run(): return 2")))
        with cmdloom.App.load(host) as app:
            assert app.execute("plug_a.run").result() == 2


def test_a_plugins_plain_texts_are_translated(host, install):
    files = plugin("plug_a", "go: {human_name: Run it, handler: run}")
    files["plug_a/locales/fr/LC_MESSAGES/messages.po"] = catalog({"Run it": "Le lancer"})
    install(files)
    title = cmdloom.App.load(host).commands["go"].human_name
    assert (title.get("fr"), title.get("ja")) == ("Le lancer", "Run it")
