"""The loss of Eq. 6. It measures how the network encodes a photo, and is no score of beauty."""

import numpy as np
import torch
from torch import Tensor

from beholder.neural.grid import Floats, Integers
from beholder.neural.result import Loss

INESSENTIAL_SHARE = 0.60
SALIENT_SHARE = 0.15
# A salient pair weighs about 40 times an inessential one, so a sample of the latter adds little noise and no bias.
_INESSENTIAL_SAMPLE = 5


def counts(pairs: int) -> tuple[int, int]:
    """How many of so many pairs are inessential, and how many salient."""
    return round(INESSENTIAL_SHARE * pairs), round(SALIENT_SHARE * pairs)


def ranked(marginals: Tensor) -> Tensor:
    """The pairs of each group (groups, pairs, features), from the smallest ‖Δf‖₂ to the largest."""
    return torch.argsort(marginals.norm(dim=2), dim=1, stable=True)


def evaluate_loss(marginals: Tensor, alpha: float) -> Loss:
    """`marginals` is (groups, pairs, features). A group has one r, because marginals shrink as r grows."""
    sizes = marginals.abs().sum(2).gather(1, ranked(marginals))
    low, high = counts(sizes.shape[1])
    inessential, salient = sizes[:, :low].mean().item(), sizes[:, -high:].mean().item()
    return Loss(inessential - alpha * salient, salient, inessential)


def thinned_loss(pairs: int, alpha: float, draws: int, random: np.random.Generator) -> tuple[Integers, Floats]:
    """Ranks (draws, n) and weights (n,) such that Σ weight · ‖Δf‖₁ over those ranks is Eq. 6 on average."""
    low, high = counts(pairs)
    sampled = random.permuted(np.tile(np.arange(low), (draws, 1)), axis=1)[:, :_INESSENTIAL_SAMPLE]
    ranks = np.hstack([sampled, np.tile(np.arange(pairs - high, pairs), (draws, 1))])
    weights = np.repeat([1 / _INESSENTIAL_SAMPLE, -alpha / high], [_INESSENTIAL_SAMPLE, high])
    return ranks, weights.astype(np.float32)
