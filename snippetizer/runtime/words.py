"""The rewriter's symbols: a sentence's own words, and the few function words and marks that it may add.

A symbol below `FIRST_WORD` is a function word; `FIRST_WORD + i` is the sentence's word `i`. Stored models depend on how
words are split and numbered here, so a change needs a new model format.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

END, START, OPEN_QUOTE, CLOSE_QUOTE = range(4)
# There is no `not`: the model can lose a negation, which the check sees, but never make one up.
FUNCTION_WORDS = (
    *("", "", '"', '"', ".", ",", ":", ";", "(", ")", "'s", "a", "an", "the", "is", "are", "was", "were", "be"),
    *("been", "has", "have", "had", "will", "can", "do", "does", "did", "and", "or", "but", "of", "in", "on", "at"),
    *("to", "for", "from", "by", "with", "as", "that", "who", "which", "it", "its", "they", "their", "he", "his"),
    *("she", "her", "this", "there", "says", "said"),
)
FIRST_WORD = len(FUNCTION_WORDS)

_WORD = re.compile(
    r"""(?:[A-Za-z]\.){2,}(?=\s*\w)
      | (?<=\w)['’]s\b
      | [\w\u0300-\u036f]+ (?: (?:[-./@&] | ['’](?!s\b) | (?<=\d)[,:](?=\d)) [\w\u0300-\u036f]+ )*
      | --+ | \.\.\. | \S""",
    re.VERBOSE,
)
_CLOSERS = frozenset((*".,;:!?)]}%”", "'s", "’s"))
_OPENERS = frozenset("([{“‘$£€#")
_QUOTES = frozenset("\"'’`")


@dataclass(frozen=True, slots=True)
class Word:
    """A word or mark. One that `closes` takes no space before it, and one that `opens` takes none after."""

    text: str
    start: int = 0
    end: int = 0
    opens: bool = False
    closes: bool = False


_FUNCTIONS = tuple(
    Word(text, opens=symbol == OPEN_QUOTE or text in _OPENERS, closes=symbol == CLOSE_QUOTE or text in _CLOSERS)
    for symbol, text in enumerate(FUNCTION_WORDS)
)
_FUNCTION_COSTS = [len(word.text) + (bool(word.text) and not word.opens and not word.closes) for word in _FUNCTIONS]
_PLAIN_WORD = re.compile(r"[a-z]+(?:[-'’][a-z]+)*")
_NEVER_A_NAME = frozenset(
    (
        *FUNCTION_WORDS,
        *("after", "all", "although", "before", "both", "during", "each", "if", "many", "more", "most", "no", "one"),
        *("only", "other", "our", "several", "since", "some", "such", "these", "those", "two", "we", "when", "while"),
        *("you", "your", "because", "despite", "under", "until", "unless", "without", "once", "though", "it's"),
    )
)


def split_words(sentence: str) -> list[Word]:
    words: list[Word] = []
    for match in _WORD.finditer(sentence):
        text, start = match.group(), match.start()
        attached = bool(words) and words[-1].end == start and not words[-1].opens
        closes = text in _CLOSERS or (text in _QUOTES and attached)
        words.append(Word(text, start, match.end(), text in _OPENERS or (text in _QUOTES and not closes), closes))
    return words


def symbol_costs(words: Sequence[Word]) -> list[int]:
    """The characters that each symbol adds to a draft, with the space before it."""
    ends = [-1, *(word.end for word in words)]
    return _FUNCTION_COSTS + [word.end - previous for previous, word in zip(ends, words, strict=False)]


def render(sentence: str, words: Sequence[Word], symbols: Sequence[int]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text that `symbols` spell, and the span in `sentence` of each run of copied words."""
    first = next((word for word in words if not word.opens), None)
    cased = not sentence.islower()  # the drafts of lowercased text stay lowercase too
    parts: list[str] = []
    runs: list[tuple[int, int]] = []
    before, previous, opening = START, Word("", opens=True), True
    for symbol in symbols:
        copied = symbol >= FIRST_WORD
        word = words[symbol - FIRST_WORD] if copied else _FUNCTIONS[symbol]
        if before >= FIRST_WORD and symbol == before + 1:
            parts.append(sentence[previous.end : word.start])
            runs[-1] = (runs[-1][0], word.end)
        else:
            parts.append("" if previous.opens or word.closes else " ")
            if copied:
                runs.append((word.start, word.end))
        text = word.text
        if opening and cased and word is not first and _PLAIN_WORD.fullmatch(text):
            text = text[0].upper() + text[1:]
        elif word is first and not opening and not previous.opens and text.capitalize() == text:
            text = text.lower() if text.lower() in _NEVER_A_NAME else text
        parts.append(text)
        before, previous, opening = symbol, word, opening and word.opens
    return "".join(parts), tuple(runs)
