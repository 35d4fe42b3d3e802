"""The ITU's models for labs, where a few people each rate most of the images."""

import numpy as np
from scipy.special import stdtrit

from beholder.scoring.descent import Floats
from beholder.scoring.votes import Flags, RaterFit, VoteArrays, ratio

_MAX_ROUNDS = 1000
_TOLERANCE = 1e-8
_Z = 1.959964


def fit_p910(votes: VoteArrays) -> RaterFit:
    """ITU-T P.910 Annex E: a vote is quality + the rater's bias + noise whose SD is the rater's inconsistency.

    As in the standard, nothing holds quality within the scale.
    """
    n = votes.by_rater()
    quality = ratio(votes.by_image(votes.score), votes.by_image())
    departure = votes.score - quality[votes.image]
    bias = ratio(votes.by_rater(departure), n)
    for _ in range(_MAX_ROUNDS):
        own_bias = bias[votes.rater]
        variance = ratio(votes.by_rater((departure - own_bias) ** 2), n)
        weight = (1 / (variance + _TOLERANCE))[votes.rater]
        total = votes.by_image(weight)
        earlier, quality = quality, ratio(votes.by_image(weight * (votes.score - own_bias)), total)
        departure = votes.score - quality[votes.image]
        bias = ratio(votes.by_rater(departure), n)
        if np.nansum((quality - earlier) ** 2) < _TOLERANCE**2:
            break
    shift = np.nansum(bias) / max(int(np.count_nonzero(n)), 1)
    quality += shift
    reach = _Z * np.sqrt(ratio(np.ones(votes.images), total))
    unknown = np.full(votes.raters, np.nan)
    return RaterFit(quality, quality - reach, quality + reach, bias - shift, np.sqrt(variance), unknown, unknown)


def reject_bt500(votes: VoteArrays) -> Flags:
    """The raters whom ITU-R BT.500 rejects: over 5% of the images get an outlying vote from them, on both sides."""
    n = votes.by_image()
    departure = votes.score - ratio(votes.by_image(votes.score), n)[votes.image]
    variance = ratio(votes.by_image(departure**2), n)
    kurtosis = ratio(votes.by_image(departure**4), n * variance**2)
    # Whole-number votes often fall exactly on a limit, where rounding must not decide.
    is_normal = abs(kurtosis - 3) <= 1 + 1e-9
    limit = np.where(variance > 0, np.sqrt(np.where(is_normal, 4, 20) * variance) - 1e-9, np.inf)[votes.image]
    above, below = votes.by_rater(departure >= limit), votes.by_rater(departure <= -limit)
    rejected: Flags = (above + below > 0.05 * np.count_nonzero(n)) & (abs(above - below) < 0.3 * (above + below))
    return rejected if rejected.sum() < np.count_nonzero(votes.by_rater()) else np.zeros_like(rejected)


def fit_bt500(votes: VoteArrays) -> RaterFit:
    """The mean vote of the raters whom BT.500 keeps, with its t interval; NaN where they gave too few votes."""
    kept = ~reject_bt500(votes)[votes.rater]
    n = votes.by_image(kept)
    quality = ratio(votes.by_image(votes.score * kept), n)
    departure: Floats = np.nan_to_num(votes.score - quality[votes.image])
    reach = stdtrit(n - 1, 0.975) * np.sqrt(ratio(votes.by_image(kept * departure**2), n * (n - 1)))
    compared = (n > 0)[votes.image]
    bias = ratio(votes.by_rater(departure), votes.by_rater(compared))
    variance = ratio(votes.by_rater(compared * (departure - bias[votes.rater]) ** 2), votes.by_rater(compared))
    low, high = (np.clip(end, 1, votes.points) for end in (quality - reach, quality + reach))
    unknown = np.full(votes.raters, np.nan)
    return RaterFit(quality, low, high, bias, np.sqrt(variance), unknown, unknown)
