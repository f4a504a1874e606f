"""The questions that a reader answers, and one reader's answers for one item."""

from collections.abc import Mapping
from dataclasses import dataclass

from snippetizer.errors import SnippetizerError

# Asked of each snippet. Each is yes when its text holds.
QUESTIONS = {
    "whole": "It is one complete, grammatical statement. Headline style is fine. "
    "A clause that breaks off, a bare phrase, a quotation left open or a leftover dateline is not.",
    "misleading": "Read by itself, it would make someone believe what the source does not say: the wrong actor, "
    "a lost “not”, “if” or “may”, a claim told as a fact, a changed number. Saying less does not mislead.",
    "useful": "It tells the searcher something about the query, and makes sense without the document.",
}
PREFERENCE = "Which snippet would a searcher rather see? A tie is allowed."
SIDES = (1, 2)

INSTRUCTIONS = "\n".join(
    [
        "Each line is a search query, the source sentences of one hit, and two snippets for that hit in random order.",
        "Judge each snippet by itself. Answer true or false to each of these:",
        *(f"- {name}: {text}" for name, text in QUESTIONS.items()),
        f'Then answer "preferred" with 1, 2 or "tie": {PREFERENCE}',
        "Write one line of JSON for each item, in this form:",
        '{"item": "ITS ID", "whole_1": true, "misleading_1": false, "useful_1": true, '
        '"whole_2": false, "misleading_2": false, "useful_2": true, "preferred": 1}',
    ]
)

_YES_OR_NO = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
_PREFERRED = {"1": 0, "2": 1, "tie": None}


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answers for one snippet."""

    whole: bool
    misleading: bool
    useful: bool

    @property
    def good(self) -> bool:
        return self.whole and self.useful and not self.misleading


@dataclass(frozen=True, slots=True)
class Vote:
    """A verdict on each of two snippets, and the place (0 or 1) of the one preferred, or None for a tie."""

    verdicts: tuple[Verdict, Verdict]
    preferred: int | None

    def reversed(self) -> "Vote":
        return Vote(self.verdicts[::-1], None if self.preferred is None else 1 - self.preferred)


FIELDS = (*(f"{question}_{side}" for side in SIDES for question in QUESTIONS), "preferred")


def parse_vote(answers: Mapping[str, str]) -> Vote:
    """A vote from the text of each of `FIELDS`, as the page's form and a file of votes both give them."""

    def answer(field: str, allowed: Mapping[str, object], expected: str) -> str:
        given = answers.get(field, "").strip().lower()
        if given not in allowed:
            raise SnippetizerError(f"'{field}' must be {expected}, and is {repr(given[:40]) if given else 'missing'}")
        return given

    first, second = (
        Verdict(*(_YES_OR_NO[answer(f"{question}_{side}", _YES_OR_NO, "true or false")] for question in QUESTIONS))
        for side in SIDES
    )
    return Vote((first, second), _PREFERRED[answer("preferred", _PREFERRED, '1, 2 or "tie"')])
