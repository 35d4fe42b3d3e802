"""The rater model and screening, on a study's stored votes."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from beholder.analytics.answers import Answers
from beholder.annotations.exclusions import exclude_by_rule
from beholder.annotations.leases import active_visits
from beholder.annotations.models import Rater, Standing, Study, Visit
from beholder.annotations.pairs import LEAST_REPEATS
from beholder.annotations.sql import update_rows
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.scoring.crowd import fit_crowd
from beholder.scoring.screening import Conduct, Reason, Rules, Screening, screen
from beholder.scoring.votes import RaterFit, VoteArrays

QUALITY = ("quality", "quality_low", "quality_high")
_FIRST_SIGHT = (Standing.PLACED, Standing.SURPLUS, Standing.EXCLUDED, Standing.CLOSED)
_ASSESSED = ("bias", "inconsistency", "flagged", "reasons")


def assess_raters(study: Study, answers: Answers, counted: RaterFit | None = None) -> tuple[RaterFit, Screening]:
    """Judge every rater on all their votes, so that an excluded one's reasons stay in view. `counted` may be reused."""
    votes = answers.votes(*_FIRST_SIGHT)
    rules = Rules(fast_ms=study.fast_ms, failed_checks=study.checks_to_fail)
    if study.paired:
        # A vote names a side, so the rater model has nothing to say, and only behaviour is judged.
        unfitted = RaterFit(*np.full((3, votes.images), np.nan), *np.full((4, votes.raters), np.nan))
        return unfitted, _screen_choices(votes, _conduct(study, answers), rules)
    fit = counted if counted and len(votes.score) == answers.having(Standing.PLACED).sum() else fit_crowd(votes)
    return fit, screen(votes, fit, conduct=_conduct(study, answers), rules=rules)


def _screen_choices(votes: VoteArrays, conduct: Conduct, rules: Rules) -> Screening:
    """A repeat has its sides swapped, so the same vote again chooses the other picture."""
    found = screen(votes, conduct=replace(conduct, repeats=None, repeat_gaps=None), rules=rules)
    repeats = np.asarray(conduct.repeats).astype(int)
    reversals = repeats - np.asarray(conduct.repeat_gaps).astype(int)
    # Someone who sees no difference reverses half of them, and is not careless for that.
    too_many = bdtrc(reversals - 1, repeats, 0.5) <= 1.001 * 0.5**LEAST_REPEATS
    reasons = list(found.reasons)
    for rater in np.flatnonzero(too_many).tolist():
        text = f"Kept to the side, not the picture, in {reversals[rater]} of {repeats[rater]} repeated pairs."
        reasons[rater] += (Reason("repeats", text),)
    return Screening(found.flagged | too_many, found.behavioural | too_many, reasons)


def _conduct(study: Study, answers: Answers) -> Conduct:
    score, image, training = answers.pressed, answers["image"], answers.having(Standing.TRAINING)
    ends = np.zeros(len(score), np.int8)
    for extreme, end in study.training_ends.items():
        ends[training & (image == int(extreme))] = end
    repeats, gaps = answers.having(Standing.REPEAT), None
    if repeats.any():
        # A rater has one first sight of an image, so rater and image find the vote that a repeat repeats.
        pair = answers.rater * (np.nanmax(image) + 1) + image
        first = np.flatnonzero(answers.having(*_FIRST_SIGHT))
        first = first[np.argsort(pair[first])]
        repeats &= np.isin(pair, pair[first])
        gaps = np.abs(score[repeats] - score[first[np.searchsorted(pair[first], pair[repeats])]])
    # Failures fail a visit, so a rater is judged by their worst one.
    failed, worst = answers.having(Standing.CHECK) & (score != answers["expected"]), np.zeros(len(answers.rater_ids))
    _, first_failure, failures = np.unique(answers["visit"][failed], return_index=True, return_counts=True)
    np.maximum.at(worst, answers.rater[failed][first_failure], failures)
    return Conduct(
        failed_checks=worst,
        repeats=answers.per_rater(repeats),
        repeat_gaps=answers.per_rater(repeats, gaps),
        extremes=answers.per_rater(ends != 0),
        missed_extremes=answers.per_rater(ends * (2 * score - answers.points - 1) < 0),
    )


def store_assessments(run: Run, study: Study, rater_ids: list[int], fit: RaterFit, screening: Screening) -> None:
    """Write the raters whose figures moved visibly, and apply the study's rules."""
    stored = {row[0]: row[1:] for row in study.raters.values_list("pk", *_ASSESSED)}
    figures = (np.where(np.isnan(values), None, values.round(2)).tolist() for values in (fit.bias, fit.inconsistency))  # type: ignore[call-overload]
    reasons = [[list(reason) for reason in found] for found in screening.reasons]
    rows = zip(rater_ids, zip(*figures, screening.flagged.tolist(), reasons, strict=True), strict=True)
    for batch in in_batches(((rater, row) for rater, row in rows if stored.get(rater, row) != row), 500):
        with run.checkpoint():
            update_rows(Rater, _ASSESSED, batch)

    # Someone who is still voting may yet go back and correct what a rule would hold against them.
    open_to_rules = Visit.objects.filter(study=study, rater__flagged=True, rater__reviewed=False, excluded_because="")
    candidates = set(
        open_to_rules.exclude(rater__in=active_visits(study.pk).values("rater")).values_list("rater", flat=True)
    )
    for rater, found in zip(rater_ids, screening.reasons, strict=True):
        broken = [reason.text for reason in found if reason.behavioural and reason.code in study.exclude_on]
        if broken and rater in candidates:
            with run.checkpoint():
                exclude_by_rule(study_id=study.pk, rater_id=rater, reason=" ".join(broken))
