"""Train, validation and test splits that follow the scores and keep each scene whole."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_STRATA = 10


def assign_splits(
    scenes: NDArray[np.int64], scores: NDArray[np.float64], shares: Sequence[float], *, seed: int
) -> NDArray[np.intp]:
    """Each image's position in `shares`. Images with a NaN score are a stratum of their own.

    Scenes are dealt from the largest, each to the split that most lacks images of its scores' deciles.
    """
    wanted = np.array(shares) / sum(shares)
    scored = scores[~np.isnan(scores)]
    edges = np.quantile(scored, np.arange(1, _STRATA) / _STRATA) if len(scored) else scored
    stratum = np.where(np.isnan(scores), _STRATA, np.searchsorted(edges, scores))
    scene = np.unique(scenes, return_inverse=True)[1]
    profiles = np.zeros((scene.max() + 1, _STRATA + 1))
    np.add.at(profiles, (scene, stratum), 1)
    # The size counts as one more stratum, which keeps a small study's splits near their shares.
    profiles = np.column_stack([profiles, profiles.sum(axis=1)])
    order = np.lexsort((np.random.default_rng(seed).random(len(profiles)), -profiles[:, -1]))
    lacking, split = np.zeros((len(wanted), profiles.shape[1])), np.empty(len(profiles), np.intp)
    for number in order:
        lacking += wanted[:, None] * profiles[number]
        split[number] = np.where(wanted > 0, lacking @ profiles[number], -np.inf).argmax()
        lacking[split[number]] -= profiles[number]
    return split[scene]
