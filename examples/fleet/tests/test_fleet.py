"""fleet against its own service: through `run_cli`, on a terminal, and for a model."""

import re
import threading
import tomllib
from pathlib import Path

import pytest

import cmdloom
from cmdloom.testing import run_cli
from fleet.models import App
from fleet.service import Service
from mcp_clients import served, text_of
from support import main_command, process
from terminals import Screen

EXAMPLE = Path(__file__).parents[1]
PROJECT = EXAMPLE / "src/fleet"
FLEET = main_command(PROJECT)


@pytest.fixture
def service(monkeypatch, tmp_path):
    with Service(0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name, value in {"FLEET_URL": server.url, "XDG_CONFIG_HOME": str(tmp_path), "NO_PROXY": "*"}.items():
            monkeypatch.setenv(name, value)
        for name in ("FLEET_TOKEN", "FLEET_PROFILE", "CMDLOOM_NO_CONFIG", "LANGUAGE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("CMDLOOM_LANG", "en")
        monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path / "cache"))
        yield server
        server.apps.clear()
        server.shutdown()


@pytest.fixture
def app(service, monkeypatch):
    """Logged in to a service that has three applications, which is two pages."""
    monkeypatch.setenv("FLEET_TOKEN", service.log_in("fleet")["token"])
    for name in ("api", "db", "web"):
        service.apps[name], service.logs[name] = App(name=name, image="x"), ["created"]
    with cmdloom.App.load(PROJECT) as loaded:
        yield loaded


def test_the_readme(service):
    (block,) = re.findall(r"(?ms)^```console\n(.*?)^```$", (EXAMPLE / "README.md").read_text("utf-8"))
    for call, shown in re.findall(r"(?m)^\$ fleet (.*)\n((?:(?!\$ ).*\n)*)", block):
        result = process([*FLEET, *call.split()])
        assert result.stdout + result.stderr == shown, call


@pytest.mark.parametrize("words", ["check --strict", "i18n status --strict"])
def test_the_specs_and_catalogs_are_complete(words):
    assert process([FLEET[0], "-m", "cmdloom", "-C", str(EXAMPLE), *words.split()]).returncode == 0


def test_a_login_is_saved_in_the_profile(service, tmp_path):
    for words in (f"config set --profile work url {service.url}", "login ann --password fleet --profile work"):
        assert process([*FLEET, *words.split()]).returncode == 0
    saved = tomllib.loads((tmp_path / "fleet/config.toml").read_text())
    assert saved == {"profiles": {"work": {"url": service.url, "token": next(iter(service.tokens))}}}
    assert [process([*FLEET, "app", "list", *more]).returncode for more in ([], ["--profile", "work"])] == [1, 0]


def test_a_list_reads_only_the_pages_that_it_needs(app):
    for more, names, requests in (([], ["api", "db", "web"], 2), (["--limit", "2"], ["api", "db"], 1)):
        result = process([*FLEET, "app", "list", "-v", *more])
        assert [line.split()[0] for line in result.stdout.splitlines()[1:]] == names
        assert result.stderr.count("httpx: HTTP Request: GET") == requests


def test_a_plan_comes_from_a_file_and_single_fields(app, service, tmp_path):
    (plan := tmp_path / "plan.yaml").write_text("image: redis\nresources: {cpu: 1, memory: 512}\n")
    assert run_cli(app, ["app", "create", "cache", "--plan", f"@{plan}", "--plan.resources.cpu", "2"]).exit_code == 0
    assert service.apps["cache"].resources.model_dump() == {"cpu": 2, "memory": 512}


def test_an_update_needs_a_change(app, service):
    assert [run_cli(app, f"app update db {more}").exit_code for more in ("", "--replicas 0")] == [2, 0]
    assert (service.apps["db"].replicas, service.apps["db"].image) == (0, "x")


@pytest.mark.parametrize(
    ("more", "answers", "code", "is_kept"),
    [("", [True], 0, False), ("", [False], 1, True), ("", None, 2, True), ("--dry-run", None, 0, True)],
)
def test_deleting_is_confirmed(app, service, more, answers, code, is_kept):
    result = run_cli(app, f"app delete db {more}", answers=answers)
    assert (result.exit_code, "db" in service.apps) == (code, is_kept)


def test_one_failed_deployment_does_not_stop_the_others(app, service):
    result = run_cli(app, "deploy mail db")
    assert (result.exit_code, result.stderr) == (1, "Error: mail: There is no such application.\n")
    assert service.apps["db"].release == 1


def test_a_service_that_is_down(app, service):
    service.shutdown()
    service.server_close()
    assert run_cli(app, "app list --lang ja").stderr == f"エラー：{service.url} のサービスが応答しません。\n"


def test_logging_in_on_a_terminal(service):
    with Screen([*FLEET, "login", "--lang", "zh"]) as screen:
        screen.wait_for("用户名")
        screen.type("ann\r")
        screen.wait_for("密码")
        screen.type("fleet\r")
        assert screen.exit_code() == 0
        assert ("已以 ann 的身份登录。" in screen.text, "fleet" in screen.text) == (True, False)


def test_each_deployment_has_a_row_on_a_terminal(app, service, monkeypatch):
    finish = threading.Event()

    def held_halfway(name):
        yield "5/10"
        finish.wait(60)

    monkeypatch.setattr(service, "_deploy", held_halfway)
    with Screen([*FLEET, "deploy", "api", "db", "web"]) as screen:
        screen.wait_until(lambda text: text.count("5/10") == 3)
        finish.set()
        assert screen.exit_code() == 0
        assert [line.split()[0] for line in screen.text.splitlines()[-3:]] == ["api", "db", "web"]


def test_following_a_log_until_ctrl_c(app, service):
    with Screen([*FLEET, "logs", "db", "--follow"]) as screen:
        screen.wait_for("created")
        service.logs["db"].append("a later line")
        screen.wait_for("a later line")
        screen.type("\x03")
        assert screen.exit_code() == 130


def test_a_model_over_mcp(app, service):
    with served(EXAMPLE) as client:
        made = client.call("app__create", name="cache", plan={"image": "redis", "resources": {"cpu": 2}})
        assert made.structured_content["resources"] == {"cpu": 2, "memory": 256}
        assert "There is no such application." in text_of(client.call("app__show", name="mail"))
        client.answer = lambda: "decline"
        assert (client.call("app__delete", name="db").is_error, "db" in service.apps) == (True, True)
        assert "Delete db and its logs?" in str(client.questions)
