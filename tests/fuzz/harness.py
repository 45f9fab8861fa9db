"""What the fuzzers share. Run one as `python tests/fuzz/fuzz_specs.py -max_total_time=180`; it needs atheris."""

import os
import sys
import tempfile
from pathlib import Path

import atheris

LANGUAGES = ("en", "ja", "zh_Hans")
_scratch = tempfile.TemporaryDirectory(prefix="cmdloom-fuzz-")
SCRATCH = Path(_scratch.name)
os.environ["CMDLOOM_CACHE_DIR"] = str(SCRATCH / "cache")
# For the whole process, since cmdloom imports most of its modules when they are first needed.
atheris.instrument_imports(include=["cmdloom"]).__enter__()

SUITE = """\
version: 1
x-base: &base {human_name: {key: name}, handler: go, read_only: true}
enums: {colour: [red, green]}
groups:
  book: {description: Books, default: add, aliases: [bk], options: [{name: shelf, short: S, default: a}]}
memory_keys: [seen, said]
commands:
  book.add:
    <<: *base
    aliases: [new, b.a]
    links: show
    returns: {name: rows, type: list, items: {type: object, fields: [{name: a, type: date}]}}
    signature:
      - {name: size, type: number, min: 0, max: 9.5, default: 1, short: s}
      - {name: tags, type: list, items: colour, allowed: [red], default: [red]}
      - {name: when, type: datetime, min: 2024-01-01, default: 2024-02-01T10:00:00+09:00}
      - {name: file, type: path, pattern: '[a-z/]+', default: a/b, short: f}
      - {name: data, type: any, default: {list: [path, 1.5, ~]}}
      - {name: spot, type: object, fields: [{name: x, type: integer, default: 0}], default: {x: 1}}
      - {name: loud, type: count, short: v}
      - {name: dry_run, type: flag, short: n}
    exclusive: [[size, loud]]
    examples: [{line: /book add, result: [{a: 2024-01-01}]}]
  show:
    human_name: "Show"
    forms:
      - {handler: go, signature: []}
      - {handler: go, signature: [{name: count, type: integer, max: 9}, {name: sure, type: boolean}]}
      - {handler: go, signature: [{name: day, type: date}, {name: key, secret: true, min: 2}]}
      - {handler: go, signature: [{name: place, type: path, exists: directory}, {name: more, type: object}]}
  see: {<<: *base, signature: [{name: images, type: attachments}]}
  pack:
    <<: *base
    signature:
      - {name: mode, flags: [], switches: {-c: create, -x: extract}, default: create}
      - {name: env, type: mapping, flags: [-e, --env], default: {}}
      - {name: zero, type: flag, flags: [-0, --null]}
      - {name: tint, option: true, allowed: [always, never], default: never, bare: always, ignore_case: true}
      - {name: files, type: list, option: true, greedy: true, separator: ",", default: []}
      - {name: at, type: tuple, option: true, optional: true, fields: [{name: x}, {name: y, type: duration}]}
      - {name: price, type: decimal, option: true, optional: true, requires: [site]}
      - {name: site, type: url, option: true, optional: true}
      - {name: id, type: uuid, option: true, optional: true}
      - {name: image}
      - {name: rest, type: list, passthrough: rest, default: []}
  scale:
    <<: *base
    require_one: [[size, wait]]
    signature:
      - {name: size, type: size, option: true, optional: true}
      - {name: wait, type: duration, option: true, optional: true}
      - name: box
        type: object
        option: true
        optional: true
        fields:
          - {name: gpu, type: boolean, default: true}
          - {name: tags, type: list, default: [a]}
          - {name: disk, type: object, optional: true, fields: [{name: size, type: size}]}
  free: *base
  think: {<<: *base, input_keys: {source: seen}, renamed_keys: {seen: said}}
  both:
    human_name: Both
    flow: {sequence: [free, {loop: {step: think, times: 2}}, {decision: [free, think]}]}
"""
HANDLERS = {"go": lambda *args, **named: None}
CALLS = [
    "book add 2 red --when 2024-03-01T10:00Z -f a/b -n",
    'book.add -vv --tags=red --spot "{\\"x\\": 2}" --data 1 --no-dry-run',
    "show ３ yes",
    "show 2024-01-31 secret",
    'show --place . --more "{\\"a\\": [1.5e3, null]}"',
    "see a.png",
    "bk -Sb --shelf=c 2 green",
    "pack -x0e A=1 --tint --files a,b c --at 1.5MB 2h30m img ls -l --output",
    "pack --price 1.10 --site https://a.example/b --id 12345678-1234-5678-1234-567812345678 --tint=NEVER img",
    "scale --size 4Gi --wait PT1M30.5S --box.disk.size 9 --no-box.gpu --box.tags x",
    'scale --wait 1:30:00 --box "{\\"gpu\\": false}" --no-box.tags',
    "scale --wait 20min --box @box.yaml",
    "pack --no-env --no-files img",
    'free -- -4 "a b" C:\\dir',
]


def check_inert(text):
    """A message has no character that could drive a terminal."""
    assert not any(char < " " or "\x7f" <= char <= "\x9f" for char in text.replace("\n", "")), ascii(text)


def loaded_app():
    import cmdloom

    path, app = SCRATCH / "suite.yaml", cmdloom.App()
    path.write_text(SUITE, encoding="utf-8")
    app.register(path, HANDLERS)
    return app


def fuzz(try_one, seeds, words, **more):
    """Start from `seeds`, with `words` as pieces to splice in. An input that fails is saved in the current folder."""
    corpus, dictionary = SCRATCH / "corpus", SCRATCH / "words"
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed.encode())
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    dictionary.write_text("".join(f'"{word}"\n' for word in spelled))
    inputs = [] if any(not word.startswith("-") for word in sys.argv[1:]) else [str(corpus)]
    atheris.Setup([*sys.argv, f"-dict={dictionary}", "-timeout=20", *inputs], try_one, **more)
    atheris.Fuzz()
