"""Looks for other forms of a query's words, in a text that has none of the words themselves."""

import re
from functools import lru_cache

from .query import Query

_MOST_TERMS, _LONGEST_WORD = 4, 30
_LONGEST_ACRONYM = 5
_SHORTEST_PLACE = 7


@lru_cache(maxsize=64)
def near_forms(query: Query) -> re.Pattern[str] | None:
    """A pattern for those forms. They are guesses, good enough to choose a sentence by but not to mark."""
    terms = [term for term in (query.whole, *query.terms) if term and not term.spare][:_MOST_TERMS]
    words = dict.fromkeys("".join(term.words) for term in terms)
    plain = [word for word in words if word.isascii() and word.isalnum() and 1 < len(word) <= _LONGEST_WORD]
    forms = [form for word in plain for form in _forms(word)]
    return re.compile(rf"\b(?:{'|'.join(forms)})\b") if forms else None


def _forms(word: str) -> list[str]:
    # `Wi-Fi` for wifi, and `US` for u.s. A short word in lower case is another word.
    joined = "[-.]?".join(word.upper())
    forms = [f"(?i:{joined})" if len(word) > 3 else joined]
    if word.isalpha() and len(word) <= _LONGEST_ACRONYM:
        # `Coastal Rescue Service` for crs. Without an article, two initials are most often a person's.
        names = [f"{letter}[a-z]++" for letter in word.upper()]
        names[1:-1] = [f"(?:{name}|of)" if name[0] == "O" else name for name in names[1:-1]]
        initials = "(?: (?:of|and|for|the)){0,2} ".join(names)
        forms.append(initials if len(word) > 2 else f"(?<=[Tt]he ){initials}")
    if word.isalpha() and len(word) >= _SHORTEST_PLACE:
        # `Nigeria` for nigerian.
        forms.append(f"{word[:-2].capitalize()}[a-z]{{0,4}}")
    return forms
