"""A spec at a limit loads, and one past it is refused within a cap on memory and time."""

import pytest

import cmdloom

MB = 1 << 20
GO = "{human_name: Go, handler: 'handlers:go'"
SUITE = f"commands: {{go: {GO}}}}}\n"
HANDLERS = "def go(*args, **named): return 'went'"
MAIN = "import cmdloom, sys; cmdloom.main(sys.argv.pop(1))"


def of_bytes(size):
    return "#" + "x" * (size - 2) + "\n"


def of_depth(depth):
    return "x-a: " + "[" * (depth - 1) + "]" * (depth - 1) + "\n"


def of_depth_by_aliases(depth):
    return "x-1: &a1 a\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(2, depth + 1))


def of_nodes(nodes):
    thousands, rest = divmod(nodes - 1004, 1000)  # The root, two keys, the second list and the first with its items.
    return f"x-a: &a [{'0,' * 999}]\nx-b: [{'*a,' * thousands}{'0,' * rest}]\n"


def of_text_by_aliases(size):
    times, rest = divmod(size - len("x-ax-b"), 1024)
    return f"x-a: &a {'x' * 1024}\nx-b: [{'*a,' * (times - 1)}{'x' * rest}]\n"


LIMITS = [
    (of_bytes, 16 * MB, "the file is larger than 16 MB"),
    (of_depth, 64, "nested more than 64 levels deep"),
    (of_depth_by_aliases, 64, "nested more than 64 levels deep"),
    (of_nodes, 2_000_000, "more than 2,000,000 nodes"),
    (of_text_by_aliases, 16 * MB, "with its aliases expanded, the file is larger than 16 MB"),
]


@pytest.mark.parametrize("file", ["command_specs/more.yaml", "app.yaml"])
@pytest.mark.parametrize(("text", "limit", "said"), LIMITS, ids=[row[0].__name__ for row in LIMITS])
def test_each_limit_is_exact(project, load, capped, file, text, limit, said):
    assert load(SUITE, HANDLERS, files={file: text(limit).encode()}).execute("go").result() == "went"
    root = project(SUITE, HANDLERS, files={file: text(limit + 1).encode()})
    with pytest.raises(cmdloom.SpecError, match=said):
        cmdloom.App.load(root)
    done = capped(MAIN, root, "go")
    assert (done.returncode, said in done.stderr, len(done.stderr) < 600) == (3, True, True), done.stderr


def laughs(pattern):
    return "x-0: &a0 {k: v}\n" + "".join(f"x-{n + 1}: &a{n + 1} {pattern % (f'*a{n},' * 9)}\n" for n in range(30))


FAR_PAST = {
    "aliases of aliases": (laughs("[%s]"), "2,000,000 nodes"),
    "merges of merges": (laughs("{<<: [%s]}"), "2,000,000 nodes"),
    "nodes without aliases": ("x-a: [" + "a," * 3 * MB + "]", "2,000,000 nodes"),
    "a million brackets": ("x-a: " + "[" * MB, "64 levels"),
    "a million dashes": ("- " * MB, "64 levels"),
    "an alias in itself": ("x-a: &a [*a]", "contains itself"),
    "a merge of itself": ("x-a: &a {b: {<<: *a}}", "contains itself"),
    "a name of many parts": (f"commands:\n  ? {'a.' * 100_000}a\n  : {GO}}}", "64 levels"),
}


@pytest.mark.parametrize("shape", FAR_PAST)
def test_far_past_a_limit(project, capped, shape):
    text, said = FAR_PAST[shape]
    done = capped(MAIN, project(text.encode(), HANDLERS), "go")
    assert (done.returncode, said in done.stderr) == (3, True), done.stderr


@pytest.mark.parametrize(("text", "limit", "said"), LIMITS[1:4], ids=[row[0].__name__ for row in LIMITS[1:4]])
def test_a_long_file_has_the_same_limits(project, load, text, limit, said):
    """A file with this many commas is measured before it is read."""
    padding = f"# {',' * MB}\n"
    assert load(SUITE, HANDLERS, app=text(limit) + padding).execute("go").result() == "went"
    with pytest.raises(cmdloom.SpecError, match=said):
        cmdloom.App.load(project(SUITE, HANDLERS, app=text(limit + 1) + padding))


