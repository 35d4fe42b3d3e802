"""The accuracy of the rater model, screening and stopping: `python -m benchmarks.raters_accuracy [PART...]`.

The parts are savings, screening, coverage and stopping. Add `tuning` for the OASIS sets that the design was tuned on.
"""

import sys

import numpy as np

from beholder.scoring.crowd import fit_crowd
from beholder.scoring.models import assess
from beholder.scoring.planning import plan_study
from beholder.scoring.scores import score_counts
from beholder.scoring.stopping import StoppingRule, half_width, run_until_stopped
from beholder.scoring.votes import vote_arrays
from tests.scoring.crowds import noise_ratio, oasis, simulated_study, sparse_study
from tests.scoring.reference import public_histograms

SPLIT = "tuning" if "tuning" in sys.argv else "evaluation"


def linear_model(votes):
    """The baseline: weighted least squares with each rater's bias, slope and variance drawn towards the crowd's."""
    rater, image, n = votes.rater, votes.image, votes.by_rater()
    score = votes.score - votes.score.mean()
    quality, slope = votes.by_image(score) / votes.by_image(), np.ones(votes.raters)
    for _ in range(15):
        unbiased = score - (votes.by_rater(score - slope[rater] * quality[image]) / (n + 3))[rater]
        slope = (votes.by_rater(unbiased * quality[image]) + 15) / (votes.by_rater(quality[image] ** 2) + 15)
        slope /= slope.mean()
        residual = unbiased - slope[rater] * quality[image]
        weight = slope * (n + 10) / (votes.by_rater(residual**2) + 10 * residual.var())
        quality = votes.by_image(weight[rater] * unbiased) / votes.by_image((weight * slope)[rater])
    return quality


def savings(random, studies=30):
    print("Share of the plain mean's votes needed, ± its standard error, and in brackets the linear model's")
    print(f"per visit  {'real raters':23}15% clickers")
    for per_visit in (14, 50, 100):
        cells = []
        for clickers in (0, 0.15):
            noise = np.empty((3, studies))
            for study in range(studies):
                votes, _, held_out = sparse_study(oasis(SPLIT), random, per_visit=per_visit, clickers=clickers)
                scores = fit_crowd(votes).quality, linear_model(votes), votes.by_image(votes.score) / votes.by_image()
                noise[:, study] = [noise_ratio(own, held_out) for own in scores]
            share, linear = noise[:2].sum(axis=1) / noise[2].sum()
            error = np.std(noise[0] - share * noise[2]) / noise[2].mean() / studies**0.5
            cells.append(f"{share:.3f} ± {error:.3f} ({linear:.3f})")
        print(f"{per_visit:9}", *cells, sep="  ", flush=True)


def screening(random, studies=8):
    print("Flagged, with 10% of the raters replaced\nper visit  per image  replaced by     real  replaced  (number)")
    answers = np.bincount(np.concatenate(oasis(SPLIT)).ravel())[1:]
    for per_visit, per_image in ((14, 20), (24, 20), (14, 2), (14, 6)):
        for kind in ("nobody", "uniform", "crowd shares", "one key")[: 4 if per_image == 20 else 2]:
            flagged, planted = [], []
            for study in range(studies):
                shares = {"crowd shares": answers / answers.sum(), "one key": np.eye(7)[study % 7]}.get(kind)
                design = {"per_visit": per_visit, "per_image": per_image, "clickers": 0.1 * (kind != "nobody")}
                votes, clicker, _ = sparse_study(oasis(SPLIT), random, shares=shares, **design)
                flagged += assess(votes)[1].flagged.tolist()
                planted += clicker.tolist()
            real, caught = np.compress(~np.array(planted), flagged), np.compress(planted, flagged)
            row = f"{per_visit:9} {per_image:10}  {kind:13} {real.mean():6.1%}"
            print(row, f"{caught.mean():9.1%}  ({len(caught)})" if len(caught) else "", flush=True)


def coverage(random, studies=6):
    print("Coverage of quality's interval\nper image  per visit  points  real raters  15% clickers")
    for per_image, per_visit, points in ((5, 14, 5), (20, 14, 5), (20, 50, 7), (100, 14, 5), (100, 50, 5)):
        cells = []
        for clickers in (0, 0.15):
            covered = []
            for _ in range(studies):
                design = {"per_image": per_image, "per_visit": per_visit, "points": points, "clickers": clickers}
                votes, _, truth = simulated_study(random, images=500, **design)
                fit = fit_crowd(votes)
                covered.append((fit.quality_low <= truth) & (truth <= fit.quality_high))
            cells.append(f"{np.mean(covered):12.1%}")
        print(f"{per_image:9} {per_visit:10} {points:7}", *cells, flush=True)


def stopping(random, trials=20_000):
    print("Stopping at 7.5% of the scale's length; bias is that of the lowest and highest fifth of the images")
    for name in ("msc_sample", "oasis_beauty", "koniq10k"):
        counts = public_histograms(name)
        points = counts.shape[1]
        answers = np.arange(1, points + 1)
        plan = plan_study(
            precision=0.075 * (points - 1), images=1, votes_per_visit=1, seconds_per_vote=0, hourly_pay=0,
            points=points, pilot=counts,
        )  # fmt: skip
        drawn = counts[random.integers(len(counts), size=trials)]
        shares = drawn / drawn.sum(axis=1, keepdims=True)
        truth = shares @ answers
        low, high = np.quantile(truth, [0.2, 0.8])
        mu = score_counts(drawn[:1000])["mu"]
        for mode, final in (
            ("fixed", random.multinomial(plan.rule.most, shares)),
            ("stopped", run_until_stopped(shares, plan.rule)),
        ):
            error = final @ answers / final.sum(axis=1) - truth
            scores = score_counts(final[:1000])
            print(
                f"{name:13} {mode:8} votes {final.sum(axis=1).mean():5.1f}  bias {error[truth <= low].mean():+.3f}",
                f"{error[truth >= high].mean():+.3f}  RMS error {np.sqrt(np.mean(error**2)):.3f}",
                f" mean covered {np.mean(abs(error) <= half_width(final)):.1%}",
                f" mu covered {np.mean((scores['mu_low'] <= mu) & (mu <= scores['mu_high'])):.1%}",
                flush=True,
            )
    covered = [stopped_quality_coverage(random, StoppingRule(0.3, 20, 80)) for _ in range(4)]
    print(f"Simulated raters, stopped: quality covered {np.mean(covered):.1%}")


def stopped_quality_coverage(random, rule, images=500):
    votes, _, truth = simulated_study(random, images=images, per_image=rule.most, per_visit=25)
    order = np.argsort(votes.image, kind="stable").reshape(images, -1)
    last = rule.stops(np.eye(5)[votes.score[order] - 1].cumsum(axis=1)).argmax(axis=1)
    kept = order[np.arange(rule.most) <= last[:, None]]
    fit = fit_crowd(vote_arrays(votes.rater[kept], votes.image[kept], votes.score[kept], points=5))
    return np.mean((fit.quality_low <= truth) & (truth <= fit.quality_high))


def main():
    parts = (savings, screening, coverage, stopping)
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part(np.random.default_rng(0))
        print()


if __name__ == "__main__":
    main()
