"""Items out and votes in, as rows, so that a model or a spreadsheet can stand in for the page."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from snippetizer.corpus import Reading, read_records
from snippetizer.errors import SnippetizerError

from .study import Study
from .votes import FIELDS, Vote, parse_vote


def blind_items(study: Study) -> Iterator[dict[str, Any]]:
    """What the page shows of each item, but for the whole document."""
    for key, item in study.items.items():
        first, second = study.shown(key)
        title = {"title": item.title} if item.title else {}
        yield {
            "item": key,
            "query": item.query,
            **title,
            "source": item.source,
            "snippet_1": first,
            "snippet_2": second,
        }


def named_votes(study: Study) -> Iterator[dict[str, Any]]:
    """Each vote with what it was about, for finding an arm's commonest fault."""
    for ballot in study.ballots():
        item, vote = study.items[ballot.item], ballot.vote
        row = {
            "item": ballot.item,
            "pair": item.pair,
            "reader": ballot.reader,
            "query": item.query,
            "source": item.source,
        }
        sides = {
            letter: {"arm": arm.name, "text": snippet, **asdict(verdict), "good": verdict.good}
            for letter, arm, snippet, verdict in zip("ab", study.arms, item.snippets, vote.verdicts, strict=True)
        }
        yield {**row, **sides, "preferred": "tie" if vote.preferred is None else "ab"[vote.preferred]}


def read_votes(study: Study, paths: Sequence[str], reading: Reading) -> dict[str, Vote]:
    """One reader's votes by item, in the order shown."""
    votes: dict[str, Vote] = {}
    for record in read_records(paths, reading, columns=("item", "preferred")):
        with reading.rejecting():
            key = record.require("item").strip()
            if key not in study.items:
                raise record.error(f"{study.path} has no item '{key[:40]}'. Are these votes for another reading?")
            if key in votes:
                raise record.error(f"a second vote on the item '{key}'")
            answers = {field: record.text(field) for field in FIELDS}
            try:
                votes[key] = parse_vote(answers)
            except SnippetizerError as error:
                raise record.error(str(error)) from None
    if not votes:
        raise SnippetizerError(f"No votes found in {', '.join(paths)}.")
    return votes
