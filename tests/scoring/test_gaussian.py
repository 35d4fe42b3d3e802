from itertools import product

import numpy as np
import pytest
from scipy.stats import truncnorm

from beholder.scoring.gaussian import bin_probabilities, fit_likelihood, fit_paper
from tests.scoring.reference import likelihood_objective, nelder_mead, paper_objective, public_histograms
from tests.support import SHARED, needs_shared


def agreement(fit, reference):
    return np.mean((abs(np.column_stack([fit.mu, fit.sd]) - reference) <= 0.01).all(axis=1))


def random_histograms(points, size):
    random = np.random.default_rng(points)
    return random.multinomial(random.integers(1, 100, size), random.dirichlet([0.7] * points, size))


@pytest.mark.parametrize(("mu", "sd", "points"), [(3, 1, 5), (0.5, 0.5, 5), (1.5, 0.5, 2), (7.2, 1.9, 7), (1, 0.5, 11)])
def test_bin_probabilities_match_scipys_truncated_normal_far_into_the_tail(mu, sd, points):
    curve = truncnorm((0.5 - mu) / sd, (points + 0.5 - mu) / sd, loc=mu, scale=sd)
    expected = -np.diff(curve.sf(np.arange(points + 1) + 0.5))

    assert bin_probabilities(mu, sd, points=points) == pytest.approx(expected, rel=1e-6, abs=0)
    assert bin_probabilities([mu, mu], [sd, sd], points=points).shape == (2, points)


@needs_shared
def test_the_fit_reproduces_the_published_values():
    published = np.loadtxt(SHARED / "ratings/msc_sample.csv", delimiter=",", skiprows=1, usecols=(6, 7))

    assert agreement(fit_paper(public_histograms("msc_sample")), published) >= 0.99


@needs_shared
@pytest.mark.parametrize(("name", "step"), [("koniq10k", 50), ("oasis_beauty", 5)])
def test_the_fit_agrees_with_nelder_mead_on_other_databases(name, step):
    counts = public_histograms(name)[::step]

    assert agreement(fit_paper(counts), [nelder_mead(row) for row in counts]) >= 0.99


def test_the_fit_agrees_with_nelder_mead_on_every_histogram_of_up_to_four_votes():
    counts = np.array([row for row in product(range(5), repeat=5) if 0 < sum(row) <= 4])

    assert agreement(fit_paper(counts), [nelder_mead(row) for row in counts]) == 1


@pytest.mark.parametrize("points", [2, 3, 4, 7, 11, 20])
def test_no_nearby_point_beats_the_fit_on_any_scale(points):
    counts = random_histograms(points, 40)
    fit = fit_paper(counts)
    nudges = 0.001 * np.array(list(product([-1, 0, 1], repeat=2)))

    for row, best in zip(counts, np.column_stack([fit.mu, fit.sd]), strict=True):
        observed = row / row.sum()
        nearby = np.clip(best + nudges, 0.5, [points + 0.5, np.inf])
        assert paper_objective(best, observed) <= min(paper_objective(point, observed) for point in nearby) + 1e-6


@pytest.mark.parametrize("points", [3, 5, 7, 11])
def test_maximum_likelihood_agrees_with_nelder_mead(points):
    counts = random_histograms(points, 30)
    reference = [nelder_mead(row, likelihood_objective, max_sd=1.9, xatol=1e-6, fatol=1e-10) for row in counts]

    assert agreement(fit_likelihood(counts), reference) == 1


def test_votes_in_the_exact_shares_of_a_curve_give_that_curve_back():
    counts = np.rint(bin_probabilities([2.2, 4.6], [0.8, 1.1], points=5) * 1e8).astype(np.int64)

    for fit in (fit_paper(counts), fit_likelihood(counts)):
        assert fit.mu == pytest.approx([2.2, 4.6], abs=1e-3)
        assert fit.sd == pytest.approx([0.8, 1.1], abs=1e-3)
