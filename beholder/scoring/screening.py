"""Which raters deserve a look, and why.

Evidence is of two kinds. Behaviour shows that someone was not doing the task, and a study's rules may exclude on it.
Disagreement may be unusual taste, so it only ever flags.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from beholder.errors import Refused
from beholder.scoring.descent import Floats
from beholder.scoring.lab import reject_bt500
from beholder.scoring.votes import FAST_MS, Flags, RaterFit, VoteArrays, ratio

Code = Literal["fast", "one_key", "checks", "repeats", "training", "random", "erratic", "bt500"]

BEHAVIOURAL: frozenset[Code] = frozenset({"fast", "one_key", "checks", "repeats", "training"})

# Disagreement needs a crowd to disagree with: a vote is comparable once its image has this many others.
_OTHER_VOTES = 4
_MIN_RATERS = 5
# One key counts only if a rater who answered like everyone else would hardly ever press it so often.
_ONE_KEY_CHANCE = 1e-3
_RUN_CHANCE = 1e-6


@dataclass(frozen=True)
class Rules:
    """Thresholds, to be fixed before a study opens."""

    min_votes: int = 8
    fast_ms: float = FAST_MS
    fast_share: float = 0.5
    one_key_share: float = 0.9
    one_key_run: int = 20
    failed_checks: int = 2
    min_repeats: int = 3
    repeat_gap: float = 0.375
    missed_extremes: int = 3
    random_odds: float = 3.0
    erratic_ratio: float = 1.6


@dataclass(frozen=True)
class Conduct:
    """What is known of each rater beside their votes. Each field has one number for each rater, or is None.

    `repeat_gaps` is the sum, over the planned `repeats` answered, of the distance between the two answers.
    `missed_extremes` counts answers on the wrong half of the scale, among the `extremes` answered in training.
    """

    failed_checks: ArrayLike | None = None
    repeats: ArrayLike | None = None
    repeat_gaps: ArrayLike | None = None
    extremes: ArrayLike | None = None
    missed_extremes: ArrayLike | None = None


class Reason(NamedTuple):
    code: Code
    text: str

    @property
    def behavioural(self) -> bool:
        return self.code in BEHAVIOURAL


@dataclass(frozen=True)
class Screening:
    """For each rater: whether there is any reason, whether one is behavioural, and the reasons."""

    flagged: Flags
    behavioural: Flags
    reasons: list[tuple[Reason, ...]]


_Finding = tuple[Code, Flags, Callable[[int], str]]


def screen(
    votes: VoteArrays, fit: RaterFit | None = None, *, conduct: Conduct | None = None, rules: Rules | None = None
) -> Screening:
    """Screen on the votes so far. `fit` is `fit_crowd(votes)`; without it only behaviour is judged."""
    rules = rules or Rules()
    findings = [_speed(votes, rules), *_one_key(votes, rules), *_conduct(votes, conduct or Conduct(), rules)]
    if fit is not None:
        findings += _disagreement(votes, fit, rules)
    return _collect(votes.raters, findings)


def screen_bt500(votes: VoteArrays) -> Screening:
    text = "Rejected by BT.500: often far above and far below the other raters."
    return _collect(votes.raters, [("bt500", reject_bt500(votes), lambda _: text)])


def _collect(raters: int, findings: list[_Finding]) -> Screening:
    flagged, behavioural = np.zeros((2, raters), dtype=bool)
    reasons: list[tuple[Reason, ...]] = [()] * raters
    for code, found, describe in findings:
        flagged |= found
        behavioural |= found & (code in BEHAVIOURAL)
        for rater in np.flatnonzero(found).tolist():
            reasons[rater] += (Reason(code, describe(rater)),)
    return Screening(flagged, behavioural, reasons)


def _speed(votes: VoteArrays, rules: Rules) -> _Finding:
    timed, fast = votes.by_rater(votes.response_ms >= 0), votes.by_rater(votes.response_ms < rules.fast_ms)
    return (
        "fast",
        (timed >= rules.min_votes) & (fast >= rules.fast_share * timed),
        lambda i: f"Gave {fast[i]:.0f} of {timed[i]:.0f} answers in under {rules.fast_ms:g} ms.",
    )


def _one_key(votes: VoteArrays, rules: Rules) -> Iterator[_Finding]:
    own = votes.answers_by_rater()
    n, key, pressed = own.sum(axis=1), own.argmax(axis=1), own.max(axis=1)
    others = own.sum(axis=0) - own + 1
    shares = others / others.sum(axis=1, keepdims=True)
    chance = bdtrc(pressed - 1, n, shares[np.arange(votes.raters), key])
    always = (n >= rules.min_votes) & (pressed >= rules.one_key_share * n) & (chance < _ONE_KEY_CHANCE)
    yield "one_key", always, lambda i: f"Answered {key[i] + 1} to {pressed[i]} of {n[i]} images."

    placed = np.flatnonzero(np.isfinite(votes.position))
    order = placed[np.lexsort((votes.position[placed], votes.rater[placed]))]
    rater, answer = votes.rater[order], votes.score[order] - 1
    starts = np.flatnonzero(np.diff(rater * votes.points + answer, prepend=-1))
    rater, answer, length = rater[starts], answer[starts], np.diff(starts, append=len(order))
    held = (length >= rules.one_key_run) & (n[rater] * shares[rater, answer] ** length < _RUN_CHANCE)
    longest = np.zeros(votes.raters, dtype=np.intp)
    np.maximum.at(longest, rater[held], length[held])
    yield "one_key", (longest > 0) & ~always, lambda i: f"Gave the same answer {longest[i]} times in a row."


def _conduct(votes: VoteArrays, conduct: Conduct, rules: Rules) -> Iterator[_Finding]:
    def counts(name: str) -> Floats:
        given = getattr(conduct, name)
        values = np.zeros(votes.raters) if given is None else np.asarray(given, dtype=np.float64)
        if values.shape != (votes.raters,) or not (values >= 0).all():
            raise Refused(f"{name} needs a number of 0 or more for each of the {votes.raters:,} raters.")
        return values

    failed = counts("failed_checks")
    yield (
        "checks",
        failed >= rules.failed_checks,
        lambda i: f"Failed {failed[i]:.0f} instructed check{'' if failed[i] == 1 else 's'}.",
    )
    repeats = counts("repeats")
    gap = ratio(counts("repeat_gaps"), repeats)
    yield (
        "repeats",
        (repeats >= rules.min_repeats) & (gap >= rules.repeat_gap * (votes.points - 1)),
        lambda i: f"Changed their answer by {gap[i]:.1f} points on average over {repeats[i]:.0f} repeated images.",
    )
    extremes, missed = counts("extremes"), counts("missed_extremes")
    yield (
        "training",
        (missed >= rules.missed_extremes) & (2 * missed >= extremes),
        lambda i: f"Put {missed[i]:.0f} extreme training images on the wrong half of the scale.",
    )


def _disagreement(votes: VoteArrays, fit: RaterFit, rules: Rules) -> Iterator[_Finding]:
    comparable = votes.by_rater((votes.by_image() > _OTHER_VOTES)[votes.image])
    judged = comparable >= rules.min_votes
    if judged.sum() < _MIN_RATERS:
        return
    # Honest raters look random by bad luck when they have few votes, so the bar starts high and falls to even odds.
    odds = rules.random_odds * np.maximum((14 / np.maximum(comparable, 1)) ** 1.5, 1 / 3)
    # The same goes for images with few votes, where the others may be the ones who are off.
    others = votes.by_rater(votes.by_image()[votes.image] - 1) / np.maximum(votes.by_rater(), 1)
    odds *= np.maximum(15 / np.maximum(others, 1), 1)
    yield (
        "random",
        judged & (fit.disagreement > np.log(odds)),
        lambda _: "Their answers follow the other raters' so little that random clicking explains them better.",
    )
    times = ratio(fit.inconsistency, np.full(votes.raters, max(np.median(fit.inconsistency[judged]), 0.3)))
    # An SD from n votes is uncertain by a share of 1 / √(2n).
    yield (
        "erratic",
        judged & (times > rules.erratic_ratio * (1 + 1 / np.sqrt(2 * np.maximum(comparable, 1)))),
        lambda i: f"Strayed from the other raters {times[i]:.1f} times as far as is usual.",
    )
