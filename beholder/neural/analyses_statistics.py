"""τ, κ and P(foreground | Δ), with 95% intervals from resampling images. Imports no torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beholder.neural.grid import SIDE, Floats

Row = dict[str, Any]

RESAMPLES = 2000
SALIENT, INESSENTIAL = 0.15, 0.6
"""The shares of the largest and of the smallest marginals that the paper calls so."""
_NORM_BINS = 16
# An odd number, so that pixels that were left alone are not taken for blurred ones.
_FIELD_EDGES = np.linspace(-1, 1, 22)


def resampled(sums: NDArray[Any], seed: int) -> NDArray[np.float64]:
    """Totals of `sums` (images, columns): first as they are, then for each resample of the images."""
    images = len(sums)
    times = np.random.default_rng(seed).multinomial(images, np.full(images, 1 / images), RESAMPLES)
    return np.asarray(np.vstack([np.ones(images), times]) @ sums, np.float64)


def estimate(name: str, values: NDArray[np.float64], prefix: str = "") -> Row:
    """The first of `values`, with the interval that the others give. None where it is undefined."""
    if not np.isfinite(values[0]):
        return {name: None, f"{prefix}low": None, f"{prefix}high": None}
    low, high = np.nanquantile(values[1:], [0.025, 0.975]).tolist()
    return {name: float(values[0]), f"{prefix}low": low, f"{prefix}high": high}


def contrast(group: Floats, baseline: Floats, *, seed: int) -> tuple[Row, list[Row]]:
    """The distribution of `group` less that of `baseline`: in summary, and bin by bin.

    Both have shape (images, pairs). Row i of each met the same contexts, so the two are resampled together.
    """
    both = np.stack([group, baseline])
    weak, strong = np.quantile(both, [INESSENTIAL, 1 - SALIENT])
    first, last = np.maximum(np.quantile(both, [0.01, 0.99]), 1e-6)
    # The distribution has a long tail, so the bins grow. The outer two take whatever lies beyond them.
    edges = np.geomspace(first, max(last, 1.01 * first), _NORM_BINS + 1)
    bins = np.searchsorted(edges[1:-1], both)
    marks = np.stack([both > strong, both <= weak, *(bins == number for number in range(_NORM_BINS))], axis=3)
    shares = marks.mean(axis=2)
    salient, inessential, *by_bin = resampled(shares[0] - shares[1], seed).T / len(group)
    summary = {
        "images": len(group),
        "mean": float(group.mean()),
        "baseline_mean": float(baseline.mean()),
        **estimate("salient", salient, "salient_"),
        **estimate("inessential", inessential, "inessential_"),
    }
    own, other = shares.mean(axis=1)[:, 2:].tolist()
    return summary, [
        {"from": float(edges[i]), "to": float(edges[i + 1]), "share": own[i], "baseline_share": other[i]}
        | estimate("difference", by_bin[i])
        for i in range(_NORM_BINS)
    ]


def foreground_mask(boxes: Sequence[Sequence[float]]) -> NDArray[np.bool_]:
    """The working image's pixels whose centres lie in any box. Boxes are in shares of the sides."""
    centres, mask = (np.arange(SIDE) + 0.5) / SIDE, np.zeros((SIDE, SIDE), bool)
    for x, y, w, h in boxes:
        mask |= np.outer((centres >= y) & (centres < y + h), (centres >= x) & (centres < x + w))
    return mask


def tally(field: Floats, mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For the foreground and the background: pixels, their sum of Δ, the sharpened, the blurred, and those by bin."""
    return np.array(
        [
            [part.size, part.sum(), (part < 0).sum(), (part > 0).sum(), *np.histogram(part, _FIELD_EDGES)[0]]
            for part in (field[mask], field[~mask])
        ]
    )


def foreground_chances(tallies: NDArray[np.float64], *, seed: int) -> tuple[Row, list[Row]]:
    """From each image's `tally`. Bayes' rule on pooled pixels comes to the foreground's share of those with each Δ."""
    inside, outside = (resampled(tallies[:, part], seed).T for part in (0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        prior, _, sharpened, blurred, *by_bin = inside / (inside + outside)
        means = inside[1] / inside[0], outside[1] / outside[0]
    summary = {
        "images": len(tallies),
        "prior": float(prior[0]),
        **estimate("if_sharpened", sharpened, "if_sharpened_"),
        **estimate("if_blurred", blurred, "if_blurred_"),
        **estimate("foreground_mean", means[0], "foreground_mean_"),
        **estimate("background_mean", means[1], "background_mean_"),
        "foregrounds_sharpened": int((tallies[:, 0, 1] < 0).sum()),
        "backgrounds_blurred": int((tallies[:, 1, 1] > 0).sum()),
    }
    pixels = tallies.sum(axis=0)[:, 4:].astype(int).T.tolist()
    return summary, [
        {"from": float(low), "to": float(high), "foreground_pixels": fore, "background_pixels": back}
        | estimate("chance", chances)
        for low, high, (fore, back), chances in zip(_FIELD_EDGES, _FIELD_EDGES[1:], pixels, by_bin, strict=False)
    ]
