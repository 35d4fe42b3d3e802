"""The smallest preference that a paired study can detect. Plain arithmetic, so that web processes may use it."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

POWER = 0.8
SCENE_SD = 0.15
RATER_SD = 0.1
"""Assumed SDs of the true share between scenes, and between raters."""


@dataclass(frozen=True)
class PairedPlan:
    """One condition: `votes` choices on each of `scenes`, of which a rater makes `per_rater` on average."""

    scenes: int
    votes: float
    per_rater: float
    scene_sd: float = SCENE_SD
    rater_sd: float = RATER_SD

    def power(self, share: float) -> float:
        """The chance that the 95% interval lies above one half, if the true share is `share`."""
        n = self.scenes * self.votes
        raters = n / max(self.per_rater, 1)
        if min(self.scenes, raters) < 3:
            return 0
        noise = share * (1 - share) / n
        of_scenes = self.scene_sd**2 * (self.votes - 1) / n
        of_raters = self.rater_sd**2 * max(self.per_rater - 1, 0) / n
        variance = noise + of_scenes + of_raters
        doubt = (noise + of_scenes) ** 2 / (self.scenes - 1) + (noise + of_raters) ** 2 / (raters - 1) - noise**2 / n
        freedom = max(variance**2 / doubt, min(self.scenes, raters) - 1)
        # Wilson's interval tests with the variance that a share of one half would have.
        t = _student(freedom) * sqrt(0.25 / (share * (1 - share)))
        shift = (share - 0.5) / sqrt(variance) - t * (1 - 1 / (4 * freedom))
        return NormalDist().cdf(shift / sqrt(1 + t * t / (2 * freedom)))

    def smallest_share(self) -> float | None:
        """The lowest true share, to a thousandth, that is found with the usual power. None if it is over 90%."""
        return next((share / 1000 for share in range(501, 901) if self.power(share / 1000) >= POWER), None)


def _student(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by its expansion around the normal one."""
    z = NormalDist().inv_cdf(0.975)
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / freedom**order for order, term in enumerate(terms, 1))
