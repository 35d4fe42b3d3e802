import subprocess
import sys
from math import ceil

import numpy as np
import pytest
from scipy import stats

from beholder.errors import Refused
from beholder.scoring.planning import plan_study
from beholder.scoring.stopping import StoppingRule, half_width, run_until_stopped

STUDY = {"precision": 0.3, "images": 1000, "votes_per_visit": 50, "seconds_per_vote": 3, "hourly_pay": 9}


def test_an_image_stops_between_the_least_and_the_most_votes():
    counts = [[0] * 5, [0, 0, 19, 0, 0], [0, 0, 20, 0, 0], [20, 0, 0, 0, 19], [20, 0, 0, 0, 20]]

    assert StoppingRule(0.5, least=20, most=40).stops(counts).tolist() == [False, False, True, False, True]


def test_votes_spread_evenly_get_the_t_interval():
    votes = np.repeat([1, 2, 3, 4, 5], 20)

    assert half_width([20] * 5) == pytest.approx(stats.t.ppf(0.975, 99) * stats.sem(votes), rel=1e-3)


@pytest.mark.parametrize("shares", [[0.6, 0.17, 0.09, 0.06, 0.08], [0.2] * 5, [0.08, 0.12, 0.17, 0.24, 0.39]])
def test_stopping_keeps_the_mean_and_its_coverage(shares):
    final = run_until_stopped([shares] * 5000, StoppingRule(0.3))

    error = (final / final.sum(axis=1, keepdims=True) - shares) @ np.arange(5)

    assert abs(error.mean()) < 0.035
    assert np.mean(abs(error) <= half_width(final)) > 0.92


def test_a_plan_adds_up():
    plan = plan_study(**STUDY, overhead_seconds=30, fee=0.25, excluded=0.1, pilot=[[200] * 5])

    # Even votes have a variance of 2, which needs 2 × (1.99 / 0.3)² = 88 votes, and more to be sure of it.
    assert plan.stopping.votes_per_image == pytest.approx(88, abs=2)
    assert 95 < plan.fixed.votes_per_image < 110
    assert plan.fixed.visits == ceil(plan.fixed.votes / 50 / 0.9)
    assert plan.fixed.cost == pytest.approx(plan.fixed.visits * 3 / 60 * 9 * 1.25)


@pytest.mark.parametrize(
    "change", [{"precision": 0}, {"precision": 0.001}, {"images": 0}, {"hourly_pay": -1}, {"most": 5}, {"pilot": [[1]]}]
)
def test_an_impossible_plan_is_refused(change):
    with pytest.raises(Refused):
        plan_study(**STUDY | change)


def test_the_planner_loads_without_scipy():
    code = "import sys, beholder.scoring.planning; print('scipy' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
