import numpy as np
import pytest

from snippetizer.eval.resampling import Resampler

TRIALS = 600


def experiment(random, documents, effect):
    """Documents differ in size, in difficulty and in which arm suits them, so their pairs are not independent."""
    groups = np.repeat(np.arange(documents), random.integers(1, 7, documents))
    a = random.gamma(2, 10, documents)[groups] + random.normal(0, 5, len(groups))
    b = a + effect + random.normal(0, 6, documents)[groups] + random.normal(0, 3, len(groups))
    return groups.tolist(), a, b


@pytest.mark.parametrize("documents", [12, 100])
def test_one_in_twenty_comparisons_of_equally_good_arms_is_significant(documents):
    random = np.random.default_rng(1)
    trials = (experiment(random, documents, effect=0) for _ in range(TRIALS))
    assert 0.025 <= np.mean([Resampler(groups).difference(a, b).p < 0.05 for groups, a, b in trials]) <= 0.075


def test_taking_pairs_as_independent_would_fail_that_test():
    random = np.random.default_rng(1)
    trials = (experiment(random, 30, effect=0) for _ in range(200))
    assert np.mean([Resampler(range(len(a))).difference(a, b).p < 0.05 for _, a, b in trials]) > 0.15


def test_a_planted_effect_is_found_and_its_interval_covers_it():
    random = np.random.default_rng(2)
    trials = (experiment(random, 60, effect=4) for _ in range(TRIALS))
    results = [Resampler(groups).difference(a, b) for groups, a, b in trials]
    assert np.mean([result.p < 0.05 for result in results]) > 0.95
    assert 0.925 <= np.mean([result.interval[0] <= 4 <= result.interval[1] for result in results]) <= 0.975


def test_the_interval_of_a_mean_covers_it():
    random = np.random.default_rng(3)
    trials = (experiment(random, 80, effect=0) for _ in range(TRIALS))
    intervals = [Resampler(groups).mean(a).interval for groups, a, _ in trials]
    assert 0.92 <= np.mean([low <= 20 <= high for low, high in intervals]) <= 0.975


def test_equal_arms_have_a_p_of_one():
    groups, a, _ = experiment(np.random.default_rng(4), 3000, effect=0)
    result = Resampler(groups).difference(a, a)
    assert (result.difference, result.interval, result.p) == (0, (0, 0), 1)


@pytest.mark.parametrize("documents", [1, 2, 5])
def test_a_handful_of_documents_proves_nothing(documents):
    groups = list(range(documents)) * 50
    assert Resampler(groups).difference([0] * len(groups), [100] * len(groups)).p > 0.05


def test_items_that_a_measure_does_not_apply_to_are_left_out():
    resampler = Resampler("abc")
    assert resampler.mean([1, None, 3]).value == 2
    assert resampler.mean([1, None, 3]).count == 2
    assert resampler.mean([None] * 3) is None
    assert resampler.percentage([None] * 3) is None
    assert resampler.difference([1, 2, 3], [None] * 3) is None


def test_a_fault_never_seen_is_not_ruled_out():
    assert Resampler(range(100)).percentage([0] * 100).interval == pytest.approx((0, 3.7), abs=0.01)


def test_a_percentage_is_less_certain_when_items_share_a_group():
    values = [0] * 100 + [100] * 100
    alone = Resampler(range(200)).percentage(values).interval
    grouped = Resampler([item // 10 for item in range(200)]).percentage(values).interval
    assert alone == pytest.approx((43.1, 56.9), abs=0.5)
    assert grouped == pytest.approx((30, 70), abs=2.5)
