"""The words of the two papers' models: cutting text into them, numbering them, and joining them again."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Self

from .folder import TOKENIZER, ModelFolder

PAD, UNKNOWN, START, END = range(4)
_SPECIAL = ("<pad>", "<unk>", "<s>", "</s>")

_WORD = re.compile(
    r"""(?:[^\W\d_]\.){2,}                  # U.S.
      | ['’][sS]\b
      | \w+ (?: [\u0300-\u036f]+\w*         # accents that stand apart from their letters
              | (?: [-&] | [.,:](?=\d) | ['’](?![sS]\b) ) \w+ )*      # third-quarter, AT&T, 1,250.5, don't
      | --
      | \S""",
    re.VERBOSE,
)
_CLOSES = re.compile(r"[,.:;?!%)\]”/]|['’][sS]?")
_OPENS = re.compile(r"[$£€¥(\[“‘/]")


def find_words(text: str, limit: int) -> list[re.Match[str]]:
    """The text's first words and marks, with their places."""
    return list(islice(_WORD.finditer(text), limit))


def spell_words(text: str, limit: int) -> list[str]:
    return [word[0] for word in find_words(text, limit)]


def join_words(words: Sequence[str], origins: Sequence[re.Match[str] | None]) -> str:
    """Spaces the words as English does, but for neighbours copied together, which stay as they stood."""
    text, quoting, opened, before = "", False, True, None
    for word, origin in zip(words, origins, strict=True):
        quoting ^= word == '"'
        spaced = not (opened or _CLOSES.fullmatch(word) or (word == '"' and not quoting))
        if before and origin and before.end() <= origin.start():
            gap = origin.string[before.end() : origin.start()]
            spaced = spaced if gap.strip() else bool(gap)
        text += " " * spaced + word
        opened, before = bool(_OPENS.fullmatch(word)) or (word == '"' and quoting), origin
    return text


def _fold(word: str) -> str:
    return word.lower().replace("’", "'")


class Vocabulary:
    """Words by falling frequency. Letter case makes no difference to a number; `words` has the commonest spelling."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.numbers = {_fold(word): number for number, word in enumerate(words)}

    @classmethod
    def count(cls, texts: Iterable[Sequence[str]], size: int) -> Self:
        spellings: Counter[str] = Counter()
        for words in texts:
            spellings.update(words)
        counts: Counter[str] = Counter()
        commonest: dict[str, str] = {}
        # Lower case counts double, since a capital often does no more than open a sentence.
        for spelling, count in sorted(spellings.items(), key=lambda item: -item[1] * (1 + item[0].islower())):
            counts[_fold(spelling)] += count
            commonest.setdefault(_fold(spelling), spelling)
        return cls([*_SPECIAL, *(commonest[word] for word, _ in counts.most_common(max(0, size - len(_SPECIAL))))])

    @classmethod
    def read(cls, folder: ModelFolder) -> Self:
        return cls(json.loads((folder.path / TOKENIZER).read_bytes())["words"])

    def write(self, folder: Path) -> None:
        (folder / TOKENIZER).write_text(json.dumps({"words": self.words}, separators=(",", ":")), encoding="utf-8")

    def encode(self, words: Iterable[str], extra: dict[str, int]) -> list[int]:
        """The words' numbers. Those it lacks are numbered on from its end, in `extra`, so that they can be copied."""
        known = self.numbers
        return [
            known[word] if word in known else extra.setdefault(word, len(self.words) + len(extra))
            for word in map(_fold, words)
        ]
