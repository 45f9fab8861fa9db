"""Any text as a line runs or is a `UsageError`, and quoted words are read back as they were."""

from harness import CALLS, LANGUAGES, check_inert, fuzz, loaded_app

import cmdloom
from cmdloom.runtime.lines import quote_word, scan_line, split_line

APP = loaded_app()


def try_one(data):
    line = data.decode(errors="surrogateescape")
    words = [word.text for word in scan_line(line)]
    assert split_line("/" + " ".join(map(quote_word, words))) == words
    error = APP.execute_line("/" + line, language=LANGUAGES[len(data) % len(LANGUAGES)]).exception()
    if error is not None:
        if not isinstance(error, cmdloom.UsageError):
            raise error  # No handler here fails, so a `CommandError` hides a fault of the framework.
        check_inert(str(error))


fuzz(try_one, CALLS, [*{word for call in CALLS for word in call.split()}, "\u3000", "／", '\\"', "²", "\\ud800"])
