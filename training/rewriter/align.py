"""Spells a snippet in its sentence's symbols."""

from collections import defaultdict
from collections.abc import Sequence

from snippetizer.runtime.words import CLOSE_QUOTE, FIRST_WORD, FUNCTION_WORDS, OPEN_QUOTE, Word, split_words

_FUNCTIONS = {text: symbol for symbol, text in enumerate(FUNCTION_WORDS)} | {'"(': OPEN_QUOTE, '")': CLOSE_QUOTE}
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
# Writing a function word is a little cheaper than jumping to it, so a lone one is written and one in a run is copied.
_WRITING, _JUMP, _LATE_START, _BACKWARDS, _EACH_WORD = 0.9, 1.0, 0.95, 0.4, 0.002


def align(words: Sequence[Word], snippet: str) -> tuple[int, ...] | None:
    """The symbols that spell `snippet` with the fewest jumps, or None if it has a word that the model cannot write."""
    places = defaultdict(list)
    for symbol, word in enumerate(words, FIRST_WORD):
        places[_key(word)].append(symbol)
    paths: dict[int, tuple[float, tuple[int, ...]]] = {FIRST_WORD - 1: (0.0, ())}  # by the last word copied
    for word in split_words(snippet):
        key = _key(word)
        options = []
        for last, (cost, path) in paths.items():
            if key in _FUNCTIONS:
                options.append((cost + _WRITING, last, (*path, _FUNCTIONS[key])))
            options += [(cost + _step(last, to), to, (*path, to)) for to in places[key] if to not in path]
        paths = {last: (cost, path) for cost, last, path in sorted(options, reverse=True)}
    return min(paths.values())[1] or None if paths else None


def _key(word: Word) -> str:
    text = word.text.lower().translate(_STRAIGHT)
    return text + ("(" if word.opens else ")") if text == '"' else text


def _step(last: int, to: int) -> float:
    if to == last + 1:
        return 0.0
    return (_JUMP if last >= FIRST_WORD else _LATE_START) + _BACKWARDS * (to < last) + _EACH_WORD * abs(to - last)
