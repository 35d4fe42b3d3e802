from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beholder.errors import Refused
from beholder.scoring.balance import largest_quotas, select_balanced
from beholder.scoring.balance_plan import plan_balance
from beholder.scoring.balance_target import Target, make_target, parse_shares
from benchmarks.balancing import read_shares, simulate
from tests.support import SHARED, needs_shared


@given(st.lists(st.integers(0, 9), min_size=3, max_size=3), st.sampled_from([0, 0.02, 0.1, 0.3]))
def test_no_larger_subset_is_within_the_tolerance(available, tolerance):
    target = make_target([1, 2, 1], tolerance)

    def fits(taken):
        return all(
            abs(n - s * sum(taken)) <= tolerance * sum(taken) + 1e-9 for n, s in zip(taken, target.shares, strict=True)
        )

    quotas = largest_quotas(np.array(available), target)

    assert fits(quotas)
    assert (quotas <= available).all()
    assert quotas.sum() == max(sum(taken) for taken in product(*(range(n + 1) for n in available)) if fits(taken))


def test_a_selection_follows_its_seed_and_names_the_limiting_bin():
    scores = np.repeat([0.5, 2, 3, 4, 5.5, np.nan], [50, 18, 50, 50, 50, 9])

    first, again, other = (select_balanced(scores, Target(), points=5, seed=seed) for seed in (1, 1, 2))

    assert (first.chosen.sum(), first.limiting_bin, first.chosen[-9:].any()) == (100, 1, False)
    assert first.chosen.tolist() == again.chosen.tolist() != other.chosen.tolist()
    with pytest.raises(Refused, match=r"from 0\.5 to 1\.5 has 0 images"):
        select_balanced(scores[50:], Target(), points=5, seed=0)


@pytest.mark.parametrize("text", ["1,2,1", "25% 50% 25%", "0.25, 0.5, 0.25", " 1;2;1 ", "1:2:1", "25%,50%,25%"])
def test_shares_are_read_as_people_type_them(text):
    assert make_target(parse_shares(text)).shares == (0.25, 0.5, 0.25)


@pytest.mark.parametrize(
    "text", ["1", "0,25 0,5 0,25", "33,3;33,3;33,3", "0,25, 0,75", "1 nan", "1 inf", "0 0", "1 -1 3", "even"]
)
def test_unusable_shares_are_refused(text):
    with pytest.raises(Refused):
        make_target(parse_shares(text))


def test_revisions_are_proposed_when_the_pilot_shows_that_they_fill_the_gap():
    counts = np.repeat([[6, 14, 0, 0, 0], [0, 0, 0, 6, 14]], [200, 40], axis=0)
    kinds = np.repeat(["original", "revised"], [200, 40])
    sources = dict.fromkeys(["auto-uglified", "revised"], kinds == "original")

    plan = plan_balance(counts, kinds, make_target([1, 1]), sources=sources, size=240, votes=100, seed=0)

    # 80 would do if every new one were as good, which 40 examples cannot promise.
    assert plan.add["auto-uglified"] == 0
    assert 80 <= plan.add["revised"] <= 90
    assert plan.keep[200:].all()
    assert plan.keep.sum() + plan.add["revised"] == 240


@needs_shared
def test_a_pilot_of_ten_votes_leads_to_a_balanced_study():
    shares = read_shares(SHARED / "ratings" / "msc_sample.csv")

    planned, unplanned = (simulate(shares, originals=5000, uglified=count, seed=0) for count in (0, None))

    assert planned["distance"] <= 0.13 < unplanned["distance"]
    assert planned["distance"] == pytest.approx(planned["distance promised"], abs=0.03)
    assert planned["kept by the export"] >= 0.75
    assert planned["subset's shares"] == pytest.approx([0.2] * 5, abs=0.02 + 1e-9)
    assert unplanned["as forecast"] == pytest.approx(unplanned["on fresh votes"], abs=0.05)
