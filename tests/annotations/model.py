"""The rules of a crowd study, in plain Python with no counters: what test_machine.py holds the real services to."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(eq=False)
class Sitting:
    rater: int
    ticket: object
    preview: bool = False
    excluded: bool = False
    started: bool = False
    finished: bool = False
    erased: bool = False
    lease_end: float | None = None
    trials: list["Showing"] = field(default_factory=list)

    def unanswered(self):
        return [trial for trial in self.trials if trial.score is None]


@dataclass(eq=False)
class Showing:
    id: int
    visit: Sitting
    image: int
    training: bool
    has_place: bool = False
    after_closing: bool = False
    score: int | None = None
    seq: int | None = None
    first_answered: float | None = None

    @property
    def could_count(self):
        return not (self.training or self.visit.preview or self.after_closing)

    @property
    def standing(self):
        if self.training or self.visit.preview:
            return "training" if self.training else "preview"
        if self.has_place:
            return "placed"
        if self.score is None:
            return "unplaced"
        return "closed" if self.after_closing else "excluded" if self.visit.excluded else "surplus"


@dataclass
class Model:
    images: list[int]
    target: int
    lease_seconds: int
    now: float = 0
    state: str = "open"
    stopped: set[int] = field(default_factory=set)
    visits: list[Sitting] = field(default_factory=list)

    def trials(self):
        return [trial for visit in self.visits if not visit.erased for trial in visit.trials]

    def taken(self):
        return Counter(trial.image for trial in self.trials() if trial.has_place)

    def counted(self):
        return Counter((trial.image, trial.score) for trial in self.trials() if trial.has_place and trial.score)

    def votes_on(self, image):
        return sum(count for (other, _), count in self.counted().items() if other == image)

    def has_room(self, image):
        return self.taken()[image] < self.target

    def on_offer(self):
        return {image for image in self.images if self.has_room(image)} - self.stopped

    def may_hold_places(self, visit):
        return not (visit.preview or visit.excluded or visit.finished or self.state == "closed")

    def overdue(self):
        return [v for v in self.visits if not v.erased and v.lease_end is not None and v.lease_end < self.now]

    def deal(self, visit, trial_id, image, *, training):
        holding = self.may_hold_places(visit)
        placed = holding and not training and image in self.on_offer()
        visit.trials.append(Showing(trial_id, visit, image, training, has_place=placed))
        visit.started, visit.lease_end = True, self.now + self.lease_seconds if holding else None

    def vote(self, trial, score, seq):
        """False if the vote is to be refused."""
        visit = trial.visit
        if None not in (seq, trial.seq) and seq <= trial.seq:
            return True
        if visit.finished or (self.state == "closed" and trial.score and trial.could_count):
            return score == trial.score
        if trial.score is None:
            trial.first_answered, trial.after_closing = self.now, self.state == "closed"
        trial.score, trial.seq = score, trial.seq if seq is None else seq
        self.count_surplus()
        if self.may_hold_places(visit):
            if visit.lease_end is None:
                for waiting in visit.unanswered():
                    waiting.has_place = waiting.could_count and self.has_room(waiting.image)
            visit.lease_end = self.now + self.lease_seconds
        return True

    def count_surplus(self):
        surplus = [trial for trial in self.trials() if trial.standing == "surplus"]
        for trial in sorted(surplus, key=lambda trial: (trial.first_answered, trial.id)):
            trial.has_place = self.has_room(trial.image)

    def end_leases(self, visits):
        for visit in visits:
            visit.lease_end = None
            for trial in visit.unanswered():
                trial.has_place = False
        self.count_surplus()

    def exclude(self, visit):
        visit.excluded = True
        for trial in visit.trials:
            trial.has_place = False
        self.end_leases([visit])

    def include(self, visit):
        visit.excluded = False
        self.count_surplus()

    def withdraw(self, rater):
        for visit in self.visits:
            visit.erased |= visit.rater == rater
        self.count_surplus()
