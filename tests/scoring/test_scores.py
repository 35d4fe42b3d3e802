import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beholder.errors import Refused
from beholder.scoring.gaussian import bin_probabilities
from beholder.scoring.histograms import distinct
from beholder.scoring.interval import fit_mu
from beholder.scoring.scores import score_counts

FITTED = ["mean", "median", "peak", "mu", "sd", "fit", "mu_ml", "sd_ml", "mu_paper", "mu_low", "mu_high"]

batches = st.integers(2, 11).flatmap(
    lambda points: st.lists(
        st.lists(st.integers(0, 30), min_size=points, max_size=points).filter(any), min_size=1, max_size=4
    )
)


def row(counts, **options):
    return {name: column[0] for name, column in score_counts([counts], **options).items()}


@pytest.mark.parametrize("images", [0, 2])
def test_images_without_votes_have_every_column_and_no_scores(images):
    scores = score_counts(np.zeros((images, 3), dtype=int))

    assert list(scores) == ["n", "c1", "c2", "c3", *FITTED]
    assert scores["n"].tolist() == [0] * images
    assert scores["fit"].tolist() == [""] * images
    assert all(np.isnan(scores[name]).sum() == images for name in FITTED if name != "fit")


def test_split_votes_switch_to_maximum_likelihood():
    scores = row([51, 0, 0, 0, 49])

    assert scores["fit"] == "ml"
    assert [scores[name] for name in ("mu", "sd", "mu_paper")] == pytest.approx([2.91, 1.9, 1.12], abs=0.005)


def test_flat_votes_keep_the_papers_fit():
    scores = row([20] * 5)

    assert scores["fit"] == "paper"
    assert [scores[name] for name in ("mu", "sd", "sd_ml")] == pytest.approx([3, 1.88, 1.9], abs=0.005)


@given(batches)
def test_plain_statistics_match_the_standard_library(counts):
    votes = [answer for answer, count in enumerate(counts[0], start=1) for _ in range(count)]

    scores = row(counts[0])

    assert scores["mean"] == pytest.approx(statistics.mean(votes))
    assert scores["median"] == statistics.median(votes)
    assert scores["peak"] == pytest.approx(statistics.mean(statistics.multimode(votes)))
    assert 0.5 <= scores["mu_low"] <= scores["mu"] <= scores["mu_high"] <= len(counts[0]) + 0.5


@given(batches)
def test_scores_do_not_depend_on_the_other_images_even_in_the_last_bit(counts):
    together = score_counts([[0] * len(counts[0]), *counts, counts[0]], seed=3)

    for index, histogram in enumerate(counts, start=1):
        assert row(histogram, seed=3) == {name: column[index] for name, column in together.items()}


def test_scores_do_not_depend_on_the_block_that_an_image_falls_in():
    counts = np.random.default_rng(0).multinomial(30, [0.1, 0.2, 0.3, 0.2, 0.2], 3000)
    reports = []

    everything = score_counts(counts, progress=lambda done, total: reports.append(done / total))
    some = score_counts(counts[::-100])

    assert all((some[name] == everything[name][::-100]).all() for name in some)
    assert len(reports) > 1
    assert reports[-1] == 1


def test_the_seed_moves_only_the_interval():
    first, second = row([8, 12, 17, 24, 39]), row([8, 12, 17, 24, 39], seed=1)

    assert [name for name in first if first[name] != second[name]] == ["mu_low", "mu_high"]


def test_a_few_equal_votes_do_not_claim_certainty():
    one, ten = row([0, 0, 1, 0, 0]), row([0, 0, 10, 0, 0])

    assert (one["mu_low"], one["mu_high"]) == (0.5, 5.5)
    assert ten["mu_low"] < 2.9 < 3.1 < ten["mu_high"]


@pytest.mark.parametrize("votes", [10, 25, 100])
def test_the_interval_covers_the_truth_about_95_times_in_100(votes):
    random = np.random.default_rng(votes)
    shares = bin_probabilities(random.uniform(1, 5, 600), random.uniform(0.7, 1.6, 600), points=5)
    truth = fit_mu(np.rint(shares * 1e6).astype(np.int64))

    scores = score_counts(random.multinomial(votes, shares))

    assert 0.92 <= np.mean((scores["mu_low"] <= truth) & (truth <= scores["mu_high"])) <= 0.99


def test_distinct_rows_are_found_when_they_overflow_one_integer():
    counts = np.random.default_rng(0).choice([0, 2**16 - 1], (500, 8))

    rows, index = distinct(counts)

    assert (rows[index] == counts).all()
    assert len(rows) == len(np.unique(counts, axis=0))


def test_huge_counts_give_the_same_fit_and_a_narrow_interval():
    scores = row([8 * 10**7, 12 * 10**7, 17 * 10**7, 24 * 10**7, 39 * 10**7])

    assert [scores["mu_low"], scores["mu_high"]] == pytest.approx([row([8, 12, 17, 24, 39])["mu"]] * 2, abs=1e-3)


@pytest.mark.parametrize("counts", [[1, 2, 3], [[1]], [[1] * 21], [[1, -1]], [[1, 0.5]], [[1, np.nan]], [["1", "2"]]])
def test_anything_but_a_table_of_counts_is_refused(counts):
    with pytest.raises(Refused):
        score_counts(counts)
