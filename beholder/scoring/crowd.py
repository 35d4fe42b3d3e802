"""The default rater model, built for crowds in which each person rates a few of the images.

Each rater has one of the styles of `styles.py`, or a careless habit. Expectation propagation infers them together with
the images' merits: a vote is judged against what the *other* votes say of its image, and counts for the image by what
the rater's *other* votes say of the rater. What the other votes say is rounded to a small grid, so that the integrals
are done once for each cell of the grid and not for each vote.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, ndtri
from threadpoolctl import threadpool_limits

from beholder.scoring.descent import Floats
from beholder.scoring.styles import MERITS, Crowd, Singles, careful_answers, careless_answers
from beholder.scoring.votes import FAST_MS, Indices, RaterFit, VoteArrays, ratio

# Raised whenever the same votes would give another fit.
MODEL_VERSION: int = 1

# How far each round moves the messages. The last rounds are averaged, since each draws its own sample of styles.
_STEPS = (0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 1 / 2, 1 / 3, 1 / 4, 1 / 5)
_Z = 1.959964
_CENTRES = np.linspace(-3.5, 3.5, 57)
_WIDTHS = np.geomspace(0.125, 1, 7)
# Shares of raters who click at random, click like the crowd and hold a key, before any vote is seen.
_HABIT_SHARES = 0.03, 0.01, 0.005
_HABIT_RATERS = 30
# The chance of a hurried vote from someone who looks, and from someone who races. Half the careless race.
_HURRY = 0.03, 0.7
# Votes worked on at a time, so that a formula's intermediate arrays stay small.
_BLOCK = 32_768


@dataclass(frozen=True)
class _Cells:
    """Votes grouped by their answer and by the normal (centre, width) that the other votes give their image."""

    of_vote: NDArray[np.int32]
    answer: Indices
    centre: Floats
    width: Floats


def fit_crowd(votes: VoteArrays) -> RaterFit:
    """Each image's quality, the vote to expect from a careful rater, and each rater's bias and inconsistency."""
    if not len(votes.score):
        return RaterFit(*(np.full(size, np.nan) for size in [votes.images] * 3 + [votes.raters] * 4))
    # The products are small, so more threads would only wait for each other and crowd out voting.
    with threadpool_limits(1, user_api="blas"):
        return _fit(votes)


def _fit(votes: VoteArrays) -> RaterFit:
    # Large crowds average out the error of a coarser sample of styles.
    count = 2 * int(np.interp(len(votes.score), [1e4, 2e4, 1e5, 6e5], [1024, 512, 256, 48]))
    totals = np.bincount(votes.score - 1, minlength=votes.points)
    shares = (totals + 0.1) / (totals + 0.1).sum()
    habits = careless_answers(shares)
    first_shares = np.array([*_HABIT_SHARES[:2], *[_HABIT_SHARES[2] / votes.points] * votes.points])
    habit_shares = first_shares
    habit_logs = votes.answers_by_rater() @ np.log(habits)
    hurry = _hurry(votes)
    voted = votes.by_rater() > 0
    starts = np.concatenate([[0], votes.by_rater().cumsum()]).astype(np.int32)
    ones = np.ones(len(votes.score), dtype=np.float32)

    careful_log = np.zeros(votes.raters)
    agreement, precision, pull = _first_guess(votes, shares)
    others_merit = np.empty_like(precision)
    crowd = guess = Crowd.guess(agreement)
    for draw, step in enumerate(_STEPS):
        styles = crowd.styles(count, draw)
        answers = careful_answers(styles, shares)
        merit, sureness = _merits(votes, precision, pull)
        cells = _group(votes, merit, sureness, precision, pull, others_merit)
        log_chance, moments = _integrate(cells, answers)

        in_cell = csr_array((ones, cells.of_vote, starts), (votes.raters, len(log_chance)))
        belief: Singles = np.asarray(in_cell @ log_chance)
        careful_log += (step if draw else 1) * (_normalise(belief) - careful_log)
        odds = habit_logs + (hurry - careful_log)[:, None] + np.log(habit_shares / (1 - habit_shares.sum()))
        careless = expit(_normalise(odds) + np.log(len(habit_shares))) * voted
        care = voted - careless
        habit_shares = (careless @ odds + _HABIT_RATERS * first_shares) / (voted.sum() + _HABIT_RATERS)
        del odds

        _move_messages(precision, pull, step, votes, cells, _expected(votes, cells, belief, moments), care)
        in_style = care.astype(np.float32) @ belief
        del belief, in_cell, cells
        crowd = guess.refitted(styles, in_style.astype(np.float64))

    # Quality is the average answer of the careful raters who took part, had they all seen the image.
    weights = in_style + 1e-3 / count
    curve = np.arange(1, votes.points + 1) @ (answers @ (weights / weights.sum()))
    merit, sureness = _merits(votes, precision, pull)
    del precision, pull, ones
    bias, inconsistency = _departures(votes, np.interp(others_merit, MERITS, curve), care)
    # Who happened to take part moves all the images together, which no single image's votes reveal.
    common = crowd.covariance[0, 0] / max(crowd.mean[1], 0.1) ** 2 / max(care.sum(), 1)
    reach = _Z * np.sqrt(1 / sureness + common)
    rated = votes.by_image() > 0
    quality, low, high = (
        np.where(rated, np.interp(at, MERITS, curve).clip(1, votes.points), np.nan)
        for at in (merit, merit - reach, merit + reach)
    )
    # The model never quite rules out a slip, but an interval must not exclude the one answer that everybody gave.
    mean = ratio(votes.by_image(votes.score), votes.by_image())
    unanimous = votes.by_image(votes.score != mean[votes.image]) == 0
    np.minimum(low, mean, out=low, where=unanimous)
    np.maximum(high, mean, out=high, where=unanimous)
    clicking = np.logaddexp(habit_logs[:, 0] + np.log(0.75), habit_logs[:, 1] + np.log(0.25)) - careful_log
    return RaterFit(
        quality, low, high, bias, inconsistency, np.where(voted, careless, np.nan), np.where(voted, clicking, np.nan)
    )


def _first_guess(votes: VoteArrays, shares: Floats) -> tuple[float, Singles, Singles]:
    """The correlation between two votes on one image, and each vote's message if all raters were alike."""
    normal = ndtri(shares.cumsum() - shares / 2)[votes.score - 1]
    normal = (normal - normal.mean()) / max(normal.std(), 0.3)
    n = votes.by_image()
    products = (votes.by_image(normal) ** 2).sum() - (normal**2).sum()
    # Ten imaginary pairs keep the first few votes from settling it.
    agreement = float(np.clip((products + 10 * 0.35) / (n @ (n - 1) + 10), 0.02, 0.95))
    pull = (normal * np.sqrt(agreement) / (1 - agreement)).astype(np.float32)
    return agreement, np.full_like(pull, agreement / (1 - agreement)), pull


