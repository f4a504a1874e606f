"""What the flow knows about words: folding, stems, common words, and whether a text is English."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from .traced import Edit, Traced

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""The scripts that put no spaces between words, as the inside of a character class."""
SURROGATE = re.compile("[\ud800-\udfff]")
"""Half a character. JSON can carry one, and libraries outside Python refuse it."""


def word_set(words: str) -> frozenset[str]:
    """The words of a text, as a set."""
    return frozenset(words.split())


def ends_in_quotation(text: str) -> bool:
    """Whether a text opens a quotation that it does not close."""
    return text.count('"') % 2 == 1 or text.count("“") > text.count("”")


COMMON = word_set(
    """a about after all also am an and any are as at be been before being between both but by can could d did do does
    doing during each for from had has have having he her here hers him his how i if in into is it its ll m many may me
    might much must my no nor not of on onto or other our re s shall she should so some such t than that the their them
    then there these they this those to upon ve was we were what when where whether which while who whom whose why will
    with would you your"""
)
_ENGLISH = COMMON - word_set("a also am an as d do her i in is m me my no on re s so t to ve was will")
_FOREIGN = word_set(
    """al att auf aus av avec che com con da dalam dan dans das de dei del della dem den der des det di die du e een ein
    eine el en er es est et för für het ile ich ikke il im ini ist ja je jest ke la las le les los mit na não nicht nie
    niet non och og om os på para pas per por pour que qui se si się sind su sur um un una und une untuk va van ve von
    voor wird y yang ze zu è é à"""
)
_LETTERS = re.compile(r"[^\W\d_]+")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\xc0-\u024f]")
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")  # A third of the time of the same with a plus.
_DROPPED = re.compile("[\xad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200b\u2060]")
_PLAINER = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def fold(text: str) -> Traced:
    """The text in lower case and without accents, traced to the original."""
    if text.isascii():
        return Traced(text.lower())
    folded = Traced(text).edit(_folds(text))
    folded.text = folded.text.lower()
    return folded


def _folds(text: str) -> Iterator[Edit]:
    for run in _NOT_ASCII.finditer(text):
        letters = list(map(_fold_letter, run[0]))
        if all(letters) and len(joined := "".join(letters)) == len(letters):
            if joined != run[0]:
                yield *run.span(), joined
        else:
            yield from ((at, at + 1, letter) for at, letter in enumerate(letters, run.start()))


@lru_cache(maxsize=8192)
def _fold_letter(letter: str) -> str:
    if letter in "™…":
        return " "
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", letter).casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAINER)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """The stem of a folded word."""
    with _stemming:
        return str(_stemmer.stemWord(word))


def is_english(sentence: str, surroundings: str) -> bool:
    """Whether a sentence is English, by its script and its small words. If they are few, its surroundings decide."""
    if not sentence.isascii() and len(_NOT_LATIN.findall(sentence)) > 0.2 * len(sentence):
        return False
    for text in (sentence, surroundings):
        words = _LETTERS.findall(text.lower())
        english, foreign = len(_ENGLISH.intersection(words)), len(_FOREIGN.intersection(words))
        if abs(english - foreign) > 1:
            return english > foreign
    if english or foreign:
        return english >= foreign
    return len(words) < 12 and all(word.isascii() or word.istitle() for word in surroundings.split()[1:])
