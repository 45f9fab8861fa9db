"""Random signatures: sound lines give what click and argparse give, and any words give at most a usage error."""

import argparse
import json
import random

import click
import pytest

import cmdloom

TYPES = {"string": (str, ["a", "b=c", "x,y", "é", "7"]), "integer": (int, ["0", "7", "42"]), "number": (float, ["1.5"])}
SHARED_KINDS = ["value", "flag", "count", "list", "switches", "bare", "tuple", "tuples"]
KINDS = {"click": [*SHARED_KINDS, "case"], "argparse": [*SHARED_KINDS, "greedy", "constants"]}


def application(folder, signatures):
    commands = {f"c{n}": {"human_name": "Go", "handler": "go", "signature": each} for n, each in enumerate(signatures)}
    (folder / "suite.yaml").write_text(json.dumps({"commands": commands}), "utf-8")
    app = cmdloom.App()
    app.register(folder / "suite.yaml", {"go": lambda **named: named})
    return app


class Option:
    """One random option, as each of the three libraries declares it."""

    def __init__(self, rng, letter, kind):
        self.name, self.kind, self.type = f"opt_{letter}", kind, rng.choice(list(TYPES))
        spellings = [f"-{letter}", f"--{letter}-long", f"--{letter}-other"]
        self.flags = rng.sample(spellings, rng.randint(1, 3))
        self.off = f"--{letter}-off"

    def spec(self):
        pair = {"type": "tuple", "fields": [{"name": name, "type": self.type} for name in "xy"]}
        fields = {
            "value": {"type": self.type},
            "flag": {"type": "flag"},
            "count": {"type": "count"},
            "list": {"type": "list", "items": self.type},
            "greedy": {"type": "list", "items": self.type, "greedy": True},
            "switches": {"type": "boolean", "switches": {self.off: False}},
            "constants": {"type": "list", "flags": [], "switches": {flag: flag for flag in self.flags}},
            "bare": {"bare": "auto"},
            "case": {"allowed": ["Red", "green"], "ignore_case": True},
            "tuple": pair,
            "tuples": {"type": "list", "items": pair},
        }
        return {"name": self.name, "flags": self.flags, "optional": True} | fields[self.kind]

    def for_click(self):
        kind = TYPES[self.type][0]
        settings = {
            "value": {"type": kind},
            "flag": {"is_flag": True},
            "count": {"count": True},
            "list": {"type": kind, "multiple": True},
            "switches": {"default": None},
            "bare": {"is_flag": False, "flag_value": "auto"},
            "case": {"type": click.Choice(["Red", "green"], case_sensitive=False)},
            "tuple": {"type": kind, "nargs": 2},
            "tuples": {"type": kind, "nargs": 2, "multiple": True},
        }
        first = self.flags[0] + f"/{self.off}" * (self.kind == "switches")
        return click.Option([first, *self.flags[1:], self.name], **settings[self.kind])

    def add_to(self, parser):
        kind = TYPES[self.type][0]
        if self.kind == "constants":
            for flag in self.flags:
                parser.add_argument(flag, dest=self.name, action="append_const", const=flag)
            return
        settings = {
            "value": {"type": kind},
            "flag": {"action": "store_true"},
            "count": {"action": "count", "default": 0},
            "list": {"type": kind, "action": "append"},
            "greedy": {"type": kind, "action": "extend", "nargs": "+"},
            "switches": {"action": "store_const", "const": True},
            "bare": {"nargs": "?", "const": "auto"},
            "tuple": {"type": kind, "nargs": 2},
            "tuples": {"type": kind, "nargs": 2, "action": "append"},
        }
        parser.add_argument(*self.flags, dest=self.name, **settings[self.kind])
        if self.kind == "switches":
            parser.add_argument(self.off, dest=self.name, action="store_const", const=False)

    def use(self, rng):
        flag = rng.choice(self.flags + [self.off] * (self.kind == "switches"))
        counts = {"value": 1, "list": 1, "case": 1, "tuple": 2, "tuples": 2}
        count = (counts | {"greedy": rng.randint(1, 3), "bare": rng.randint(0, 1)}).get(self.kind, 0)
        words = rng.choices(["RED", "Green"] if self.kind == "case" else TYPES[self.type][1], k=count)
        if count == 1 and rng.random() < 0.4:
            return [flag + "=" * (len(flag) > 2) + words[0]]
        return [flag, *words]


def random_case(rng, peer):
    options = [Option(rng, letter, rng.choice(KINDS[peer])) for letter in "abcde"[: rng.randint(1, 5)]]
    shapes = ["", "1", "11", "1?", "1*", "+", "+1", "*1", *(["?1", "??1", "?+"] if peer == "argparse" else [])]
    return options, rng.choice(shapes)


def signature_of(options, shape):
    fields = {"1": {}, "?": {"optional": True}, "*": {"type": "list", "optional": True}, "+": {"type": "list"}}
    return [*(option.spec() for option in options), *({"name": f"p{n}", **fields[s]} for n, s in enumerate(shape))]


