"""Drafts made from a parse alone: sound ones by pruning optional branches, and faulty ones by corrupting those."""

import random
from collections.abc import Sequence, Set

from snippetizer.runtime.words import CLOSE_QUOTE, FIRST_WORD, FUNCTION_WORDS

from .syntax import Tree

_FULL_STOP = FUNCTION_WORDS.index(".")
# How readily each kind of branch goes. One that commas or brackets set off goes more readily still.
_OPTIONAL = {
    "parataxis": 4.0,
    "intj": 4.0,
    "advcl": 3.0,
    "appos": 1.5,
    "conj": 1.5,
    "npadvmod": 1.5,
    "prep": 1.0,
    "relcl": 0.4,
    "advmod": 0.5,
    "acl": 0.2,
    "amod": 0.15,
}
_SET_OFF = frozenset((",", "(", "--", "—", ";"))
_TOPICS = frozenset(("nsubj", "nsubjpass", "dobj", "pobj", "poss", "compound", "appos"))


def prune(tree: Tree, generator: random.Random) -> tuple[str, tuple[int, ...]] | None:
    """A query, and a shorter sentence that keeps it. None if the parse gives no safe way to one."""
    clauses = [place for place in tree.content if tree.stands_alone(place)]
    if not clauses or tree.relations.count("ROOT") > 1:
        return None
    top = generator.choice(clauses)
    kept = tree.under(top) - {at for at in tree.children[top] if at < top and tree.relations[at] in ("cc", "mark")}
    topics = [at for at in sorted(kept) if tree.relations[at] in _TOPICS and tree.texts[at] not in FUNCTION_WORDS]
    if not topics:
        return None
    topic = generator.choices(topics, [4 if tree.words[at].text[0].isupper() else 1 for at in topics])[0]
    query = sorted([topic, *(at for at in tree.children[topic] if tree.relations[at] == "compound")])
    wanted = max(7, len(tree.content) * generator.uniform(0.35, 0.9))
    readiness = {at: _readiness(tree, at) for at in sorted(kept - {top})}
    for place in sorted(filter(readiness.get, readiness), key=lambda at: generator.expovariate(readiness[at])):
        if len(kept) <= wanted:
            break
        branch = tree.under(place)
        if tree.relations[place] == "conj":
            branch |= {at for at in tree.children[tree.heads[place]] if tree.relations[at] == "cc"}
        if branch.isdisjoint(query):
            kept -= branch
    symbols = _punctuated(tree, kept)
    return (" ".join(tree.texts[at] for at in query), symbols) if symbols and not tree.faults(kept) else None


def corrupt(tree: Tree, symbols: Sequence[int], generator: random.Random) -> tuple[tuple[int, ...], str] | None:
    """A sound draft with more words lost, and the verdict on that. None if a few tries break nothing."""
    kept = {symbol - FIRST_WORD for symbol in symbols if symbol >= FIRST_WORD}.intersection(tree.content)
    order, known = sorted(kept), tree.faults(kept)
    qualifiers = [place for place in order if tree.qualifies(place)]
    for _ in range(4 * (len(order) > 4)):
        kind, place = generator.random(), generator.choice(order[2:])
        branch = tree.under(place)
        if kind < 0.15 and qualifiers:
            lost = tree.under(generator.choice(qualifiers))
        elif kind < 0.4:  # stops early
            lost = {at for at in order if at >= place}
        elif kind < 0.5:  # starts late
            lost = kept - branch
        elif kind < 0.6:
            lost = branch
        else:  # splices
            resume = min(branch)
            lost = set(range(max(1, resume - generator.randint(1, 12)), resume))
        left = kept - lost
        verdicts = {verdict for _, verdict in tree.faults(left) - known}
        if len(left) > 3 and verdicts and (draft := _punctuated(tree, left)):
            return draft, "broken" if "broken" in verdicts else "misleading"
    return None


def _readiness(tree: Tree, place: int) -> float:
    relation, head = tree.relations[place], tree.heads[place]
    if relation not in _OPTIONAL or tree.qualifies(place):
        return 0
    branch = tree.under(place)
    start = min(branch)
    set_off = start == 0 or tree.texts[start - 1] in _SET_OFF
    # Straight after its head, a phrase is too often one that the head needs: "relies on", "part of".
    if relation in ("prep", "advcl") and not set_off and (start == head + 1 or tree.texts[place] in ("of", "than")):
        return 0
    return _OPTIONAL[relation] * (4 if set_off else 1) * (2 if max(branch) == tree.content[-1] else 1)


def _punctuated(tree: Tree, kept: Set[int]) -> tuple[int, ...] | None:
    """The kept words in order with the marks that still belong, or None if a bracket or quotation would be broken."""
    places = []
    nearest: dict[int, int | None] = {}
    content = set(tree.content)
    before = None
    for place in range(len(tree.words)):
        nearest[place] = before
        before = place if place in content else before
    after = None
    for place in reversed(range(len(tree.words))):
        word, left, right = tree.words[place], nearest[place] in kept, after in kept
        if place in content:
            wanted, after = place in kept, place
        else:
            wanted = right if word.opens else left if after is None or word.text in ')"”' else left and right
        if wanted:
            places.append(place)
    places.reverse()
    symbols = [FIRST_WORD + place for place in places]
    if not places or places[-1] != len(tree.words) - 1:
        symbols.append(_FULL_STOP)
    marks = [tree.words[place] for place in places if tree.texts[place] in '()"“”']
    unclosed = sum(word.opens - word.closes for word in marks)
    if unclosed == 1 and marks[-1].text in '"“' and marks[-1].opens:
        return (*symbols, CLOSE_QUOTE)
    return None if unclosed else tuple(symbols)
