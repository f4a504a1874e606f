"""The sentences of a document that a snippet came from."""

import re
from collections.abc import Iterable

from snippetizer.read import split_sentences

from .cases import Case, Output

_WORD = re.compile(r"\w+")
_GAP = "\n[…]\n"


def source(case: Case, outputs: Iterable[Output], *, context: bool = False) -> str:
    """The sentences behind any of `outputs`, in the document's order. `context` adds the one before each."""
    sentences = split_sentences(case.text)
    used = {number for output in outputs for number in _used(case, output, sentences)}
    if context:
        used |= {number - 1 for number in used if number} or set(range(len(sentences))[:1])
    parts = []
    for number in sorted(used):
        start, end = sentences[number]
        parts += [_GAP if context and number - 1 not in used else " ", " ".join(case.text[start:end].split())]
    return "".join(parts[1:])


def _used(case: Case, output: Output, sentences: list[tuple[int, int]]) -> list[int]:
    words = _WORD.findall(output.text.lower())
    if not words or not sentences:
        return []
    ranges = output.evidence
    if not ranges and (stretch := re.search(r"\W+".join(words), case.text, re.IGNORECASE)):
        ranges = [stretch.span()]
    touched = [
        number
        for number, (start, end) in enumerate(sentences)
        if any(first < end and start < last for first, last in ranges)
    ]
    if touched:
        return touched
    # Another system's rewrite: the best guess is the sentence that has most of its words.
    shared = [len(set(words) & set(_WORD.findall(case.text[start:end].lower()))) for start, end in sentences]
    return [shared.index(max(shared))]


def is_verbatim(text: str, document: str) -> bool:
    """Whether a snippet's words are one unbroken stretch of the document's, whatever the case and punctuation."""
    snippet, whole = (f" {' '.join(_WORD.findall(each.lower()))} " for each in (text, document))
    return snippet in whole
