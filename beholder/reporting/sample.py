"""The images of a database that take part in a report, with their scores and groups."""

from dataclasses import dataclass

import numpy as np

from beholder.errors import Refused
from beholder.reporting.database import EDITS, ON_REQUEST, Database, Feature, Mask, score_of
from beholder.reporting.options import FEW_VOTES, Options
from beholder.scoring.descent import Floats


@dataclass(frozen=True)
class Sample:
    database: Database
    score: str
    """`mu` or `mean`."""
    scores: Floats
    """NaN for the images that stay out."""
    groups: dict[str, Mask]
    """The paper's three, then revised and control images if they were asked for."""

    @property
    def symbol(self) -> str:
        return "μ" if self.score == "mu" else "mean rating"

    @property
    def used(self) -> Mask:
        return np.isfinite(self.scores)

    @property
    def subsets(self) -> dict[str, Mask]:
        return {"all": self.used, "unmodified": self.groups["unmodified"]}

    @property
    def modified(self) -> Mask:
        return self.used & np.isin(self.database.kinds, EDITS + ON_REQUEST)

    @property
    def all_unmodified(self) -> bool:
        return bool((self.used == self.groups["unmodified"]).all())

    @property
    def ugly_limit(self) -> float:
        """2.5 on the paper's scale, and the top of the lowest two fifths of any other."""
        return 0.5 + 2 * self.database.points / 5

    def values(self, feature: Feature, rows: Mask) -> Floats:
        return feature.values[rows & np.isfinite(feature.values)]


def take_sample(database: Database, options: Options) -> Sample:
    votes = database.counts.sum(axis=1)
    used = (votes > 0) & (options.revised | ~np.isin(database.kinds, ON_REQUEST))
    if not used.any():
        reason = "only revised and control images have votes; ask for those" if votes.any() else "no image has a vote"
        raise Refused(f"There is nothing to report on in “{database.name}”: {reason}.")
    score = options.score if options.score != "auto" else "mean" if votes[used].mean() < FEW_VOTES else "mu"
    members = {"uglified": ["uglified", "auto-uglified"], "unmodified": ["original"], "beautified": ["beautified"]}
    members |= {kind: [kind] for kind in ON_REQUEST if (used & (database.kinds == kind)).any()}
    groups = {name: used & np.isin(database.kinds, kinds) for name, kinds in members.items()}
    return Sample(database, score, score_of(database.counts * used[:, None], score), groups)
