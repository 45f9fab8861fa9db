"""The connection to the service, its logging, and its errors in the reader's language."""

import logging
from collections.abc import Iterator

import httpx

from cmdloom import CommandError, Context


def connect(url: str, token: str | None) -> httpx.Client:
    """The scope."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=url, headers=headers, event_hooks={"response": [httpx.Response.raise_for_status]})


def reporting(ctx: Context) -> Iterator[None]:
    """Around every command."""
    logging.basicConfig(format="%(name)s: %(message)s")
    logging.getLogger("httpx").setLevel(logging.INFO if ctx.options["verbose"] else logging.WARNING)
    try:
        yield
    except httpx.TransportError as error:
        raise CommandError(ctx.text("The service at {url} does not answer.", url=ctx.options["url"])) from error
    except httpx.HTTPStatusError as error:
        reasons = {
            401: ctx.text("The service does not know you. Run: fleet login"),
            403: ctx.text("The password is wrong."),
            404: ctx.text("There is no such application."),
            409: ctx.text("An application with that name exists already."),
        }
        raise CommandError(reasons.get(error.response.status_code, str(error))) from error
