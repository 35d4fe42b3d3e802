"""From a pilot's votes to the images that a balanced final study should rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linprog

from beholder.errors import Refused
from beholder.scoring.balance_forecast import forecast
from beholder.scoring.balance_target import EVEN, Target
from beholder.scoring.descent import Floats
from beholder.scoring.histograms import as_counts
from beholder.scoring.votes import Flags

UGLIFIED, REVISED = "auto-uglified", "revised"
# A kind is judged on its own votes alone once this many of its images have some.
ENOUGH_IMAGES = 30
# The fifths of the scale in which μ lay for 133 auto-uglified images of the MSC database (Parraga et al.).
MSC_UGLIFIED = (0.43, 0.15, 0.22, 0.12, 0.08)

# In units of total variation. The scarcest bin limits a balanced export, so its shortfall counts beside the distance.
_SHORTFALL_COST = 0.3
# For a study made wholly of new images: where two plans balance alike, the one that keeps more wins.
_MAKING_COST = {UGLIFIED: 0.02, REVISED: 0.04}


@dataclass(frozen=True)
class Plan:
    keep: Flags
    add: dict[str, int]
    unchanged: Floats
    """The images to expect in each bin on fresh votes, if the pilot's were all rated again."""
    expected: dict[str, Floats]
    """The same under the plan, for each kind."""
    notes: list[str]


def plan_balance(
    counts: ArrayLike,
    kinds: ArrayLike,
    target: Target = EVEN,
    *,
    sources: dict[str, Flags] | None = None,
    size: int | None = None,
    votes: int = 100,
    seed: int = 0,
) -> Plan:
    """Choose `size` images, old and new, for a study with `votes` votes an image. By default the pilot's number.

    `counts` (images, points) are the pilot's histograms. `sources` says, for each kind that may be made, which images
    could give one: by default, every original could be auto-uglified. A source gives at most one of a kind, and only if
    it is kept.
    """
    counts, kinds = as_counts(counts), np.asarray(kinds)
    if kinds.shape != (len(counts),):
        raise Refused(f"There are {len(counts):,} histograms but {kinds.size:,} kinds.")
    sources = {UGLIFIED: kinds == "original"} if sources is None else sources
    size = len(counts) if size is None else size
    if not counts.any():
        raise Refused("The pilot has no counted votes yet, so there is nothing to plan from.")
    fresh = forecast(counts, kinds, target, votes=votes, seed=seed)
    makeable, notes = _makeable(fresh.kinds, kinds[counts.any(axis=1)], target, list(sources))
    most = len(counts) + sum(int(sources[kind].sum()) for kind in makeable)
    if not 1 <= size <= most:
        raise Refused(f"The final study can have from 1 to {most:,} images with this pool, not {size:,}.")

    # Images that promise the same are interchangeable, so the programme has one variable for each group of them.
    traits = np.column_stack([fresh.images.round(2), *(sources[kind] for kind in makeable)])
    groups, group, members = np.unique(traits, axis=0, return_inverse=True, return_counts=True)
    bins = len(target.shares)
    chances = np.stack([np.bincount(group, column) for column in fresh.images.T], axis=1) / members[:, None]
    amounts = size * _solve(chances, members / size, groups[:, bins:], makeable, target)
    # Rounding the running total keeps the sum.
    whole = np.diff(np.rint(amounts.cumsum()), prepend=0).astype(int)

    order = np.lexsort((np.random.default_rng(seed).random(len(group)), group))
    keep = np.empty(len(group), bool)
    keep[order] = np.arange(len(group)) - (members.cumsum() - members)[group[order]] < whole[group[order]]
    made = zip(makeable, whole[len(groups) :].tolist(), strict=True)
    add = {kind: min(count, int((keep & sources[kind]).sum())) for kind, count in made}
    expected = {kind: fresh.images[keep & (kinds == kind)].sum(axis=0) for kind in fresh.kinds}
    for kind, count in add.items():
        expected[kind] = expected.get(kind, 0) + count * makeable[kind]
    return Plan(keep, add, fresh.images.sum(axis=0), expected, notes)


def _makeable(
    measured: dict[str, Floats], rated: NDArray[Any], target: Target, wanted: list[str]
) -> tuple[dict[str, Floats], list[str]]:
    """Where a new image of each kind would fall, for the kinds of which enough is known."""
    makeable, notes = {}, []
    for kind in wanted:
        seen = int((rated == kind).sum())
        if seen >= ENOUGH_IMAGES:
            makeable[kind] = measured[kind]
        elif kind == UGLIFIED:
            edges = np.linspace(0, 5, len(target.shares) + 1)
            published = np.diff(np.interp(edges, range(6), np.cumsum([0, *MSC_UGLIFIED])))
            own = seen / ENOUGH_IMAGES
            makeable[kind] = own * measured.get(kind, published) + (1 - own) * published
            notes.append(
                f"The pilot rated {seen} auto-uglified images, so new ones are assumed to score much as those of the "
                "MSC database did. Your recipes may differ: a few hundred in the pilot would measure them."
            )
        else:
            notes.append(f"No {kind} images are proposed: the pilot rated {seen}, and it takes {ENOUGH_IMAGES}.")
    return makeable, notes


def _solve(chances: Floats, room: Floats, is_source: Floats, makeable: dict[str, Floats], target: Target) -> Floats:
    """The share of the study that each group and then each new kind makes up.

    The linear programme's further variables are each bin's shortfall, whose sum is the total variation, and the
    largest shortfall relative to its bin's share.
    """
    shares, kinds = np.array(target.shares), len(makeable)
    bins, supply = len(shares), np.vstack([chances, *makeable.values()]).T
    limits = np.block(
        [
            [-supply, -np.eye(bins), np.zeros((bins, 1))],
            [-supply, np.zeros((bins, bins)), -shares[:, None]],
            [-is_source.T, np.eye(kinds), np.zeros((kinds, bins + 1))],
        ]
    )
    result = linprog(
        np.r_[np.zeros(len(room)), [_MAKING_COST[kind] for kind in makeable], np.ones(bins), _SHORTFALL_COST],
        A_ub=limits,
        b_ub=np.r_[-shares, -shares, np.zeros(kinds)],
        A_eq=np.r_[np.ones(len(room) + kinds), np.zeros(bins + 1)][None],
        b_eq=[1],
        bounds=[(0, most) for most in room] + [(0, None)] * (kinds + bins + 1),
    )
    assert result.x is not None, result.message
    return result.x[: len(room) + kinds]
