"""A pilot, a plan, a final study and its balanced export, simulated with the MSC database's real histograms.

python -m benchmarks.balancing MSC_SAMPLE.csv [--originals 5000] [--runs 10]

Each simulated image has the answer shares of a random row of its kind, and every run of a study draws new votes.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from beholder.scoring.balance import bin_counts, select_balanced
from beholder.scoring.balance_forecast import forecast
from beholder.scoring.balance_plan import UGLIFIED, plan_balance
from beholder.scoring.balance_target import Target
from beholder.scoring.interval import fit_mu

PILOT_VOTES, FINAL_VOTES = 10, 100
PAPER_VOTES = 100 * (12_909 + 10_426)
TARGET = Target()


def read_shares(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    counts = np.array([[int(row[f"c{answer}"]) for answer in range(1, 6)] for row in rows])
    kinds = np.array([row["group"] for row in rows])
    return {kind: (counts / counts.sum(axis=1, keepdims=True))[kinds == kind] for kind in set(kinds.tolist())}


def simulate(shares, *, originals, uglified, seed):
    """`uglified` is the number of auto-uglified images in the pilot, or None for no pilot and no plan."""
    random = np.random.default_rng(seed)
    truth = np.vstack([random.choice(shares["original"], originals), random.choice(shares[UGLIFIED], uglified or 0)])
    kinds = np.array(["original"] * originals + [UGLIFIED] * (uglified or 0))
    votes, added, promised = 0, 0, np.nan
    if uglified is not None:
        unedited = (kinds == "original") & (np.arange(len(kinds)) >= uglified)
        pilot, options = random.multinomial(PILOT_VOTES, truth), {"votes": FINAL_VOTES, "seed": seed}
        plan = plan_balance(pilot, kinds, TARGET, sources={UGLIFIED: unedited}, size=len(truth), **options)
        votes, added, promised = pilot.sum(), plan.add[UGLIFIED], TARGET.distance(sum(plan.expected.values()))
        truth = np.vstack([truth[plan.keep], random.choice(shares[UGLIFIED], added)])
        kinds = np.r_[kinds[plan.keep], [UGLIFIED] * added]

    final = random.multinomial(FINAL_VOTES, truth)
    mu = fit_mu(final)
    chosen = select_balanced(mu, TARGET, points=5, seed=seed).chosen
    again = bin_counts(fit_mu(random.multinomial(FINAL_VOTES, truth[chosen])), TARGET, points=5)
    whole = bin_counts(mu, TARGET, points=5)
    return {
        "final images": len(truth),
        "of them new": added,
        "distance promised": promised,
        "distance": TARGET.distance(whole),
        "shares": whole / whole.sum(),
        "kept by the export": chosen.mean(),
        "subset's shares": bin_counts(mu[chosen], TARGET, points=5) / chosen.sum(),
        "on fresh votes": again / again.sum(),
        "as forecast": forecast(final, kinds, TARGET, votes=FINAL_VOTES, seed=seed).images[chosen].mean(axis=0),
        "votes": votes + final.sum(),
        "of the paper's votes": (votes + final.sum()) / PAPER_VOTES,
        "of two full runs": (votes + final.sum()) / (2 * final.sum()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--originals", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    shares = read_shares(options.sample)
    cases = {"No plan": None, "Pilot of originals": 0, "Pilot with 10% auto-uglified too": options.originals // 10}
    for name, uglified in cases.items():
        runs = [simulate(shares, originals=options.originals, uglified=uglified, seed=n) for n in range(options.runs)]
        print(name)
        for figure in runs[0]:
            values = np.array([run[figure] for run in runs])
            spread = f" ({values.min():.3f} to {values.max():.3f})" if values.ndim == 1 else ""
            print(f"  {figure:22} {values.mean(axis=0).round(3)}{spread}")


if __name__ == "__main__":
    main()