def sound_line(rng, options, shape, peer):
    ranges = {"1": (1, 1), "?": (0, 1), "*": (0, 3), "+": (1, 3)}
    values = [f"w{n}" for n in range(sum(rng.randint(*ranges[each]) for each in shape))]
    words, is_open, ends_with_flag = [], False, False
    for option in rng.choices(options, k=rng.randint(0, 5)):
        if peer == "click" and values and not is_open and rng.random() < 0.3:  # argparse takes them only in one run.
            words.append(values.pop(0))
            ends_with_flag = False
        use = option.use(rng)
        takes_none = option.kind in ("flag", "count") and len(use[0]) == 2
        if ends_with_flag and use[0][1] != "-" and "=" not in use[0] and rng.random() < 0.5:
            use[0] = words.pop() + use[0][1:]
        words += use
        is_open, ends_with_flag = option.kind in ("bare", "greedy"), takes_none
    return words + ["--"] * bool(values and (is_open or rng.random() < 0.2)) + values


def by_click(options, shape, words):
    arguments = (
        click.Argument([f"p{n}"], required=s in "1+", nargs=-1 if s in "*+" else 1) for n, s in enumerate(shape)
    )
    command = click.Command("go", params=[*(option.for_click() for option in options), *arguments])
    return command.make_context("go", list(words)).params


def by_argparse(options, shape, words):
    parser = argparse.ArgumentParser(add_help=False)
    for option in options:
        option.add_to(parser)
    for number, each in enumerate(shape):
        parser.add_argument(f"p{number}", nargs=None if each == "1" else each)
    return vars(parser.parse_args(words))


def comparable(values):
    """A list that was not given is None or empty, depending on the library."""
    return {name: None if value == [] else value for name, value in json.loads(json.dumps(values)).items()}


@pytest.mark.parametrize(("peer", "parse"), [("click", by_click), ("argparse", by_argparse)])
def test_sound_lines_give_the_same_values(tmp_path, peer, parse):
    rng = random.Random(1)
    cases = [random_case(rng, peer) for _ in range(30)]
    with application(tmp_path, [signature_of(*case) for case in cases]) as app:
        for number, (options, shape) in enumerate(cases):
            for words in (sound_line(rng, options, shape, peer) for _ in range(12)):
                ours = app.execute_line(" ".join([f"/c{number}", *words])).result()
                assert comparable(ours) == comparable(parse(options, shape, words)), (
                    signature_of(options, shape),
                    words,
                )


PAIR = {"type": "tuple", "fields": [{"name": "x"}, {"name": "y", "type": "size", "secret": True}]}
SCALARS = [{"type": name} for name in ("string", "boolean", "decimal", "duration", "size", "url", "uuid", "any")]
CONTAINERS = [PAIR, {"type": "list", "items": PAIR}, {"type": "mapping", "items": "duration", "separator": ","}]
CONTAINERS += [{"type": "list", "items": "mapping"}, {"type": "list", "items": "decimal", "separator": ","}]
OPTIONS = [
    *SCALARS,
    *CONTAINERS,
    {"type": "count", "switches": {"--none": 0}},
    {"type": "list", "items": "duration", "bare": ["1s"], "greedy": True, "switches": {"+s": "2s"}},
    {"type": "list", "items": PAIR, "greedy": True},
    {"type": "size", "bare": "1kB", "attached": True},
    {"type": "boolean", "bare": False},
]
WORDS = ["-a", "-0", "-ab", "-a0", "-0b=", "--b", "--b=", "--b=1", "-lf", "-lf=1", "--none", "--none=1", "+s", "--p0"]
WORDS += ["--p1", "--no-o0", "--", "-", "-=", "-a-", "-x", "--x", "1", "-1", "1s", "k=1", "=", "1,2", "{}", "[1]", '""']
WORDS += ["－a", "１", "-a=1", "-0.5", "true"]


def random_signature(rng):
    spellings = rng.sample([["-a"], ["-0"], ["--b", "-b"], ["-lf"]], rng.randint(1, 4))
    pairs = enumerate(zip(spellings, rng.sample(OPTIONS, 4), strict=False))
    signature = [
        {"name": f"o{n}", "flags": flags, "optional": rng.random() < 0.9, **each} for n, (flags, each) in pairs
    ]
    signature[-1]["requires"] = ["o0"] if len(signature) > 1 and rng.random() < 0.3 else []
    for number in range(rng.randint(0, 2)):
        signature.append({"name": f"p{number}", "optional": rng.random() < 0.6, **rng.choice(SCALARS + CONTAINERS)})
    if rng.random() < 0.5 and not any(each["name"][0] == "p" and "items" in each for each in signature):
        signature.append(
            {"name": "rest", "type": "list", "default": [], "passthrough": rng.choice(["rest", "unknown"])}
        )
    return signature


def test_any_words_give_a_result_or_a_usage_error(tmp_path):
    rng, successes = random.Random(1), 0
    signatures = [random_signature(rng) for _ in range(30)]
    with application(tmp_path, signatures) as app:
        for number, signature in enumerate(signatures):
            for _ in range(50):
                line = " ".join([f"/c{number}", *rng.choices(WORDS, k=rng.randint(0, 6))])
                error = app.execute_line(line).exception()
                assert isinstance(error, cmdloom.UsageError | None), (signature, line)
                successes += error is None
    assert successes > 50
