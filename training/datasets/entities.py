"""Finds the named entities in a summary, which become its queries."""

import re
from collections.abc import Callable, Iterable, Sequence

from snippetizer.errors import MissingExtraError, SnippetizerError

Spans = tuple[tuple[int, int], ...]
FindEntities = Callable[[Sequence[str], str], list[Spans]]  # (summaries, their document) -> the spans in each

_WORD = re.compile(
    r"""(?:[A-Z]\.){2,}                                   # U.S.
    | Secretary\ of\ State
    | (?:St|Mt|[A-Z])\.(?=\ [A-Z])                        # St. Louis, John D. Sutter
    | (?:al-|el-)?\w+(?:(?:&|['’](?!s\b)|-(?=[A-Z]))\w+)*  # al-Assad, AT&T, O'Neill, Taylor-Johnson
    """,
    re.VERBOSE,
)
_NEXT_CAPITALISED = re.compile(r" [A-Z]\w*")
_INSIDE_NAME = re.compile(r" (?:(?:of|de|del|da|van|von|der|bin|al|la|&) )?")
_OPENS_CLAUSE = re.compile(r"""(?:^|[.!?:;]\s|--\s|\s["'“‘(])[\s"'“‘(]*$""")
_MID_SENTENCE = re.compile(r"[\w,] ")
_NEVER_A_NAME = re.compile(
    "NEW|I(?:['’].+)?|A|An|The|One|Two|Three|Four|Five|TV|CEO|Mrs?|Ms|Miss|Dr|Sir|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Capt|Rev|Prof|Jr|Sr|No"
    "|Vice|President|Prime|Minister|Secretary.*|Senator|Governor|Mayor|Judge|Chief|Chairman|Chancellor|Pope|Ex-.+"
    "|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?"
    "|January|February|March|April|May|June|July|August|September|October|November|December"
)


def capitalised_names(summaries: Sequence[str], document: str) -> list[Spans]:
    """The quick rule: runs of capitalised words, less titles, days and months."""
    return [_capitalised_runs(summary, document) for summary in summaries]


def _capitalised_runs(summary: str, document: str) -> Spans:
    spans: list[tuple[int, int]] = []
    for word in _WORD.finditer(summary):
        text, start = word[0], word.start()
        if text[0].isdigit() or text == text.lower() or _NEVER_A_NAME.fullmatch(text):
            continue
        if _OPENS_CLAUSE.search(summary, 0, start) and not _opens_with_name(word, document):
            continue
        if spans and _INSIDE_NAME.fullmatch(summary, spans[-1][1], start):
            start = spans.pop()[0]
        spans.append((start, word.end()))
    return tuple((start, end) for start, end in spans if end - start > 1)


def _opens_with_name(word: re.Match[str], document: str) -> bool:
    """Whether the first word of a clause owes its capital to more than its place, to judge by the document."""
    following = _NEXT_CAPITALISED.match(word.string, word.end())
    if following and word[0] + following[0] in document:
        return True
    in_mid_sentence = sum(bool(_MID_SENTENCE.fullmatch(before[-2:])) for before in document.split(word[0])[:-1])
    return in_mid_sentence > document.count(f" {word[0].lower()} ")


def known_names(names: Iterable[str]) -> FindEntities:
    """Finds the given names, longest first, whatever their case and their spacing around punctuation."""
    spellings = (r"\s*".join(map(re.escape, re.findall(r"\w+|\S", name))) for name in sorted(names, key=len)[::-1])
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w)", re.IGNORECASE)
    return lambda summaries, _document: [tuple(name.span() for name in pattern.finditer(each)) for each in summaries]


def load_ner(model: str) -> FindEntities:
    """A token classifier from the Hugging Face Hub or a folder, on the GPU where there is one."""
    try:
        from transformers import pipeline
    except ImportError as error:
        raise MissingExtraError("--ner", "train") from error
    try:
        tag = pipeline(
            "token-classification", model=model, aggregation_strategy="first", model_kwargs={"use_safetensors": True}
        )
    except (OSError, ValueError) as error:
        raise SnippetizerError(f"Cannot load the entity model {model}: {str(error).splitlines()[0]}") from error

    def find(summaries: Sequence[str], _document: str) -> list[Spans]:
        tagged = tag(list(summaries), batch_size=16)
        return [tuple((int(entity["start"]), int(entity["end"])) for entity in entities) for entities in tagged]

    return find
