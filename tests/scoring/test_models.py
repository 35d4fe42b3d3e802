import csv
from dataclasses import astuple

import numpy as np
import pytest

from beholder.errors import Refused
from beholder.scoring.crowd import fit_crowd
from beholder.scoring.models import assess
from beholder.scoring.votes import vote_arrays
from beholder.tables.modelled import model_ratings
from beholder.tables.ratings import read_ratings
from tests.scoring.crowds import noise_ratio, oasis, simulated_study, sparse_study
from tests.support import SHARED, needs_shared


def sureal_column(name, kind, column, names):
    with (SHARED / f"ratings/sureal_{name}_{kind}s.csv").open() as file:
        values = {row[kind]: row[column] for row in csv.DictReader(file)}
    return [values[name] == "True" if column == "bt500_rejected" else float(values[name]) for name in names]


@needs_shared
@pytest.mark.parametrize("name", ["nflx_public_4outliers", "avt_ai_appeal_2022"])
def test_the_lab_models_match_sureal(name):
    ratings = read_ratings(SHARED / f"ratings/{name}.csv")
    p910, bt500 = model_ratings(ratings, "p910"), model_ratings(ratings, "bt500")

    for ours, kind, column in [
        (p910.images["quality"], "image", "quality"),
        ((p910.images["quality_high"] - p910.images["quality"]) / 1.959964, "image", "quality_std"),
        (p910.raters["bias"], "rater", "bias"),
        (p910.raters["inconsistency"], "rater", "inconsistency"),
        (bt500.images["quality"], "image", "bt500_mos"),
        (bt500.raters["flagged"], "rater", "bt500_rejected"),
    ]:
        names = ratings.images if kind == "image" else ratings.votes.raters
        assert list(ours) == pytest.approx(sureal_column(name, kind, column, names), abs=1e-6), column


@needs_shared
def test_the_crowd_model_halves_the_votes_needed_among_clickers():
    random = np.random.default_rng(0)
    studies = [sparse_study(oasis("tuning"), random, per_visit=50, clickers=0.15) for _ in range(6)]

    model = sum(noise_ratio(fit_crowd(votes).quality, held_out) for votes, _, held_out in studies)
    mean = sum(noise_ratio(votes.by_image(votes.score) / votes.by_image(), held_out) for votes, _, held_out in studies)

    assert model / mean < 0.5


def test_intervals_cover_the_truth_and_carelessness_is_calibrated():
    votes, clicker, truth = simulated_study(
        np.random.default_rng(0), images=2000, per_image=20, per_visit=14, clickers=0.1
    )

    fit = fit_crowd(votes)

    assert 0.93 <= np.mean((fit.quality_low <= truth) & (truth <= fit.quality_high)) <= 0.97
    assert fit.careless.mean() == pytest.approx(clicker.mean(), abs=0.02)
    assert clicker[fit.careless > 0.9].mean() > 0.9


def test_a_generous_rater_gets_the_bias_and_the_images_do_not():
    rater, image = np.indices((12, 30)).reshape(2, -1)
    plain = 2 + image % 3
    fit = fit_crowd(vote_arrays(rater, image, plain + (rater == 0), points=5))

    assert fit.bias[0] - fit.bias[1] == pytest.approx(1, abs=0.05)
    assert fit.quality == pytest.approx(plain[:30] + 1 / 12, abs=0.2)


def test_hurried_votes_make_a_rater_likelier_to_be_careless():
    votes, clicker, _ = simulated_study(np.random.default_rng(1), images=100, per_image=20, per_visit=14, clickers=0.1)
    times = np.where(clicker[votes.rater], 200, 1500)

    timed = fit_crowd(vote_arrays(votes.rater, votes.image, votes.score, points=5, response_ms=times))

    assert fit_crowd(votes).careless[clicker].min() < 0.9 < timed.careless[clicker].min()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["crowd", "p910", "bt500"])
@pytest.mark.parametrize(
    ("rater", "image", "score", "points"),
    [
        ([], [], [], 5),
        ([0], [0], [4], 5),
        ([0] * 5, range(5), [1, 2, 3, 4, 5], 5),
        (range(5), [0] * 5, [1, 2, 3, 4, 5], 5),
        (range(5), range(5), [1, 2, 3, 4, 5], 5),
        (np.arange(200) // 20, np.arange(200) % 20, [5] * 200, 5),
        (np.arange(200) // 20, np.arange(200) % 20, 1 + np.arange(200) % 2 * 19, 20),
        (np.arange(200) // 20, np.arange(200) % 20, 1 + np.arange(200) % 2, 2),
        ([0, 0, 1, 1, 3, 3, 4, 4], [0, 1, 0, 1, 3, 4, 3, 4], [1, 2, 1, 3, 4, 5, 4, 4], 5),
    ],
    ids=["none", "one", "one rater", "one image", "one each", "unanimous", "ends", "two points", "disconnected"],
)
def test_degenerate_votes_give_sane_results(model, rater, image, score, points):
    votes = vote_arrays(rater, image, score, points=points, raters=11, images=21)
    rated, voted = votes.by_image() > 0, votes.by_rater() > 0
    mean = votes.by_image(votes.score)[rated] / votes.by_image()[rated]

    fit, screening = assess(votes, model=model)

    assert np.isnan(fit.quality).tolist() == (~rated).tolist()
    assert np.isnan(fit.bias).tolist() == np.isnan(fit.inconsistency).tolist() == (~voted).tolist()
    assert fit.quality[rated] == pytest.approx(mean, abs=1.5 if len(score) < 10 else 0.05 * points)
    assert not (fit.quality_low > fit.quality).any()
    assert not (fit.quality_high < fit.quality).any()
    assert not screening.flagged.any()


def test_the_interval_of_unanimous_votes_holds_their_answer():
    fit = fit_crowd(vote_arrays(range(30), [0] * 30, [5] * 30, points=5))

    assert 4.8 < fit.quality_low[0] < fit.quality[0] < fit.quality_high[0] == 5


def test_the_order_of_the_votes_changes_nothing():
    random = np.random.default_rng(2)
    votes = simulated_study(random, images=50, per_image=10, per_visit=10)[0]
    shuffled = random.permutation(np.stack([votes.rater, votes.image, votes.score]), axis=1)

    np.testing.assert_equal(astuple(fit_crowd(vote_arrays(*shuffled, points=5))), astuple(fit_crowd(votes)))


@pytest.mark.parametrize("triple", [([0], [0], [6]), ([0], [0], [0]), ([-1], [0], [3]), ([0, 1], [0], [3])])
def test_impossible_votes_are_refused(triple):
    with pytest.raises(Refused):
        vote_arrays(*triple, points=5)
