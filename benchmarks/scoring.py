"""The speed of scoring: `python -m benchmarks.scoring`.

The fit is timed beside a loop over SciPy's Nelder–Mead, and the tables beside the standard library's csv module.
"""

import csv
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from beholder.scoring.gaussian import bin_probabilities, fit_paper
from beholder.scoring.histograms import distinct
from beholder.scoring.interval import RESAMPLES
from beholder.scoring.scores import score_counts
from beholder.tables.ratings import read_ratings
from beholder.tables.writing import save_csv
from tests.scoring.reference import paper_objective

HISTOGRAMS = 250_000
SAMPLE = 1000
IMAGES = 10_426
VOTES = 100


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def report(task, ours, baseline):
    print(f"{task:52} {ours:9.2f} s {baseline:9.2f} s {baseline / ours:8.1f}×", flush=True)


def histograms(size, random):
    """Distinct histograms of 100 votes, from curves with some lumpiness."""
    shares = bin_probabilities(random.uniform(1, 5, 3 * size), random.uniform(0.7, 1.9, 3 * size), points=5)
    shares = random.gamma(1 + 40 * shares)
    counts = distinct(random.multinomial(VOTES, shares / shares.sum(axis=1, keepdims=True)))[0]
    return random.choice(counts, size, replace=False)


def scipy_loop(counts):
    answers = np.arange(1, 6)
    for observed in counts / VOTES:
        mean = observed @ answers
        start = mean, max(np.sqrt(observed @ (answers - mean) ** 2), 0.5)
        minimize(paper_objective, start, args=(observed,), method="Nelder-Mead", bounds=[(0.5, 5.5), (0.5, None)])


def plain_write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def plain_read(path):
    with path.open(newline="") as file:
        last = {(row["rater"], row["image"]): int(row["score"]) for row in csv.DictReader(file)}
    return Counter((image, score) for (_, image), score in last.items())


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    random = np.random.default_rng(0)
    counts = histograms(HISTOGRAMS, random)
    print(f"{'':52} {'Beholder':>11} {'baseline':>11} {'ratio':>9}")
    each = timed(scipy_loop, counts[:SAMPLE]) / SAMPLE
    report(f"Fit {HISTOGRAMS:,} distinct histograms", timed(fit_paper, counts), each * HISTOGRAMS)
    fit_mb = peak_mb()
    report(
        f"All scores and intervals, {IMAGES:,} images", timed(score_counts, counts[:IMAGES]), each * IMAGES * RESAMPLES
    )
    interval_mb = peak_mb()

    header = ["rater", "image", "score", "response_ms"]
    scores, times_ms = random.integers([1, 300], [6, 9000], (IMAGES * VOTES, 2)).T.tolist()
    rows = [(f"r{i // 14}", f"{i % IMAGES}.jpg", scores[i], times_ms[i]) for i in range(len(scores))]
    with TemporaryDirectory() as folder:
        path = Path(folder, "votes.csv")
        baseline = timed(plain_write, path, header, rows)
        report(
            f"Write {len(rows):,} votes (baseline: formulas unguarded)", timed(save_csv, path, header, rows), baseline
        )
        del rows
        report(f"Read and count {len(scores):,} votes", timed(read_ratings, path), timed(plain_read, path))
    print(f"SciPy's times are scaled up from {SAMPLE:,} fits at {each * 1000:.2f} ms each.")
    print(f"Peak memory of the whole process: {fit_mb:.0f} MB after the fit, {interval_mb:.0f} MB after the intervals.")


if __name__ == "__main__":
    main()
