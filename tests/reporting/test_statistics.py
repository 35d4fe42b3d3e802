import numpy as np
import pytest
from scipy import stats

from beholder.reporting import statistics as ours
from beholder.reporting.database import Ballots, Database, score_of
from beholder.reporting.reliability import reliabilities
from beholder.scoring.gaussian import bin_probabilities
from beholder.scoring.scores import score_counts
from tests.reporting.planted import planted


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.mark.parametrize("n", [4, 30, 3000])
def test_correlations_agree_with_scipy_and_skip_missing_values(random, n):
    x = 1e6 + random.normal(size=n).round(1)
    y = 0.4 * x + random.normal(size=n)
    gapped = np.append(x, [np.nan, 1]), np.append(y, [1, np.nan])

    assert ours.pearson(*gapped) == pytest.approx((n, *stats.pearsonr(x, y)), rel=1e-6, abs=0)
    assert ours.spearman(*gapped) == pytest.approx((n, *stats.spearmanr(x, y)), rel=1e-6, abs=1e-15)


def test_holm_steps_down_and_never_falls():
    assert ours.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("sizes", [(9, 30, 14), (5, 8)])
def test_anova_and_tukey_kramer_agree_with_scipy(random, sizes):
    groups = [random.normal(0.7 * number, size=size) for number, size in enumerate(sizes)]

    found, tukey = ours.anova([*groups, np.array([])]), stats.tukey_hsd(*groups).pvalue

    assert (found.f, found.p) == pytest.approx(tuple(stats.f_oneway(*groups)))
    assert len(found.pairs) == len(sizes) * (len(sizes) - 1) / 2
    assert found.pairs == pytest.approx({pair: tukey[pair] for pair in found.pairs})


def test_t_tests_agree_with_scipy_and_a_scene_counts_once(random):
    a, b = random.normal(0.5, 2, 20), random.normal(size=31)
    welch, paired = stats.ttest_ind(a, b, equal_var=False), stats.ttest_1samp(a, 0)

    assert ours.welch(a, b)[1:] == pytest.approx((*welch.confidence_interval(), welch.pvalue))
    tripled = ours.mean_change(np.repeat(a, 3), np.repeat(np.arange(20), 3))
    assert tripled == pytest.approx((a.mean(), *paired.confidence_interval(), paired.pvalue))


def test_the_scene_interval_is_scipys_bootstrap_of_scenes_not_of_images(random):
    x = np.repeat(random.normal(size=(80, 1)), 6, axis=1) + 0.2 * random.normal(size=(80, 6))
    y = 0.5 * x + random.normal(size=(80, 1))

    def r(scenes):
        return np.corrcoef(x[scenes].ravel(), y[scenes].ravel())[0, 1]

    def found(scenes):
        return ours.interval(ours.resample_correlations(x.reshape(1, -1), y.ravel(), scenes, seed=0)[:, 0])

    reference = stats.bootstrap([np.arange(80)], r, n_resamples=3000, method="percentile", random_state=random)
    by_scene = found(np.repeat(np.arange(80), 6))
    assert by_scene == pytest.approx(tuple(reference.confidence_interval), abs=0.02)
    assert np.ptp(by_scene) > 2 * np.ptp(found(np.arange(480)))


def test_the_clustered_slope_is_a_jackknife_of_scipys_regression(random):
    scenes, x = np.repeat(np.arange(15), 4), random.normal(size=60)
    y = 0.3 * x + random.normal(size=15)[scenes]
    without = [stats.linregress(x[scenes != scene], y[scenes != scene]).slope for scene in range(15)]
    slope = stats.linregress(x, y).slope

    expected = slope, 2 * stats.t.sf(abs(slope) / np.sqrt(14 * np.var(without)), 14)
    assert ours.clustered_slope(x, y, scenes) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shape", "least", "most"),
    [
        (lambda x: -((x - 0.3) ** 2), 100, 100),
        (lambda x: (x - 0.3) ** 2, 0, 0),
        (lambda x: np.minimum(x, 0), 0, 6),
        (lambda x: 0 * x, 0, 6),
    ],
    ids=["peak", "valley", "plateau", "flat"],
)
def test_only_a_peak_is_called_an_inverted_u(random, shape, least, most):
    xs = random.normal(size=(100, 300))

    found = [ours.inverted_u(x, shape(x) + random.normal(0, 0.5, 300), np.arange(300)).p < 0.05 for x in xs]

    assert least <= sum(found) <= most


def test_the_reports_scores_are_those_of_beholder_score():
    counts = np.array([[8, 12, 17, 24, 39], [51, 0, 0, 0, 49], [0, 0, 0, 0, 0], [0, 1, 0, 0, 0]])

    for score in ("mu", "mean"):
        np.testing.assert_array_equal(score_of(counts, score), score_counts(counts)[score])


@pytest.mark.parametrize("score", ["mu", "mean"])
def test_reliability_is_the_correlation_with_a_repeat_of_the_study(score):
    database, beauty = planted(1000, votes=12)
    repeat = np.random.default_rng(5).multinomial(12, bin_probabilities(beauty, 1.0, points=5))
    first, originals = score_of(database.counts, score), database.kinds == "original"

    (found,) = reliabilities(database, score, [originals], seed=0)

    expected = stats.pearsonr(first[originals], score_of(repeat, score)[originals])[0]
    assert found.reliability == pytest.approx(expected, abs=0.04)
    assert found.ceiling == pytest.approx(stats.pearsonr(first[originals], beauty[originals])[0], abs=0.03)


def test_where_everyone_rates_everything_the_halves_are_of_raters():
    """Two raters who differ only in generosity agree perfectly, unless their votes are mixed."""
    image, rater = np.repeat(np.arange(12), 2), np.tile([0, 1], 12)
    score = 1 + image % 3 + 2 * rater
    counts = np.bincount(image * 5 + score - 1, minlength=60).reshape(12, 5)
    rows = np.arange(12)
    database = Database("class", [], counts, rows, rows, rows, ballots=Ballots(rater, image, score))

    assert reliabilities(database, "mean", [rows >= 0], seed=0)[0].reliability == pytest.approx(1)
