"""The accuracy of the fit and of its interval: `python -m benchmarks.scoring_accuracy`.

For the interval, each public histogram stands for a population of raters, whose own fit is the truth, and votes are
drawn from it afresh. The baseline is the plain percentile bootstrap with as many resamples.
"""

from itertools import product

import numpy as np

from beholder.scoring.gaussian import fit_paper
from beholder.scoring.interval import RESAMPLES, fit_mu
from beholder.scoring.scores import score_counts
from tests.scoring.reference import nelder_mead, public_histograms
from tests.support import SHARED

DATABASES = ("msc_sample", "koniq10k", "oasis_beauty")
TRIALS = 4000


def plain_percentiles(counts, random):
    n = counts[0].sum()
    resampled = random.multinomial(n, counts[:, None] / n, (len(counts), RESAMPLES))
    fitted = fit_mu(resampled.reshape(-1, counts.shape[1])).reshape(-1, RESAMPLES)
    return np.quantile(fitted, [0.025, 0.975], axis=1, method="weibull")


def summary(low, high, truth):
    return f"{np.mean((low <= truth) & (truth <= high)):9.1%} {np.mean(high - low):6.2f}"


def report_agreement(name, counts, reference):
    fit = fit_paper(counts)
    close = (abs(np.column_stack([fit.mu, fit.sd]) - reference) <= 0.01).all(axis=1)
    print(f"{name:50} {close.sum():6,} of {len(counts):6,} within 0.01", flush=True)


def check_fit():
    published = np.loadtxt(SHARED / "ratings/msc_sample.csv", delimiter=",", skiprows=1, usecols=(6, 7))
    report_agreement("msc_sample against the published values", public_histograms("msc_sample"), published)
    sets = {name: public_histograms(name) for name in DATABASES}
    sets["all with 1 to 10 votes"] = np.array([row for row in product(range(11), repeat=5) if 0 < sum(row) <= 10])
    for name, counts in sets.items():
        report_agreement(f"{name} against Nelder–Mead", counts, [nelder_mead(row) for row in counts])


def check_interval():
    random = np.random.default_rng(0)
    print(f"{'population':14} {'votes':>5} {'Beholder':>9} {'width':>6} {'plain':>9} {'width':>6}")
    for name in DATABASES:
        populations = random.choice(public_histograms(name), TRIALS)
        truth = fit_mu(populations)
        for votes in (3, 10, 25, 100):
            counts = random.multinomial(votes, populations / populations.sum(axis=1, keepdims=True))
            scores = score_counts(counts)
            ours = summary(scores["mu_low"], scores["mu_high"], truth)
            print(f"{name:14} {votes:5} {ours} {summary(*plain_percentiles(counts, random), truth)}", flush=True)


if __name__ == "__main__":
    check_fit()
    check_interval()
