"""The plugin reads the book through desk's own commands, so it gets desk's checks and translated errors."""

from collections.abc import Iterator

from cmdloom import Context

from . import style

Row = dict[str, object]


class Style:
    def long_sentences(self, ctx: Context, chapters: list[str] | None, over: int) -> list[Row]:
        found = [(name, sentence) for name, sentence in _sentences(ctx, chapters) if len(sentence) > over]
        found.sort(key=lambda pair: len(pair[1]), reverse=True)
        return [{"chapter": name, "characters": len(sentence), "sentence": sentence} for name, sentence in found]

    def doubled_words(self, ctx: Context, chapters: list[str] | None) -> list[Row]:
        return [
            {"chapter": name, "words": words, "sentence": sentence}
            for name, sentence in _sentences(ctx, chapters)
            for words in style.doubled_words(sentence)
        ]

    def complete_chapter(self, ctx: Context, prefix: str) -> list[str]:
        return [name for name in ctx.scope.chapter_names() if name.startswith(prefix)]


def _sentences(ctx: Context, chapters: list[str] | None) -> Iterator[tuple[str, str]]:
    for name in chapters or [row["chapter"] for row in ctx.execute("list-chapters").result()]:
        ctx.set_status(ctx.text("status.reading", chapter=name))
        text = ctx.execute("get-chapter", {"chapter": name, "plain": True}).result()
        yield from ((name, sentence) for sentence in style.sentences(text))
