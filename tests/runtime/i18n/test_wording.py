"""The shipped translations follow the glossary, and their fragments join well."""

import re

import pytest
from babel.messages.pofile import read_po

from support import REPOSITORY

JAPANESE = "[\u3041-\u30fa\u4e00-\u9fff]"
AVOIDED = {
    "ja": rf"(?<!次の)手順|グローバルオプション|中止|／|{JAPANESE}(\d|{{n}})|(\d|{{n}}){JAPANESE}",
    "zh_Hans": r"翻译目录|保密|而不是 {value}",
    "zh_Hant": r"命令(?!列)|文件|默認|用戶|信息|字符",
}


@pytest.mark.parametrize("language", AVOIDED)
def test_one_thing_is_written_one_way(language):
    found = []
    for folder in ("locales", "examples/desk/src/desk/locales"):
        for path in (REPOSITORY / folder / language).rglob("*.po"):
            with path.open("rb") as file:
                found += [m.id for m in read_po(file) if m.id and re.search(AVOIDED[language], "".join(m.string))]
    assert found == []


@pytest.mark.parametrize(
    ("language", "shown"),
    [
        ("ja", "面（偶数。整数。既定値：6。最小値：2）"),
        ("zh", "面（偶数；整数；默认值：6；不小于 2）"),
        ("en", "面（偶数） (integer; default: 6; at least 2)"),
    ],
)
def test_notes_join_a_bracket_that_ends_the_description(cli, language, shown):
    sides = "{name: sides, type: integer, default: 6, min: 2, description: 面（偶数）}"
    suite = f"handlers: handlers\ncommands: {{roll: {{human_name: Roll, signature: [{sides}]}}}}"
    assert shown in cli(suite, "def roll(sides): ...")(f"roll --help --lang {language}").stdout
