"""The commands."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import httpx

from cmdloom import CommandError, Context
from fleet.models import App, Plan, Region

Ctx = Context[httpx.Client]


def login(ctx: Ctx, user: str, password: str) -> str:
    """Get a token, and save it in the profile.

    Args:
        user: Your name
        password: Your password
    """
    token = ctx.scope.post("/login", json={"user": user, "password": password}).json()["token"]
    ctx.execute("config.set", {"key": "token", "value": [token]}).result()
    return ctx.text("Logged in as {user}.", user=user)


def app_list(ctx: Ctx, region: Region | None = None, limit: int | None = None) -> Iterator[App]:
    """List the applications, page by page.

    Args:
        region: Only those in this region
        limit: At most this many
    """
    yield from islice((app for app in _apps(ctx.scope) if region in (None, app.region)), limit)


def app_show(ctx: Ctx, name: str) -> App:
    """Show an application's settings."""
    return App.model_validate(ctx.scope.get(_path(name)).json())


def app_create(ctx: Ctx, name: str, *, plan: Plan) -> App:
    """Create an application, without deploying it.

    Args:
        name: The new application
        plan: What to run
    """
    return App.model_validate(ctx.scope.post(_path(name), json=plan.model_dump()).json())


def app_update(ctx: Ctx, name: str, image: str | None = None, replicas: int | None = None) -> App:
    """Change an application's image, or how many copies run.

    Args:
        image: The container image
        replicas: How many copies run
    """
    changes = {key: value for key, value in {"image": image, "replicas": replicas}.items() if value is not None}
    return App.model_validate(ctx.scope.patch(_path(name), json=changes).json())


def app_delete(ctx: Ctx, name: str, dry_run: bool = False) -> str:
    """Delete an application and its logs.

    Args:
        dry_run: Only say what would happen
    """
    if dry_run:
        return ctx.text("This would delete {name}.", name=app_show(ctx, name).name)
    ctx.scope.delete(_path(name))
    return ctx.text("Deleted {name}.", name=name)


def logs(ctx: Ctx, name: str, follow: bool = False) -> Iterator[str]:
    """Show an application's log.

    Args:
        follow: Wait for new lines, until Ctrl-C
    """
    with ctx.scope.stream("GET", f"{_path(name)}/logs", params={"follow": follow}, timeout=None) as response:
        yield from response.iter_lines()


def deploy(ctx: Ctx, names: list[str]) -> list[App]:
    """Deploy several applications at once.

    Args:
        names: The applications
    """
    runs = [ctx.execute("rollout", {"name": name}) for name in names]
    if errors := [f"{name}: {error}" for name, run in zip(names, runs, strict=True) if (error := run.exception())]:
        raise CommandError("\n".join(errors))
    return [run.result() for run in runs]


def rollout(ctx: Ctx, name: str) -> App:
    """Start a new release, and report its progress."""
    ctx.set_status(name)
    with ctx.scope.stream("POST", f"{_path(name)}/deploy") as response:
        for line in response.iter_lines():
            done, total = line.split("/")
            ctx.set_progress(int(done), int(total))
    return app_show(ctx, name)


def service(ctx: Context, port: int = 8642) -> None:
    """Run the example service on this machine, until Ctrl-C. The password of every user is `fleet`.

    Args:
        port: The port to listen on; 0 for any
    """
    from fleet.service import Service

    with Service(port) as server:
        print(ctx.text("Serving at {url}", url=server.url), flush=True)
        server.serve_forever()


def app_names(ctx: Ctx, prefix: str) -> Iterator[str]:
    """For Tab."""
    return (app.name for app in _apps(ctx.scope))


def _apps(client: httpx.Client) -> Iterator[App]:
    page: dict[str, Any] = {"next": 0}
    while page["next"] is not None:
        page = client.get("/apps", params={"start": page["next"]}).json()
        yield from map(App.model_validate, page["apps"])


def _path(name: str) -> str:
    return f"/apps/{name}"
