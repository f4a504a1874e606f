"""One document on its way through the flow, and the snippets that can be made of it."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from .document import Document, Span
from .fallback import cut
from .language import fold, is_english
from .mark import highlights
from .passage import Passage, make_passage
from .query import Query
from .read import Page
from .select import Choice, first_query_sentence, select, select_unmatched
from .snippet import FallbackReason, Snippet
from .traced import Range, Traced

if TYPE_CHECKING:
    from .runtime.summarizer import Summarizer

_MOST_MATCHES = 500
_SURROUNDINGS = 300  # characters on each side


class Hit:
    """A document, read for one query and limit."""

    def __init__(self, query: Query, document: Document, limit: int) -> None:
        texts = document.texts
        spans = (span for span in islice(document.matches, _MOST_MATCHES) if 0 <= span.value < len(texts))
        self.query = query.with_words(texts[span.value][span.start : span.end] for span in spans)
        self._marked = self.query
        self._pages = [Page(text, document.format) for text in texts]
        self._title, self._limit = document.title, limit

    def choices(self) -> list[Choice]:
        """Its best sentences, best first. If a near form chose one, the hit's query gains that form."""
        if choices := select(self.query, self._pages, self._title, self._limit):
            return choices
        choices, form = select_unmatched(self.query, self._pages, self._title)
        if form:
            self.query = self.query.with_words([form])
        return choices

    def passage(self, choice: Choice) -> Passage:
        return make_passage(self._pages[choice.value], choice.value, choice.sentence, choice.heading, self._limit)

    def is_english(self, choice: Choice) -> bool:
        page, sentence = self._pages[choice.value], choice.sentence
        surroundings = page.text[max(sentence.start - _SURROUNDINGS, 0) : sentence.end + _SURROUNDINGS]
        return is_english(page.words(sentence), surroundings)

    def baseline(self) -> Snippet:
        """The first query sentence, as it is stored. Only HTML is reduced to its visible text."""
        choice = first_query_sentence(self.query, self._pages)
        if not choice:
            return Snippet("", "first-query-sentence")
        page, sentence = self._pages[choice.value], choice.sentence
        start, end = page.visible.origins(sentence.start, sentence.end)[0]
        text = page.text[sentence.start : sentence.end] if page.is_html else page.stored[start:end]
        evidence = (Span(choice.value, start, end),)
        return Snippet(text, "first-query-sentence", None, highlights(self._marked, text), evidence)

    def extract(self, passage: Passage | None, reason: FallbackReason | None) -> Snippet:
        """The fallback: a passage, cut if it must be."""
        if passage is None:
            return Snippet("", "extractive", fallback_reason=reason)
        text, kept, truncated = passage.text, [(0, len(passage.text))], not passage.fits(self._limit)
        if truncated:
            text, kept = cut(passage, self.query.find(fold(text)), self._limit)
        return Snippet(
            text, "extractive", None, highlights(self._marked, text), passage.evidence(kept), truncated, reason
        )

    def rewritten(self, passage: Passage, text: str, sources: Sequence[Range], model: str) -> Snippet:
        """A draft of a passage."""
        worded = [(start, end) for start, end in sources if any(map(str.isalnum, passage.text[start:end]))]
        return Snippet(text, "abstractive", model, highlights(self._marked, text), passage.evidence(worded))

    def summarized(self, summarizer: "Summarizer") -> Snippet:
        """What a `paper` model makes of the whole text of the first value that has any."""
        for value, page in enumerate(self._pages):
            if page.at(0):
                summary = summarizer.summarize(self.query.text, page.text)
                if not summary.text:
                    break
                passage = Passage(Traced(summary.text), value, (), (), (False, False), is_prose=True)
                shown = self.extract(passage, None)
                origins = (origin for source in summary.sources for origin in page.visible.origins(*source))
                evidence = tuple(Span(value, *origin) for origin in origins)
                return Snippet(shown.text, "abstractive", summarizer.id, shown.highlights, evidence, shown.truncated)
        choices = self.choices()
        return self.extract(self.passage(choices[0]) if choices else None, "check" if choices else "empty")
