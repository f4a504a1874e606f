"""A sentence's dependency tree over the rewriter's words, and the faults that dropping words from it makes."""

from bisect import bisect_right
from collections.abc import Sequence, Set
from typing import Any

from snippetizer.runtime.words import Word

# ClearNLP's labels, as spaCy's English models give them. Any other counts as `dep`.
RELATIONS = (
    *("dep", "ROOT", "acl", "acomp", "advcl", "advmod", "agent", "amod", "appos", "attr", "aux", "auxpass", "case"),
    *("cc", "ccomp", "compound", "conj", "csubj", "dative", "det", "dobj", "expl", "intj", "mark", "neg", "nmod"),
    *("npadvmod", "nsubj", "nsubjpass", "nummod", "oprd", "parataxis", "pcomp", "pobj", "poss", "preconj", "prep"),
    *("prt", "punct", "quantmod", "relcl", "xcomp"),
)
_SUBJECTS = frozenset(("nsubj", "nsubjpass", "csubj", "expl"))
_NEEDED = _SUBJECTS | {
    *("acomp", "attr", "aux", "auxpass", "case", "ccomp", "det", "dobj", "oprd", "pcomp", "pobj", "prt", "xcomp"),
}
_QUALIFIERS = frozenset(
    (
        *("not", "n't", "no", "never", "neither", "nor", "without", "hardly", "rarely", "only", "if", "unless"),
        *("until", "except", "whether", "may", "might", "could", "would", "allegedly", "alleged", "reportedly"),
        *("apparently", "probably", "possibly", "possible", "likely", "perhaps", "suspected", "former", "formerly"),
        *("nearly", "almost", "usually", "sometimes", "often", "partly", "few", "fake", "false", "falsely"),
        *("least", "most", "previously", "how", "why"),
    )
)
_SAYING = frozenset(("said", "says", "say", "told", "reported", "added", "announced", "noted", "confirmed"))

Fault = tuple[int, str]
"""The word at which a draft goes wrong, and the verdict that it earns."""


class Tree:
    """Built from a parse of `[start, head, relation]` for each of a parser's tokens. The root is its own head."""

    def __init__(self, words: Sequence[Word], parse: Sequence[Sequence[Any]]) -> None:
        self.words = words
        self.texts = [word.text.lower() for word in words]
        starts = [word.start for word in words]
        owners = [max(0, bisect_right(starts, start) - 1) for start, _, _ in parse]
        # A word that the parser did not split off hangs on the word before it.
        self.heads, self.relations = [max(0, place - 1) for place in range(len(words))], ["dep"] * len(words)
        for owner, (_, head, relation) in zip(owners, parse, strict=True):
            if owners[head] != owner or relation == "ROOT":
                self.heads[owner], self.relations[owner] = owners[head], relation if relation in RELATIONS else "dep"
        self.content = [place for place, relation in enumerate(self.relations) if relation != "punct"]
        self.children: list[list[int]] = [[] for _ in words]
        for place in self.content:
            if self.heads[place] != place:
                self.children[self.heads[place]].append(place)

    def under(self, top: int) -> set[int]:
        """The word and all that depend on it, less punctuation."""
        found, waiting = {top}, [top]
        while waiting:
            new = [child for child in self.children[waiting.pop()] if child not in found]
            found.update(new)
            waiting += new
        return found

    def qualifies(self, place: int) -> bool:
        """Whether this dependent negates, conditions, bounds or hedges its head."""
        marks = [child for child in self.children[place] if self.relations[child] == "mark"]
        return self.relations[place] in ("neg", "quantmod") or any(
            self.texts[at] in _QUALIFIERS for at in [place, *marks]
        )

    def stands_alone(self, place: int) -> bool:
        """Whether the clause headed here is asserted, and has a subject of its own."""
        head, relation = self.heads[place], self.relations[place]
        asserted = relation in ("ROOT", "conj", "parataxis") or (relation == "ccomp" and self.texts[head] in _SAYING)
        has_subject = any(self.relations[child] in _SUBJECTS for child in self.children[place])
        return asserted and self.relations[head] == "ROOT" and (has_subject or relation == "ROOT")

    def faults(self, kept: Set[int]) -> set[Fault]:
        """What is wrong, by the tree, with keeping only these words."""
        faults = set()
        tops = [at for at in self.content if at in kept and (self.heads[at] == at or self.heads[at] not in kept)]
        for place in tops:
            clause = any(self.relations[child] in _SUBJECTS and child in kept for child in self.children[place])
            if len(tops) > 1:
                faults.add((place, "misleading" if self.relations[place] in _NEEDED | {"conj"} else "broken"))
            elif not self.stands_alone(place):
                faults.add((place, "misleading" if clause else "broken"))
        for place in self.content:
            head, relation = self.heads[place], self.relations[place]
            if place in kept:
                joined = [child for child in self.children[head] if self.relations[child] == "conj"]
                if relation == "cc" and joined and kept.isdisjoint(joined):
                    faults.add((place, "broken"))
            elif head in kept and self.qualifies(place):
                faults.add((place, "misleading"))
            elif head in kept and relation in _NEEDED:
                faults.add((place, "broken"))
        return faults
