"""`cmdloom schema`."""

import json

from cmdloom.executable.invocation import report, translator
from cmdloom.i18n.translator import Translator
from cmdloom.running.context import Context
from cmdloom.spec.json_schema import json_schema
from cmdloom.spec.schema import MANIFEST, SUITE

ROOTS = {"suite": SUITE, "app": MANIFEST}


def schema(ctx: Context, kind: str) -> object:
    say = translator(ctx)
    return report(ctx, json_schema(ROOTS[kind], say), [schema_text(kind, say)])


def schema_text(kind: str, say: Translator) -> str:
    return json.dumps(json_schema(ROOTS[kind], say), ensure_ascii=False, indent=2) + "\n"
