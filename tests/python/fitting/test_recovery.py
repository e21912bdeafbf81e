"""On noisy days of a model whose numbers are known, the fit finds them, and knows how well."""

import pytest
from fit_costs import recoveries


@pytest.fixture(scope="module")
def trials():
    return recoveries("independent", 40)


def test_the_known_numbers_are_recovered(trials):
    errors = (trials.value - trials.truth).abs().groupby("path").mean()
    for path, most in {
        "bedtime": 0.1,
        "spread": 0.1,
        "work_share": 0.02,
        "appetite": 0.005,
    }.items():
        assert errors[path] < most


def test_each_paths_intervals_cover_the_truth_in_85_percent_of_40_trials(trials):
    assert (trials.groupby("path").covered.sum() >= 34).all()


def test_only_the_path_that_does_nothing_is_not_identified(trials):
    assert (trials.identified == (trials.index != "unread")).all()
