"""Text as FTS5's tokenizer should see it.

A stored index holds what `terms` gave when it was written, so any change to it or to `TOKENIZER` needs a new format
version. That is why it uses nothing that an upgrade could alter: the stemmer is SQLite's own, and the Unicode tables
are the frozen ones of version 3.2.
"""

import html
import re
import unicodedata
from itertools import groupby

# Marks are part of a word, or Hindi would fall apart at each vowel.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"

# A field may hold HTML or Markdown, whose tags and link targets a reader does not see.
_MARKUP = re.compile(r"</[a-zA-Z]\w{0,20}>|<[a-zA-Z][^<>]{0,1000}+>|\]\([^()\s]{0,1000}+\)", re.ASCII)
_ENTITY = re.compile(r"&#?\w{1,30};", re.ASCII)
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")
# Accents, Hebrew and Arabic vowels, and characters that do not show.
_IGNORED = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u00ad\u200c\u200d\u2060\ufe00-\ufe0f]")
# Signs that would join the word beside them: ™ would become TM, and FTS5 takes the newer emoji for letters.
_SIGNS = re.compile("[\u20a0-\u20cf\u2120\u2122\u2066-\u2069\U0001f000-\U0001faff]")
_FOLDED = str.maketrans(
    {
        letter: plain
        for plain, letters in {"ss": "ßẞ", "ae": "æÆ", "oe": "œŒ", "o": "øØ", "l": "łŁ", "d": "đĐðÐ", "i": "ı"}.items()
        for letter in letters
    }
)
# C++ and C# keep their signs as private-use characters, which the tokenizer counts as letters.
_SIGNED_NAME = re.compile(r"\+(?<=[A-Za-z]\+)\+|#(?<=[A-Za-z]#)(?![A-Za-z])")
_SIGN_LETTERS = {"++": "\ue000 ", "#": "\ue001 "}
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, where spaces do not part the words (or their endings).
_UNSPACED = re.compile(
    "[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+"
)
# A search reads every posting of every word, so a pasted page would take many seconds in a large index.
_MOST_WORDS = 128
_QUOTED = re.compile('["“„]([^"“”„]*)["”“]')


def terms(text: str) -> str:
    """What is indexed for a text. A run without spaces becomes its overlapping pairs, then its last character."""
    if "</" in text or "](" in text:
        text = _MARKUP.sub(" ", text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _fold(run[0]), text)
    return _SIGNED_NAME.sub(lambda sign: _SIGN_LETTERS[sign[0]], text)


def _fold(run: str) -> str:
    normalize = unicodedata.ucd_3_2_0.normalize
    run = normalize("NFKC", _IGNORED.sub("", normalize("NFKD", _SIGNS.sub(" ", run)))).translate(_FOLDED)
    return _UNSPACED.sub(lambda found: " ".join(["", *(found[0][at : at + 2] for at in range(len(found[0]))), ""]), run)


def match_expression(query: str, ignored: frozenset[str] = frozenset()) -> str:
    """An FTS5 expression for any of a query's words and quoted phrases, but for the words in `ignored`.

    Only letters and digits reach it, in quotes, so nothing that a user types is syntax.
    """
    phrases = [_words(quoted) for quoted in _QUOTED.findall(query)]
    for typed in _QUOTED.sub(" ", query).split():
        words = _words(typed)
        # The whole of `3.5` or `e-mail` counts as well as its parts.
        if len(words) > 1:
            phrases.append(words)
        has_pairs = any(len(word) == 2 and _UNSPACED.match(word) for word in words)
        kept = [word for word in words if word.lower() not in ignored or _is_acronym(word)]
        phrases += [[word] for word in kept if not (has_pairs and _is_lone(word))]
    kept_phrases, budget = [], _MOST_WORDS
    for phrase in dict.fromkeys(map(tuple, phrases)):
        if phrase and budget > 0:
            kept_phrases.append(_phrase(phrase[:budget]))
            budget -= len(phrase)
    return " OR ".join(kept_phrases)


def _words(text: str) -> list[str]:
    def in_word(character: str) -> bool:
        category = unicodedata.category(character)
        return category[0] in "LNM" or category == "Co"

    return ["".join(word) for kept, word in groupby(terms(text), in_word) if kept]


def _is_acronym(word: str) -> bool:
    return len(word) > 1 and word.isupper() and word not in ("AND", "OR", "NOT")


def _is_lone(word: str) -> bool:
    return len(word) == 1 and _UNSPACED.match(word) is not None


def _phrase(words: tuple[str, ...]) -> str:
    # Where the query's run ends the text's may go on, so its last character is the start of a pair.
    return f'"{" ".join(words)}"' + "*" * _is_lone(words[-1])
