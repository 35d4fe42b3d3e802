import numpy as np
import pytest

from beholder.scoring.models import assess
from beholder.scoring.screening import Conduct, screen
from beholder.scoring.votes import vote_arrays
from tests.scoring.crowds import oasis, simulated_study, sparse_study
from tests.support import needs_shared


def test_each_kind_of_behaviour_has_its_reason():
    rater, image = np.indices((8, 40)).reshape(2, -1)
    score = np.where((rater == 1) | ((rater == 2) & (image >= 15)), 3, 1 + image % 5)
    times = np.select([rater == 0, rater == 7], [250, np.nan], 1500)
    votes = vote_arrays(rater, image, score, points=5, response_ms=times, position=image)
    conduct = Conduct(
        failed_checks=[0, 0, 0, 2, 0, 0, 1, 0],
        repeats=[4] * 8,
        repeat_gaps=[0, 0, 0, 0, 8, 0, 3, 0],
        extremes=[4] * 8,
        missed_extremes=[0, 0, 0, 0, 0, 3, 2, 0],
    )

    screening = screen(votes, conduct=conduct)

    assert [[reason.text for reason in reasons] for reasons in screening.reasons] == [
        ["Gave 40 of 40 answers in under 400 ms."],
        ["Answered 3 to 40 of 40 images."],
        ["Gave the same answer 25 times in a row."],
        ["Failed 2 instructed checks."],
        ["Changed their answer by 2.0 points on average over 4 repeated images."],
        ["Put 3 extreme training images on the wrong half of the scale."],
        [],
        [],
    ]
    assert screening.behavioural.tolist() == screening.flagged.tolist() == [True] * 6 + [False] * 2


def test_opposite_taste_flags_but_is_not_behaviour():
    rater, image = np.indices((10, 20)).reshape(2, -1)

    screening = assess(vote_arrays(rater, image, np.where(rater, 1 + image % 5, 5 - image % 5), points=5))[1]

    assert np.flatnonzero(screening.flagged).tolist() == [0]
    assert not screening.behavioural.any()


@pytest.mark.parametrize("per_image", [1, 2, 3, 5, 8])
def test_honest_raters_are_left_alone_early_in_a_study(per_image):
    votes = simulated_study(np.random.default_rng(0), images=1000, per_image=per_image, per_visit=14)[0]

    assert assess(votes)[1].flagged.mean() < 0.05


@needs_shared
@pytest.mark.parametrize(("per_visit", "shares", "caught"), [(14, None, 0.75), (24, None, 0.95), (14, np.eye(7)[4], 1)])
def test_clickers_are_caught_among_real_raters(per_visit, shares, caught):
    random = np.random.default_rng(0)
    studies = [
        sparse_study(oasis("tuning"), random, per_visit=per_visit, clickers=0.1, shares=shares) for _ in range(5)
    ]

    flagged = np.concatenate([assess(votes)[1].flagged for votes, _, _ in studies])
    clicker = np.concatenate([clicker for _, clicker, _ in studies])

    assert flagged[~clicker].mean() <= 0.05
    assert flagged[clicker].mean() >= caught
