"""The framework's catalogs hold exactly the messages that it uses, in every language."""

import ast
import re
from dataclasses import is_dataclass
from functools import cache
from itertools import product

import pytest
import yaml
from babel.messages.pofile import read_po

from cmdloom.compiler import schema
from cmdloom.runtime.model import CONFIG_OPTIONS, GLOBAL_OPTIONS, MEMORY_OPTIONS
from cmdloom.runtime.types import all_types
from cmdloom.runtime.types.scalars import SHORTHANDS
from cmdloom.tools.diffing.changes import KIND_OF, KINDS
from cmdloom.tools.importing.program import REASONS
from cmdloom.tools.translating.project_catalogs import EXCEPTIONS, FOR_USERS, is_builtin_text, is_for_users
from support import REPOSITORY

TYPES = all_types()
LANGUAGES = ("en", "ja", "zh_Hans")
SPEAKERS = {"Message", "say", "_say", "self", "translator"}
SIDES, UNITS = ("min", "max"), ("value", "items", "characters")
EXISTS, SEVERITIES = ("file", "directory", "any"), ("destructive", "non-destructive")


def shapes(node=None, seen=None):
    """Every shape of the spec's schema, at any depth."""
    node, seen = (vars(schema), {}) if seen is None else (node, seen)
    if is_dataclass(type(node)) and type(node).__module__ == schema.__name__ and id(node) not in seen:
        seen[id(node)] = node
        node = vars(node)
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, tuple) else ():
        if part is not vars(schema)["__builtins__"]:
            shapes(part, seen)
    return list(seen.values())


# A diagnostic names a record that lacks a required field, or that has a field of its owner's.
NAMED_RECORDS = [
    *(shape for shape in shapes() if getattr(shape, "required", ())),
    *schema.OWNERS,
    *schema.OWNERS.values(),
]

# For each key that the source builds with an f-string: the values that each of its holes can take.
FAMILIES = {
    "batch.{}": [("batchable", "single")],
    "diff.change.{}": [KIND_OF],
    "diff.kind.{}": [KINDS],
    "expected.{}": [set(TYPES) - {"any"}],
    "field.{}": [{name for shape in shapes() for name in getattr(shape, "fields", ())}],
    "i18n.count.{}": [("added", "restored", "fuzzy", "obsolete")],
    "i18n.fault.{}": [("missing", "fuzzy", "stale", "placeholders", "unused")],
    "import.reason.{}": [REASONS],
    "limit.exists.{}": [EXISTS],
    "limit.if_exists.{}": [EXISTS[:2]],
    "limit.{}.{}": [SIDES, UNITS],
    "note.{}": [("stdin", "prompt", "secret", "ignore_case", "writable")],
    "note.exists.{}": [EXISTS],
    "note.if_exists.{}": [EXISTS[:2]],
    "note.{}.value": [SIDES],
    "note.{}.{}": [SIDES, UNITS],
    "option.{}": [[option.name for option in GLOBAL_OPTIONS + MEMORY_OPTIONS + CONFIG_OPTIONS]],
    "record.{}": [{record.name for record in NAMED_RECORDS}],
    "severity.{}": [SEVERITIES],
    "severity.{}.meaning": [SEVERITIES],
    "severity.{}.synonyms": [SEVERITIES],
    "shape.{}": [{shape.kind for shape in shapes() if not isinstance(shape, schema.Value | schema.Field)}],
    "type.{}": [{*TYPES, *SHORTHANDS} - {"list"}],
}


def spellings(node):
    """The keys that an expression may give, with `{}` for each hole of an f-string."""
    if isinstance(node, ast.IfExp):
        return spellings(node.body) + spellings(node.orelse)
    if isinstance(node, ast.JoinedStr):
        return ["".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)]
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


@cache
def calls(folder=""):
    """Each use of a message: its spelling, and the names of the values passed (None if they can't be told)."""
    found = []
    root = REPOSITORY / "framework/cmdloom" / folder
    sources = [path.read_bytes() for path in root.rglob("*.py")]
    sources += (call for path in root.rglob("*.jinja") for call in re.findall(rb"say\([^)~]*\)", path.read_bytes()))
    for source in sources:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and node.args:
                callee = node.func.func if isinstance(node.func, ast.Call) else node.func  # translator(ctx)("key")
                name = getattr(callee, "id", None) or getattr(callee, "attr", None)
                passed = {keyword.arg for keyword in node.keywords}
                if name in SPEAKERS:
                    found += [(key, None if None in passed else passed) for key in spellings(node.args[0])]
    return found


def members(spelling):
    return [spelling.format(*values) for values in product(*FAMILIES[spelling])] if spelling in FAMILIES else []


