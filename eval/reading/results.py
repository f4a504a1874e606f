"""What the votes say: each arm's rates, which arm readers prefer, and how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from snippetizer.errors import SnippetizerError

from ..resampling import Difference, Estimate, Resampler
from .study import Ballot, Study
from .votes import QUESTIONS

RATES = ("good", *QUESTIONS)


@dataclass(frozen=True)
class Rate:
    """The percentage of votes that said yes of each arm, and the gap."""

    a: Estimate
    b: Estimate
    difference: Difference


@dataclass(frozen=True)
class Preference:
    """Votes for each arm, and b's percentage of those that were not ties. `p` tests an even split."""

    a: int
    b: int
    ties: int
    b_wins: Estimate | None
    p: float


@dataclass(frozen=True)
class Agreement:
    """The percentage of pairs of readers who gave the same answer, and Krippendorff's alpha.

    Alpha is 0 for chance and 1 for full agreement. It is None when every answer was the same one.
    """

    same: float
    alpha: float | None


@dataclass(frozen=True)
class Results:
    """`readers` counts each one's votes, and `agreement` is empty until two have read the same item."""

    a: str
    b: str
    signatures: list[str]
    items: int
    items_read: int
    readers: dict[str, int]
    model_labelled: bool
    rates: dict[str, Rate]
    preference: Preference
    agreement: dict[str, Agreement]


def results(studies: Sequence[Study]) -> Results:
    """Pool readings of the same two arms. Votes on one document are resampled together."""
    a, b = (arm.name for arm in studies[0].arms)
    for study in studies:
        if (names := [arm.name for arm in study.arms]) != [a, b]:
            raise SnippetizerError(f"{study.path} reads {' and '.join(names)}, not {a} and {b}: report it alone.")
    cast = [(study, ballot) for study in studies for ballot in study.ballots()]
    if not cast:
        raise SnippetizerError("There are no votes yet. Read with `snippetizer reading serve`, or import some.")
    ballots = [ballot for _, ballot in cast]
    resampler = Resampler([study.items[ballot.item].doc for study, ballot in cast])
    by_item = defaultdict(list)
    for study, ballot in cast:
        by_item[study.path, ballot.item].append(ballot.vote)
    shared = [votes for votes in by_item.values() if len(votes) > 1]
    agreements = {}
    if shared:
        for name in RATES:
            answers = ([getattr(vote.verdicts[arm], name) for vote in votes] for votes in shared for arm in (0, 1))
            agreements[name] = agreement(answers)
        agreements["preferred"] = agreement([vote.preferred for vote in votes] for votes in shared)
    return Results(
        a,
        b,
        signatures=list(dict.fromkeys(arm.signature for study in studies for arm in study.arms)),
        items=sum(len(study.items) for study in studies),
        items_read=len(by_item),
        readers=dict(Counter(ballot.reader for ballot in ballots)),
        model_labelled=any(ballot.by_model for ballot in ballots),
        rates={name: _rate(name, ballots, resampler) for name in RATES},
        preference=_preference(ballots, resampler),
        agreement=agreements,
    )


def agreement(units: Iterable[Sequence[Hashable]]) -> Agreement:
    """From the answers, two or more, that readers gave to each thing judged."""
    totals: Counter[Hashable] = Counter()
    matching = 0.0
    for answers in units:
        totals.update(answers)
        matching += sum(count * (count - 1) for count in Counter(answers).values()) / (len(answers) - 1)
    size = totals.total()
    observed = matching / size
    expected = sum(count * (count - 1) for count in totals.values()) / (size * (size - 1))
    return Agreement(100 * observed, (observed - expected) / (1 - expected) if len(totals) > 1 else None)


def _rate(name: str, ballots: Sequence[Ballot], resampler: Resampler) -> Rate:
    in_a, in_b = ([100 * getattr(ballot.vote.verdicts[arm], name) for ballot in ballots] for arm in (0, 1))
    a, b, difference = resampler.percentage(in_a), resampler.percentage(in_b), resampler.difference(in_a, in_b)
    assert a and b and difference
    return Rate(a, b, difference)


def _preference(ballots: Sequence[Ballot], resampler: Resampler) -> Preference:
    chosen = [ballot.vote.preferred for ballot in ballots]
    test = resampler.difference([arm == 0 for arm in chosen], [arm == 1 for arm in chosen])
    assert test
    b_wins = resampler.percentage([float("nan") if arm is None else 100 * arm for arm in chosen])
    return Preference(chosen.count(0), chosen.count(1), chosen.count(None), b_wins, test.p)