def test_a_file_larger_than_memory_is_not_read(project, capped):
    root = project("")
    with (root / "command_specs/suite.yaml").open("wb") as file:
        file.truncate(1024 * MB)
    assert "larger than 16 MB" in capped(MAIN, root, "go").stderr


def commands(count, fields, before=""):
    return before + "commands:\n" + "".join(f"  c{n}: {fields(n)}\n" for n in range(count))


def chain(length, last="go"):
    def flow(n):
        return f"{{human_name: F, flow: {{sequence: [{f'c{n + 1}' if n + 1 < length else last}]}}}}"

    return commands(length, flow) + f"  go: {GO}}}\n"


def test_flows_nest_64_deep(project, tool):
    root = project(chain(64), HANDLERS)
    assert tool("-C", root, "run", "c0")[:2] == (0, "went\n")
    assert tool("-C", root, "check").code == 0
    with pytest.raises(cmdloom.SpecError, match=r'"c0", with .* is nested more than 64 levels') as caught:
        cmdloom.App.load(project(chain(65), HANDLERS))
    assert len(caught.value.problems) == 1


def words(stem, count):
    return "[" + ", ".join(f"{stem}{n}" for n in range(count)) + "]"


def with_fields(fields):
    return f"commands: {{go: {GO}, {fields}}}}}\n"


# At these sizes, time that grows with the square is far over the cap.
AWKWARD = {
    "aliases": (lambda: with_fields(f"aliases: {words('a', 40_000)}"), 0),
    "enum values": (
        lambda: (
            f"enums: {{e: {words('v', 70_000)}}}\n"
            + with_fields(f"signature: [{{name: x, type: list, items: e, default: {words('v', 70_000)}}}]")
        ),
        0,
    ),
    "unknown fields": (lambda: with_fields(", ".join(f"f{n}: x" for n in range(6000))), 6000),
    "unknown types": (
        lambda: commands(
            2500,
            lambda n: f"{GO}, signature: [{{name: x, type: kindx{n}}}]}}",
            "enums:\n" + "".join(f"  kind{n}: [a]\n" for n in range(2500)),
        ),
        2500,
    ),
    "unknown steps": (lambda: commands(4000, lambda n: f"{{human_name: F, flow: {{sequence: [cx{n}]}}}}"), 4000),
    "uses of a long enum": (
        lambda: (
            commands(4000, lambda n: f"{GO}, returns: {{type: e}}}}", f"enums: {{e: {words('v', 30_000)}}}\n")
            + f"  go: {GO}}}\n"
        ),
        0,
    ),
    "a chain of flows": (lambda: chain(3000), 3000 - 64),
    "a ring of flows": (lambda: chain(3000, "c0"), 3000),
}


@pytest.mark.parametrize("shape", AWKWARD)
def test_an_awkward_shape_below_the_limits_stays_within_the_cap(project, capped, shape):
    text, mistakes = AWKWARD[shape]
    done = capped(MAIN, project(text().encode(), HANDLERS), "go")
    assert (done.returncode, done.stderr.count(": error: ")) == (3 if mistakes else 0, mistakes)


def test_a_catalog_with_a_long_text_stays_within_the_cap(project, capped):
    files = {"locales/en/LC_MESSAGES/messages.po": f'msgid "k"\nmsgstr "a{" " * MB}b"\n'.encode()}
    root = project(SUITE, "def go(ctx): return len(ctx.text('k'))", files=files)
    assert capped(MAIN, root, "go").stdout == f"{MB + 2}\n"


def test_a_refusal_lists_only_the_first_of_many_values(load):
    app = load(with_fields(f"signature: [{{name: x, allowed: {words('value', 500)}}}]"), HANDLERS)
    assert app.execute_line("/go value499").result() == "went"
    message = str(app.execute_line("/go valeu499").exception())
    assert ("value49, ..." in message, "value50" in message, '"value499"?' in message) == (True, False, True)


def test_parameters_that_share_an_enum_keep_its_values_in_the_cache(project):
    parameters = "[{name: a, type: e}, {name: b, type: f}, {name: c, type: list, items: e}, {name: d, type: f}]"
    root = project("enums: {e: [x, y], f: [z]}\n" + with_fields(f"signature: {parameters}"), HANDLERS)
    for _ in ("cold", "warm"):
        signature = cmdloom.App.load(root).commands["go"].signature
        assert [(each.items or each).enum for each in signature] == [("x", "y"), ("z",)] * 2
