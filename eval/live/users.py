"""Joins clicks to their searches, and sums up each user's searches in one row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean

import orjson

from snippetizer.errors import SnippetizerError
from snippetizer.scratch import scratch_database

from .logs import Click, Search

REFORMULATION_SECONDS = 60
# A tab left open over lunch would outweigh a thousand prompt clicks.
LONGEST_SECONDS_TO_CLICK = 120

MEASURES = {
    "click_rate": "Click rate, %",
    "abandonment": "Abandonment, %",
    "reformulation": "Reformulation, %",
    "time_to_first_click": "Time to first click, s",
    "latency": "Latency, ms",
    "fallbacks": "Fallbacks, %",
}

_SCHEMA = """
CREATE TABLE searches (user, time, query_id, experiment, fields, UNIQUE (user, time, fields));
CREATE TABLE clicks (query_id, time, hit);
"""
# A front end may use one query id twice, and one replica's clock may be behind another's: so a click belongs to the
# latest search with its id that came before it, or else to the first that came after.
_JOIN = """
CREATE INDEX searches_by_id ON searches (query_id, time);
CREATE TABLE joined (time, hit, search INTEGER);
INSERT INTO joined SELECT time, hit, coalesce(
    (SELECT rowid FROM searches WHERE query_id = click.query_id AND time <= click.time ORDER BY time DESC LIMIT 1),
    (SELECT rowid FROM searches WHERE query_id = click.query_id ORDER BY time LIMIT 1)
) FROM clicks AS click;
CREATE INDEX joined_by_search ON joined (search);
"""
_PAGES = """
SELECT fields, min(joined.time), count(hit), count(DISTINCT hit)
FROM searches LEFT JOIN joined ON search = searches.rowid
WHERE experiment = ? GROUP BY searches.rowid ORDER BY user, searches.time, searches.rowid
"""


@dataclass
class Arm:
    """`users` has a row for each user, of their mean for each of MEASURES, or None where it does not apply."""

    users: list[tuple[float | None, ...]] = field(default_factory=list)
    expected_users: float = 0
    searches: int = 0
    clicks: int = 0
    snippets: float = 0
    fallbacks: Counter[str] = field(default_factory=Counter)
    models: set[str] = field(default_factory=set)


@dataclass
class Traffic:
    """One experiment. The first of `arms` is the control."""

    name: str
    arms: dict[str, Arm] = field(default_factory=lambda: defaultdict(Arm))
    splits: list[dict[str, float]] = field(default_factory=list)
    start: float = float("inf")
    end: float = float("-inf")
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class _Page:
    search: Search
    first_click: float | None
    clicks: int
    hits_clicked: int


def gather(events: Iterable[Search | Click], name: str | None, counts: Counter[str]) -> Traffic:
    """The traffic of the experiment called `name`, or of the only one. `counts` gains what is set aside."""
    with scratch_database(_SCHEMA) as db:
        for event in events:
            if isinstance(event, Click):
                db.execute("INSERT INTO clicks VALUES (?, ?, ?)", (event.query_id, event.time, event.hit))
            else:
                row = event.user, event.time, event.query_id, event.experiment, orjson.dumps(event)
                added = db.execute("INSERT OR IGNORE INTO searches VALUES (?, ?, ?, ?, ?)", row).rowcount
                counts["duplicate_searches"] += not added
        db.executescript(_JOIN)
        [counts["orphan_clicks"]] = db.execute("SELECT count(*) FROM joined WHERE search IS NULL").fetchone()
        sizes = dict(db.execute("SELECT experiment, count(*) FROM searches GROUP BY experiment"))
        traffic = Traffic(_choose(name, [each for each in sizes if each is not None]), counts=counts)
        counts["other_searches"] = sum(sizes.values()) - sizes[traffic.name]
        pages = (_Page(Search(**orjson.loads(fields)), *rest) for fields, *rest in db.execute(_PAGES, [traffic.name]))
        for _, own_pages in groupby(pages, lambda page: page.search.user):
            _add_user(traffic, list(own_pages))
    if not any(arm.users for arm in traffic.arms.values()):
        raise SnippetizerError("Every user was seen in several arms. The analysis needs each user kept in one.")
    order = traffic.splits[0] if traffic.splits else sorted(traffic.arms, key=lambda arm: (arm != "engine", arm))
    traffic.arms = {arm: traffic.arms[arm] for arm in [*order, *traffic.arms]}
    return traffic


def _choose(name: str | None, names: list[str]) -> str:
    if not names:
        raise SnippetizerError("The logs hold no search with a client_id and with an arm in its query_attributes.")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or name not in names:
        raise SnippetizerError(f"Choose an experiment with --name. The logs hold: {', '.join(names)}")
    return name


def _add_user(traffic: Traffic, pages: list[_Page]) -> None:
    searches = [page.search for page in pages]
    first = searches[0]
    traffic.start, traffic.end = min(traffic.start, first.time), max(traffic.end, searches[-1].time)
    traffic.counts["duplicate_clicks"] += sum(page.clicks - page.hits_clicked for page in pages)
    for search in searches:
        if search.split and search.split not in traffic.splits:
            traffic.splits.append(search.split)
    if any(search.arm != first.arm for search in searches):
        traffic.counts["users_in_several_arms"] += 1
        return
    for name, share in first.split.items():
        traffic.arms[name].expected_users += share and share / sum(first.split.values())

    outcomes = list(_outcomes(pages))
    latencies = [search.latency_ms for search in searches if search.latency_ms is not None]
    waits = [wait for wait, _ in outcomes if wait is not None]
    reformulated = sum(wait is None and tried_again for wait, tried_again in outcomes)
    snippets = sum(search.snippets for search in searches)
    arm = traffic.arms[first.arm]
    arm.users.append(
        (
            100 * len(waits) / len(outcomes),
            100 * (len(outcomes) - len(waits) - reformulated) / len(outcomes),
            100 * reformulated / len(outcomes),
            fmean(waits) if waits else None,
            fmean(latencies) if latencies else None,
            min(100, 100 * sum(sum(search.fallbacks.values()) for search in searches) / snippets) if snippets else None,
        )
    )
    arm.searches += len(outcomes)
    arm.clicks += sum(page.hits_clicked for page in pages)
    arm.snippets += snippets
    for search in searches:
        arm.fallbacks.update(search.fallbacks)
        arm.models.update([search.model] if search.model else [])


def _outcomes(pages: list[_Page]) -> Iterator[tuple[float | None, bool]]:
    """For each search, with its further pages: the seconds to its first click, and whether another query followed."""
    runs: list[list[_Page]] = []
    for page in pages:
        last = runs[-1][-1].search if runs else None
        is_resent = last is not None and last.query_id is not None and last.query_id == page.search.query_id
        if last and last.query == page.search.query and (page.search.is_further_page or is_resent):
            runs[-1].append(page)
        else:
            runs.append([page])
    for run, following in zip(runs, [*(run[0].search for run in runs[1:]), None], strict=True):
        clicks = [page.first_click for page in run if page.first_click is not None]
        wait = min(max(min(clicks) - run[0].search.time, 0), LONGEST_SECONDS_TO_CLICK) if clicks else None
        last = run[-1].search
        if following is None:
            yield wait, False
        else:
            yield wait, following.query != last.query and following.time - last.time <= REFORMULATION_SECONDS