def _hurry(votes: VoteArrays) -> Floats:
    """The log of how much likelier each rater's response times are if they are careless."""
    fast = votes.by_rater(votes.response_ms < FAST_MS)
    slow = votes.by_rater(votes.response_ms >= FAST_MS)
    if fast.sum() > slow.sum():
        # If most votes are this fast, the task is a quick one and speed sets nobody apart.
        return np.zeros(votes.raters)
    looking, racing = _HURRY
    racer = fast * np.log(racing / looking) + slow * np.log((1 - racing) / (1 - looking))
    result: Floats = np.logaddexp(0, racer) - np.log(2)
    return result


def _merits(votes: VoteArrays, precision: Singles, pull: Singles) -> tuple[Floats, Floats]:
    """The mean and precision of each image's merit."""
    sureness = 1 + np.maximum(votes.by_image(precision), 0)
    return votes.by_image(pull) / sureness, sureness


def _blocks(votes: VoteArrays) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, len(votes.score), _BLOCK)]


def _group(
    votes: VoteArrays, merit: Floats, sureness: Floats, precision: Singles, pull: Singles, others_merit: Singles
) -> _Cells:
    """Also fills `others_merit` with the merit that the other votes give each vote's image."""

    def nearest(values: Floats | Singles, grid: Floats) -> Indices:
        steps: Floats = np.rint((values - grid[0]) / (grid[1] - grid[0]))
        return steps.clip(0, len(grid) - 1).astype(np.intp)

    shape = votes.points, len(_CENTRES), len(_WIDTHS)
    keys, used, pulls = np.empty(len(votes.score), np.int32), np.zeros(np.prod(shape), bool), merit * sureness
    for block in _blocks(votes):
        others = np.maximum(sureness[votes.image[block]] - precision[block], 1)
        others_merit[block] = (pulls[votes.image[block]] - pull[block]) / others
        width = nearest(-0.5 * np.log(others), np.log(_WIDTHS))
        keys[block] = ((votes.score[block] - 1) * shape[1] + nearest(others_merit[block], _CENTRES)) * shape[2] + width
        used[keys[block]] = True
    answer, centre, width = np.unravel_index(np.flatnonzero(used), shape)
    return _Cells((used.cumsum(dtype=np.int32) - 1)[keys], answer, _CENTRES[centre], _WIDTHS[width])


