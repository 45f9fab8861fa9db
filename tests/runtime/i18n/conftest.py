import pytest

from support import catalog

SUITE = """
handlers: handlers
commands:
  say:
    human_name: {key: hello}
    signature: [{name: key}, {name: values, type: object, default: {}}]
  language: {human_name: Language, signature: []}
  call: {human_name: Call, signature: [{name: act, type: any}]}
"""
HANDLERS = """
def say(ctx, key, values):
    return ctx.text(key, **values)

def language(ctx):
    return ctx.language

def call(ctx, act):
    return act(ctx)
"""


@pytest.fixture
def speaking(load):
    """An application with these catalogs: for each folder, its entries or its file's content."""

    def make(catalogs, default="en", file="messages.po"):
        files = {
            f"locales/{name}/LC_MESSAGES/{file}": catalog(content) if isinstance(content, dict) else content
            for name, content in catalogs.items()
        }
        return load(SUITE, HANDLERS, f"language: {default}", files)

    return make
