import random
from collections import Counter

import numpy as np
import pytest

from snippetizer.eval.live.analysis import analyse, difference, traffic_needed
from snippetizer.eval.live.logs import Click, Search
from snippetizer.eval.live.users import Arm, Traffic, gather

EVEN = {"engine": 0.5, "auto": 0.5}


def simulate(seed, users, lift=0.0):
    """Users differ in how readily they click and in how often they return, and the keenest do both most."""
    chance = random.Random(seed)
    for user in range(users):
        arm = chance.choice(list(EVEN))
        keenness = chance.betavariate(0.7, 0.7)
        for visit in range(1 + int(chance.expovariate(1) * 4 * keenness)):
            query_id, time = f"{user}.{visit}", visit * 3600.0
            yield Search(query_id, time, "test", arm, str(user), query_id, False, 10, EVEN, None, 0, {})
            if chance.random() < 0.7 * keenness + (lift if arm == "auto" else 0):
                yield Click(query_id, time + 5, "hit")


def click_rate_difference(events):
    arms = gather(events, None, Counter()).arms
    return difference(*(np.array([user[0] for user in arms[name].users]) for name in EVEN))


def test_one_in_twenty_of_a_thousand_experiments_with_equal_arms_is_significant():
    significant = sum(click_rate_difference(simulate(seed, 60)).p < 0.05 for seed in range(1000))
    assert 32 <= significant <= 68


def test_a_planted_effect_is_found_and_its_interval_covers_it():
    found = [click_rate_difference(simulate(seed, 100, lift=0.28)) for seed in range(400)]
    assert np.mean([each.p < 0.05 and each.difference > 0 for each in found]) > 0.85
    assert np.mean([each.interval[0] <= 28 <= each.interval[1] for each in found]) == pytest.approx(0.95, abs=0.03)


def test_the_traffic_asked_for_finds_the_effect_four_times_in_five():
    chance = np.random.default_rng(0)
    need = traffic_needed(chance.normal(40, 20, 100), chance.normal(40, 20, 100), effect=5, users=200, days=10)
    each = (200 + need.more_users) // 2
    found = [difference(chance.normal(40, 20, each), chance.normal(45, 20, each)).p < 0.05 for _ in range(200)]
    assert np.mean(found) == pytest.approx(0.8, abs=0.1)
    assert need.more_days == pytest.approx(need.more_users / 20, abs=1)


@pytest.mark.parametrize(
    ("sizes", "shares", "warns"),
    [
        ((1030, 970), (0.5, 0.5), False),
        ((1100, 900), (0.5, 0.5), True),
        ((1800, 200), (0.9, 0.1), False),
        ((1000, 1000), (0.9, 0.1), True),
        ((40, 0), (0.5, 0.5), True),
        ((700, 700, 500), (1 / 3, 1 / 3, 1 / 3), True),
    ],
)
def test_sizes_that_do_not_match_the_split_get_a_warning(sizes, shares, warns):
    arms = {
        str(place): Arm([(None,) * 6] * size, expected_users=share * sum(sizes))
        for place, (size, share) in enumerate(zip(sizes, shares, strict=True))
    }
    warnings = analyse(Traffic("test", arms, [EVEN], 0, 1), effect=2).warnings
    assert any("do not match the split" in warning for warning in warnings) == warns