def _integrate(cells: _Cells, answers: Singles) -> tuple[Singles, Singles]:
    """For each cell and style: the log chance of the answer, and two moments of the standardised merit given it."""
    z = (MERITS - cells.centre[:, None]) / cells.width[:, None]
    # Cutting the tails off keeps slow subnormal numbers out of the products.
    density = np.exp(-0.5 * z**2) * (abs(z) < 7)
    density /= density.sum(axis=1, keepdims=True)
    # The ends of the grid clip the widest curves, and a vote that says nothing must still move nothing.
    z -= (density * z).sum(axis=1, keepdims=True)
    z /= np.sqrt((density * z**2).sum(axis=1, keepdims=True))
    kernels = np.stack([density, density * z, density * (z**2 - 1)], axis=1).astype(np.float32)
    sums = np.concatenate(
        [kernels[cells.answer == answer].reshape(-1, len(MERITS)) @ table for answer, table in enumerate(answers)]
    ).reshape(len(z), 3, -1)
    return np.log(sums[:, 0]), sums[:, 1:] / sums[:, :1]


def _normalise(logs: Singles | Floats) -> Floats:
    """Turn each row of log weights into shares, in place, and return the log of its mean weight."""
    top = logs.max(axis=1, keepdims=True)
    logs -= top
    np.exp(np.maximum(logs, -40, out=logs), out=logs)
    total = logs.sum(axis=1, keepdims=True)
    logs /= total
    result: Floats = (top + np.log(total / logs.shape[1]))[:, 0].astype(np.float64)
    return result


def _expected(votes: VoteArrays, cells: _Cells, belief: Singles, moments: Singles) -> Singles:
    """The two moments for each vote, (votes, 2), averaged over its rater's styles."""
    ends = np.bincount(cells.of_vote).cumsum()[:-1]
    order = np.argsort(cells.of_vote.astype(np.uint16), kind="stable").astype(np.int32)
    expected = np.empty((len(order), 2), np.float32)
    for members, table in zip(np.split(order, ends), moments, strict=True):
        expected[members] = belief.take(votes.rater[members], axis=0) @ table.T
    return expected


def _move_messages(
    precision: Singles, pull: Singles, step: float, votes: VoteArrays, cells: _Cells, expected: Singles, care: Floats
) -> None:
    """Update in place the normal factor that each vote adds to its image's merit: a precision and precision × mean."""
    for block in _blocks(votes):
        shift, stretch = expected[block].T * care[votes.rater[block]]
        variance = np.maximum(1 + stretch - shift**2, 0.02)
        centre, width = cells.centre[cells.of_vote[block]], cells.width[cells.of_vote[block]]
        new = (1 / variance - 1) / width**2
        precision[block] += step * (new - precision[block])
        pull[block] += step * (new * centre + shift / (variance * width) - pull[block])


def _departures(votes: VoteArrays, expected: Floats, care: Floats) -> tuple[Floats, Floats]:
    """Each rater's mean departure from what the others expect and its SD, both drawn towards the crowd's."""
    n = votes.by_rater()
    residual = votes.score - expected
    total = votes.by_rater(residual)
    mean = total / np.maximum(n, 1)
    squares = np.maximum(votes.by_rater(residual**2) - total * mean, 0)
    free = np.maximum(n - 1, 0)
    noise = (care @ squares + residual.var() + 1e-9) / (care @ free + 1)
    between = max(care @ (mean**2 - noise / np.maximum(n, 1)) / max(care.sum(), 1), noise / 50)
    return ratio(total, (n + noise / between) * (n > 0)), np.sqrt(ratio(squares + 4 * noise, (free + 4) * (n > 0)))
