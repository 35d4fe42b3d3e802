"""The rater models by name, each with its screening."""

from typing import Literal

from beholder.errors import Refused
from beholder.scoring.crowd import fit_crowd
from beholder.scoring.lab import fit_bt500, fit_p910
from beholder.scoring.screening import Conduct, Rules, Screening, screen, screen_bt500
from beholder.scoring.votes import RaterFit, VoteArrays

Model = Literal["crowd", "p910", "bt500"]


def assess(
    votes: VoteArrays, *, model: Model = "crowd", conduct: Conduct | None = None, rules: Rules | None = None
) -> tuple[RaterFit, Screening]:
    """Fit a model and screen the raters. P.910 has no screening of its own, so it borrows the crowd model's."""
    if model == "bt500":
        return fit_bt500(votes), screen_bt500(votes)
    if model not in ("crowd", "p910"):
        raise Refused(f"There is no model called {model!r}. Choose crowd, p910 or bt500.")
    crowd = fit_crowd(votes)
    return crowd if model == "crowd" else fit_p910(votes), screen(votes, crowd, conduct=conduct, rules=rules)
