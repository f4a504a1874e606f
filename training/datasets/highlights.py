"""Picks the summaries that a pointer could write from one sentence. The others would teach it to invent."""

import re
from collections.abc import Iterator

from snippetizer.read import Page
from snippetizer.runtime.words import FUNCTION_WORDS

from .rows import Rewrite, Story

_WORD = re.compile(r"\w+")
_FUNCTION_WORDS = frozenset(_WORD.findall(" ".join(FUNCTION_WORDS)))
_NEWS_FLAG = re.compile(r"^new\s*:\s*", re.IGNORECASE)
_ENDED = re.compile(r"""[.!?]["'”’)]*$""")


def copied_highlights(story: Story) -> Iterator[Rewrite]:
    """A rewrite for each summary whose content words are all in one sentence, under the first query that it answers.

    A highlight names its query, so its sentence holds that too. A user's query may be a question, which none holds.
    """
    page = Page(story.text, "text")
    blocks = [(block.span(), block[0].lower()) for block in re.finditer(".+", page.text)]

    def sentence_with(words: set[str]) -> str | None:
        # Splitting is the slow part, and few blocks need it.
        for (start, end), block in blocks:
            if all(word in block for word in words):
                for sentence in page.after(start):
                    if sentence.start >= end:
                        break
                    if words <= content_words(page.words(sentence)):
                        return page.words(sentence)
        return None

    done = set()
    for query in story.queries:
        for reference in query.references:
            snippet = _NEWS_FLAG.sub("", reference.text)
            if snippet in done or not (words := content_words(snippet)):
                continue
            if source := sentence_with(words):
                done.add(snippet)
                yield Rewrite(query.text, source, snippet if _ENDED.search(snippet) else f"{snippet}.", "highlight")


def content_words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - _FUNCTION_WORDS
