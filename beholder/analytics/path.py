"""The path from photos to a release, and where a project stands on it. Simulated work moves nobody along it."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Count, Exists, F, OuterRef, Q
from django.template.defaultfilters import pluralize
from django.urls import reverse

from beholder.analytics.balancing.models import BalancePlan
from beholder.analytics.curation.models import CuratedPool
from beholder.annotations.editing.campaigns import progress_counts
from beholder.annotations.models import Design, Replayed, Study, StudyState
from beholder.annotations.progress import study_progress
from beholder.platform.licences import PUBLISHABLE
from beholder.platform.models import Job, JobState, Kind, Pool, Project
from beholder.platform.models.jobs import subject_key
from beholder.platform.pools import with_counts
from beholder.reporting.options import FEW_VOTES
from beholder.revision.models import Rendering

State = Literal["to-do", "under-way", "done"]

PURPOSES = {
    "Import": "Add photos",
    "Curate": "Exclude and credit",
    "Campaign": "Observers edit",
    "Replay": "Repeat their edits",
    "Revise": "A network edits",
    "Pilot": "A few votes each",
    "Balance": "Even out the scale",
    "Rate": "The full study",
    "Report": "What predicts beauty",
    "Release": "Publish it",
}
OPTIONAL = ("Curate", "Campaign", "Replay", "Revise", "Pilot", "Balance", "Report")


@dataclass(frozen=True)
class Step:
    title: str
    state: State = "to-do"
    url: str = ""
    """Empty until an earlier step makes this one possible."""
    action: str = ""
    advice: str = ""
    outcome: str = ""

    @property
    def summary(self) -> str:
        return self.outcome or PURPOSES[self.title]


@dataclass(frozen=True)
class Path:
    steps: list[Step]

    @property
    def current(self) -> Step | None:
        """The furthest step that is under way, or the one after the furthest that is done. None at the end."""
        for step, following in reversed(list(zip(self.steps, [*self.steps[1:], None], strict=True))):
            if step.state != "to-do":
                return step if step.state == "under-way" else following
        return self.steps[0]

    @property
    def alternative(self) -> Step | None:
        """Where to go on to, for someone who leaves the current step out or lets it run."""
        if not (current := self.current) or current.title not in OPTIONAL:
            return None
        if (current.title, current.state) == ("Pilot", "under-way"):
            # A plan needs its votes.
            return None
        return next((step for step in self.steps[self.steps.index(current) + 1 :] if step.url), None)


def is_pilot(study: Study) -> bool:
    """No study says so itself: a pilot is one that a plan started from, or that asks too few votes for μ."""
    if study.paired or BalancePlan.objects.filter(final=study).exists() or study.releases.exists():
        return False
    return study.balance_plans.exists() or (study.design == Design.CROWD and study.votes_per_image < FEW_VOTES)


def project_path(project: Project) -> Path:
    busy = set(project.jobs.unfinished().values_list("kind", flat=True).distinct())
    plans = BalancePlan.objects.filter(project=project)
    # A plan's pool is a copy, and one with outside ratings is there to compare with. The photos are in another.
    pools = project.pools.exclude(pk__in=plans.filter(pool__isnull=False).values("pool"))
    compared = Exists(project.outside_ratings.filter(pool=OuterRef("pk")))
    pool = with_counts(pools).order_by(compared, F("included").desc(), "pk").first()
    counts = {"originals": 0, "barred": 0}
    if pool:
        originals, barred = Q(kind=Kind.ORIGINAL), ~Q(licence__in=PUBLISHABLE)
        counts = pool.included_images().aggregate(
            originals=Count("pk", filter=originals), barred=Count("pk", filter=barred)
        )
    first = _import(pool, counts["originals"], "import" in busy)
    if not pool or not counts["originals"]:
        return Path([first, *map(Step, list(PURPOSES)[1:])])

    plan = plans.filter(study__simulated=False).select_related("study", "final").defer("kept", "dropped").last()
    studies = project.studies.filter(simulated=False).exclude(design=Design.PAIRS).order_by("-pk")
    pilot, final = plan.study if plan else None, studies.first()
    if final and is_pilot(final):
        pilot, final = final, None
    elif final and not pilot:
        pilot = studies.filter(pk__lt=final.pk, design=Design.CROWD, votes_per_image__lt=FEW_VOTES).first()
    return Path(
        [
            first,
            _curate(pool, counts["barred"], bool(busy & {"inspect", "screen", "crop", "crop-few"})),
            _campaign(pool),
            _replay(pool, "replay" in busy),
            _revise(pool, "revise" in busy),
            _rating("Pilot", pilot, pool),
            _balance(pilot, plan if plan and plan.study == pilot else None),
            _rating("Rate", final, pool),
            _report(final),
            _release(final),
        ]
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"


def _for_pool(route: str, pool: Pool) -> str:
    return f"{reverse(route, args=[pool.project_id])}?pool={pool.pk}"


def _import(pool: Pool | None, originals: int, busy: bool) -> Step:
    if not pool:
        advice = "Photos live in a pool, a named set. Name your first one below, and then drop your photos into it."
        return Step("Import", advice=advice)
    url, outcome = pool.get_absolute_url(), _count(originals, "original") if originals else ""
    if busy:
        return Step("Import", "under-way", url, "Follow the import", "Your photos are being imported.", outcome)
    advice = f"Drop photos, folders or ZIPs into “{pool}”."
    return Step("Import", "done" if originals else "to-do", url, "Add photos", advice, outcome)


def _curate(pool: Pool, barred: int, busy: bool) -> Step:
    subjects = map(subject_key, CuratedPool.objects.filter(pool=pool))
    begun = pool.changes.exists() or Job.objects.filter(subject__in=subjects, state=JobState.DONE).exists()
    excluded = pool.entries.exclude(excluded_because="").count()
    return Step(
        "Curate",
        "under-way" if busy else "done" if begun else "to-do",
        pool.get_absolute_url(),
        "Curate the pool",
        "Exclude what should not be rated, crop borders, merge near-duplicates, and give each photo its licence.",
        f"{excluded:,} excluded{f', {barred:,} unlicensed' if barred else ''}" if begun else "",
    )


def _campaign(pool: Pool) -> Step:
    campaigns = pool.project.campaigns.filter(simulated=False)
    if not (latest := campaigns.last()):
        advice = "Most photos are rated beautiful. Deal some to observers, who make them ugly or beautiful by hand."
        return Step("Campaign", "to-do", _for_pool("new-campaign", pool), "Create a campaign", advice)
    counts = campaigns.aggregate(**progress_counts())
    return Step(
        "Campaign",
        "under-way" if counts["open"] else "done",
        latest.get_absolute_url(),
        "Follow the campaign",
        "Send each observer their link, and review their edits as they arrive.",
        f"{counts['saved']:,} of {counts['total']:,} saved",
    )


def _replay(pool: Pool, busy: bool) -> Step:
    made = Replayed.objects.filter(replay__project=pool.project_id).count()
    if (made or busy) and (latest := pool.project.replays.only("project").last()):
        advice, url = "The recipes are being applied to other photos.", latest.get_absolute_url()
        return Step("Replay", "under-way" if busy else "done", url, "Follow the replay", advice, _count(made, "image"))
    advice = "Apply the observers' uglify recipes, or built-in ones, to other photos, to fill the low end of the scale."
    return Step("Replay", "to-do", _for_pool("new-replay", pool), "Start a replay", advice)


def _revise(pool: Pool, busy: bool) -> Step:
    made = Rendering.objects.filter(project=pool.project_id, image__isnull=False).count()
    if (made or busy) and (job := pool.project.jobs.filter(kind="revise").only("project", "subject").last()):
        advice, url = "The network is revising images.", reverse("pool-revisions", args=[job.subject_id])
        state: State = "under-way" if busy else "done"
        return Step("Revise", state, url, "Follow the revisions", advice, _count(made, "image"))
    advice = "Have a network strengthen what it finds salient in some photos. Raters will say whether that helps."
    return Step("Revise", "to-do", reverse("new-revisions", args=[pool.pk]), "Revise images", advice)


def _rating(title: str, study: Study | None, pool: Pool) -> Step:
    if not study and title == "Pilot":
        advice = "Ten votes on each image show how the scores are spread, before you pay for a hundred."
        return Step(title, "to-do", f"{_for_pool('new-study', pool)}&pilot=1", "Draft a pilot", advice)
    if not study:
        return Step(title, "to-do", _for_pool("new-study", pool), "Draft a study", "Have the pool rated in full.")
    url = study.get_absolute_url()
    if study.state == StudyState.DRAFT:
        return Step(title, "under-way", url, "Go to the draft", f"Preview “{study}”, and open it to raters.", "Drafted")
    progress = study_progress(study)
    if progress.complete or study.state == StudyState.CLOSED:
        return Step(title, "done", url, outcome=_count(progress.counted_votes, "vote"))
    advice = f"Send raters the link to “{study}”." if study.state == StudyState.OPEN else f"“{study}” is paused."
    if progress.target_votes:
        outcome = f"{progress.counted_votes:,} of {_count(progress.target_votes, 'vote')}"
    else:
        outcome, advice = _count(progress.counted_votes, "vote"), f"{advice} Close it once everyone has rated."
    return Step(title, "under-way", url, "Follow the study", advice, outcome)


def _balance(pilot: Study | None, plan: BalancePlan | None) -> Step:
    if not pilot or not pilot.opened_at:
        return Step("Balance")
    if not plan:
        advice = "From the pilot's votes, a plan says what to drop and what to make, so that scores cover the scale."
        return Step("Balance", "to-do", reverse("study-balance", args=[pilot.name]), "Plan the balance", advice)
    url = plan.get_absolute_url()
    if not plan.pool_id or not plan.proposal:
        return Step("Balance", "under-way", url, "See the plan", "Apply the plan, to draft the full study.", "Proposed")
    added = sum(plan.proposal["add"].values())
    return Step("Balance", "done", url, outcome=f"{plan.proposal['drop']:,} dropped, {added:,} added")


def _report(study: Study | None) -> Step:
    if not study or not study.opened_at:
        return Step("Report")
    url, report = reverse("study-report", args=[study.name]), study.reports.select_related("job").last()
    if report and report.built_at:
        return Step("Report", "done", url, outcome=f"Built {report.built_at.day} {report.built_at:%b}")
    if report and report.job and report.job.unfinished:
        return Step("Report", "under-way", url, "Follow the report", "The images are being measured.")
    advice = "Measure contrast, colour, symmetry and more, and see how each relates to the scores."
    return Step("Report", "to-do", url, "Build the report", advice)


def _release(study: Study | None) -> Step:
    if not study or not study.opened_at:
        return Step("Release")
    url, release = reverse("study-releases", args=[study.name]), study.releases.select_related("job").last()
    if release and release.checksum:
        return Step("Release", "done", url, outcome=f"Version {release.version}")
    if release and release.job and release.job.unfinished:
        return Step("Release", "under-way", url, "Follow the release", "The release is being built.")
    advice = "Freeze the images, votes, scores and credits as a database that others can cite and load."
    return Step("Release", "to-do", url, "Make a release", advice)
