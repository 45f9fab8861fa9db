"""Whatever authors and translators do between extracts, no work is lost and no outdated translation is shown."""

import random
import re

import pytest
from babel.messages.pofile import escape

from support import catalog

KEYS = [f"key.{letter}" for letter in "abcdef"]
PIECES = ["word", "語", '"', "\\", "a\nb", "#", "#~", "msgid", "%s", "x" * 90, "\t", " ", "\u2028"]


def some_text(rng, number):
    return f"<{number}" + "".join(rng.choices(PIECES, k=rng.randrange(5))) + rng.choice([">", "\\"])


def rewrite(shop, language, key, text, comment=None):
    """Do as a translator would: fill in the entry, confirm it, and perhaps leave a comment."""
    blocks = shop.text(language).rstrip("\n").split("\n\n")
    (index,) = (index for index, block in enumerate(blocks) if f'\nmsgid "{key}"' in f"\n{block}")
    kept = [line for line in blocks[index].split("\n") if not re.match("#,|#\\||msgstr", line)]
    blocks[index] = "\n".join([*([f"# {comment}"] if comment else []), *kept, f"msgstr {escape(text)}"])
    shop.path(language).write_bytes(("\n\n".join(blocks) + "\n").encode())


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_lose_nothing(shop, msgfmt, seed):
    rng = random.Random(seed)
    english, japanese, comments, outdated = {}, {}, {key: [] for key in KEYS}, set()
    shop.write(shop.path("ja"), catalog({}))
    for step in range(16):
        used = rng.sample(KEYS, rng.randint(2, len(KEYS)))
        shop.write("handlers.py", "".join(f"ctx.text({key!r})\n" for key in used))
        if rng.random() < 0.2:
            shop.write("broken.py", "def (")
            before = shop.files()
            assert (shop("extract").code, shop.files()) == (3, before)
            (shop.root / "broken.py").unlink()
        assert shop("extract").code == 0
        for key in used:
            if key not in english or rng.random() < 0.3:
                english[key] = some_text(rng, step)
                rewrite(shop, "en", key, english[key])
                outdated |= {key} & japanese.keys()
        if rng.random() < 0.4:
            continue  # The new texts may go out of use before an extract has seen them.
        shop.extract()
        found = shop.read("ja")
        for key in KEYS:
            entry = found[key] if key in used else found.obsolete.get(key)
            assert (entry.string if entry else "") == japanese.get(key, "")
            assert [line for line in (entry.user_comments if entry else []) if line[:1] != "|"] == comments[key]
            assert key not in used or entry.fuzzy == (key in outdated)
        for key in rng.sample(used, 2):
            japanese[key], comment = some_text(rng, step), rng.choice([None, "Asked.", f"Note {step} " * 20 + "\\"])
            comment = comment and f"{step}: {comment}"
            rewrite(shop, "ja", key, japanese[key], comment)
            comments[key][:0] = [comment] if comment else []
            outdated.discard(key)
    shop.extract()
    assert japanese
    assert msgfmt(shop.files()) == []