def spec_keys(node):
    if isinstance(node, dict) and set(node) == {"key"}:
        return {node["key"]}
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return set().union(*map(spec_keys, parts))


def used(domain):
    if domain == "cmdloom":
        return {key for spelling, _ in calls() for key in members(spelling) or [spelling] if "{}" not in key}
    paths = [REPOSITORY / "app.yaml", *(REPOSITORY / "command_specs").rglob("*.y*ml")]
    return spec_keys([yaml.safe_load(path.read_bytes()) for path in paths])


@cache
def entries(domain, language):
    """Each usable entry's forms."""
    with (REPOSITORY / "locales" / language / "LC_MESSAGES" / f"{domain}.po").open("rb") as file:
        messages = [message for message in read_po(file, abort_invalid=True) if message.id and not message.fuzzy]
    forms = {m.id[0]: m.string for m in messages if m.pluralizable}
    forms |= {m.id: [m.string] for m in messages if not m.pluralizable}
    return {key: texts for key, texts in forms.items() if all(texts)}


def placeholders(*texts):
    return set(re.findall(r"\{([^{}\s]+)\}", " ".join(texts)))


def test_every_family_of_keys_is_listed():
    assert {spelling for spelling, _ in calls() if "{}" in spelling} == set(FAMILIES)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("domain", ["cmdloom", "messages"])
class TestEachCatalog:
    def test_has_every_key_in_use(self, domain, language):
        assert sorted(used(domain) - set(entries(domain, language))) == []

    def test_has_no_key_that_nothing_uses(self, domain, language):
        assert sorted(set(entries(domain, language)) - used(domain)) == []

    def test_has_the_placeholders_of_english(self, domain, language):
        own, wrong = entries(domain, language), []
        for key, english in entries(domain, "en").items():
            free = {"n"} if len(english) > 1 else set()
            wrong += [key for text in own.get(key, ()) if placeholders(text) - free != placeholders(*english) - free]
        assert wrong == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_placeholder_is_given_a_value(language):
    unfilled = []
    for spelling, passed in calls():
        for key in members(spelling) or [spelling]:
            texts = entries("cmdloom", language).get(key, ())
            needed = placeholders(*texts) | ({"n"} if len(texts) > 1 else set())
            unfilled += [(key, name) for name in needed - passed] if passed is not None else []
    assert unfilled == []


@cache
def for_users():
    """The English of what an application's users see."""
    builtins = {key: forms for key, forms in entries("messages", "en").items() if is_builtin_text(key)}
    return {key: forms for key, forms in (builtins | entries("cmdloom", "en")).items() if is_for_users(key)}


def test_the_users_part_names_only_keys_that_exist():
    assert FOR_USERS - {name for key in for_users() for name in (key, key.partition(".")[0])} == set()
    assert EXCEPTIONS - set(entries("cmdloom", "en")) == set()


def test_one_catalog_can_hold_the_messages_and_every_text_of_the_builtins():
    names = next(shape for shape in shapes() if "builtins" in getattr(shape, "fields", ())).fields["builtins"]
    paths = [REPOSITORY / "command_specs" / f"{name}.yaml" for name in names.shape.item.words]
    keys = spec_keys([yaml.safe_load(path.read_bytes()) for path in paths])
    assert [key for key in keys if not is_builtin_text(key) or key in entries("cmdloom", "en")] == []


@pytest.mark.parametrize("folder", ["terminal", "config", "help", "runtime/types"])
def test_what_a_command_line_says_is_in_the_users_part(folder):
    keys = {key for spelling, _ in calls(folder) for key in members(spelling) or [spelling]}
    for_models = ("agent.", "skill.", "tool.")
    assert sorted(key for key in keys - set(for_users()) - EXCEPTIONS if not key.startswith(for_models)) == []


def test_traditional_chinese_has_exactly_the_users_part():
    own = entries("cmdloom", "zh_Hant")
    assert sorted(own) == sorted(for_users())
    assert [key for key, texts in own.items() if placeholders(*texts) != placeholders(*for_users()[key])] == []
    "".join(text for texts in own.values() for text in texts).encode("cp950")  # Big5 has no simplified characters.


def test_a_fragment_that_users_see_has_a_note():
    with (REPOSITORY / "locales/en/LC_MESSAGES/cmdloom.po").open("rb") as file:
        bare = [m.id if isinstance(m.id, str) else m.id[0] for m in read_po(file) if not m.auto_comments]
    fragments = ("expected.", "limit.", "list.", "note.", "os.", "severity.", "type.", "usage.")
    has_no_words = [key for key, forms in for_users().items() if not re.search(r"\w", re.sub(r"{\w+}", "", forms[0]))]
    assert [key for key in bare if key.startswith(fragments) or key in has_no_words] == []
