"""What a study will take before it is launched. Needs only NumPy."""

from dataclasses import dataclass
from math import ceil
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beholder.errors import Refused
from beholder.scoring.stopping import StoppingRule, half_width, run_until_stopped

MAX_VOTES_PER_IMAGE = 5000

# The quota is the least that gives this share of the images the wanted precision.
_REACHED = 0.95
_SIMULATED_IMAGES = 1000


@dataclass(frozen=True)
class Budget:
    """`hours` is the raters' paid time, `cost` is in the pay's currency, and `reached` is a share of the images."""

    votes_per_image: float
    votes: int
    visits: int
    hours: float
    cost: float
    reached: float


@dataclass(frozen=True)
class Plan:
    fixed: Budget
    stopping: Budget
    rule: StoppingRule
    visit_minutes: float


def plan_study(
    *,
    precision: float,
    images: int,
    votes_per_visit: int,
    seconds_per_vote: float,
    hourly_pay: float,
    points: int = 5,
    overhead_seconds: float = 0,
    fee: float = 0,
    excluded: float = 0,
    least: int = 20,
    most: int | None = None,
    pilot: ArrayLike | None = None,
) -> Plan:
    """Budgets for knowing each image's mean within ± `precision` points, with a fixed quota and with stopping.

    `overhead_seconds` is a visit's introduction, `fee` the service's share on top of the pay, and `excluded` the
    share of visits that are paid but replaced. `most` is the fixed quota unless given. `pilot` has histograms of shape
    (images, points); without it, raters are taken to disagree about as much as they usually do on beauty.
    """
    StoppingRule(precision, least, least if most is None else most)
    if min(images, votes_per_visit) < 1 or not 2 <= points <= 20:
        raise Refused("A plan needs at least one image, one vote a visit, and a scale of 2 to 20 points.")
    if not all(0 <= value < np.inf for value in (seconds_per_vote, hourly_pay, overhead_seconds, fee)):
        raise Refused("Times, pay and fee must be numbers of 0 or more.")
    if not 0 <= excluded < 1:
        raise Refused(f"The share of excluded visits must be at least 0 and below 1, not {excluded}.")
    if most is not None and most > MAX_VOTES_PER_IMAGE:
        raise Refused(f"Plans go up to {MAX_VOTES_PER_IMAGE:,} votes an image, not {most:,}.")

    shares = _usual_shares(points) if pilot is None else _pilot_shares(pilot, points)
    shares = shares[np.linspace(0, len(shares), _SIMULATED_IMAGES, endpoint=False).astype(int)]
    quota = _quota(shares, precision)
    rule = StoppingRule(precision, min(least, most or quota), most or quota)
    # A rater sees an image once at most.
    per_visit = min(votes_per_visit, images)
    visit_seconds = overhead_seconds + per_visit * seconds_per_vote

    def budget(counts: NDArray[np.int64]) -> Budget:
        per_image = float(counts.sum(axis=1).mean())
        votes = round(per_image * images)
        visits = ceil(votes / per_visit / (1 - excluded))
        hours = visits * visit_seconds / 3600
        reached = float(np.mean(half_width(counts) <= precision))
        return Budget(per_image, votes, visits, hours, hours * hourly_pay * (1 + fee), reached)

    return Plan(budget(_draw(shares, quota)), budget(run_until_stopped(shares, rule)), rule, visit_seconds / 60)


def _draw(shares: NDArray[np.float64], votes: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).multinomial(votes, shares)


def _quota(shares: NDArray[np.float64], precision: float) -> int:
    def is_enough(votes: int) -> bool:
        return bool(np.mean(half_width(_draw(shares, votes)) <= precision) >= _REACHED)

    short, enough = 1, MAX_VOTES_PER_IMAGE
    if not is_enough(enough):
        raise Refused(f"A precision of ±{precision:g} needs over {enough:,} votes an image. Choose a wider one.")
    while enough - short > 1:
        middle = (short + enough) // 2
        short, enough = (short, middle) if is_enough(middle) else (middle, enough)
    return enough


def _usual_shares(points: int) -> NDArray[np.float64]:
    """Rounded normal curves across the scale."""
    edges = (np.arange(1, points) - 0.5) / (points - 1)
    below = [
        [NormalDist(centre, sd).cdf(edge) for edge in edges]
        for centre in np.linspace(0.1, 0.9, 9)
        for sd in np.linspace(0.26, 0.44, 5)
    ]
    return np.diff(below, prepend=0, append=1)


def _pilot_shares(pilot: ArrayLike, points: int) -> NDArray[np.float64]:
    counts = np.asarray(pilot, dtype=np.float64)
    if counts.ndim != 2 or counts.shape[1] != points or not (np.isfinite(counts) & (counts >= 0)).all():
        raise Refused(f"A pilot needs a row for each image, with {points} counts of 0 or more.")
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        raise Refused("The pilot has no image with two votes or more.")
    # A few votes understate the spread; one more, shared out like all the others, makes up for it.
    counts = counts + counts.sum(axis=0) / counts.sum()
    result: NDArray[np.float64] = counts / counts.sum(axis=1, keepdims=True)
    return result
