"""What a curator does with a campaign."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import cycle, islice
from random import Random

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from beholder.annotations.models import Assignment, Campaign, Goal, Observer
from beholder.annotations.models.campaigns import MAX_OBSERVERS
from beholder.errors import Refused
from beholder.platform.changes import set_exclusions
from beholder.platform.models import Image, Kind, Pool, PoolEntry, User
from beholder.platform.projects import lock_project, project_named
from beholder.platform.validation import save_valid

Status = Assignment.Status

MAX_ASSIGNMENTS = 50_000
MAX_PALETTES = 60
DEFAULT_PALETTES = 8
EDITED_KINDS = (Kind.BEAUTIFIED, Kind.UGLIFIED, Kind.AUTO_UGLIFIED)


def originals(pool: Pool, *, reuse: bool) -> QuerySet[Image]:
    """The pool's originals: unless `reuse`, only those that have no edit and wait for no observer."""
    images = pool.included_images().filter(kind=Kind.ORIGINAL).order_by("pk")
    if reuse:
        return images
    edits = Image.objects.filter(project=pool.project_id, kind__in=EDITED_KINDS, source__isnull=False)
    waiting = Assignment.objects.filter(project=pool.project_id, status=Status.OPEN)
    return images.exclude(pk__in=edits.values("source")).exclude(pk__in=waiting.values("source"))


@transaction.atomic
def create_campaign(
    *,
    pool: Pool,
    name: str,
    observers: int,
    beautify: int,
    uglify: int,
    reuse_originals: bool = False,
    palette_images: Sequence[Image] | None = None,
    instructions: str = "",
    seed: int | None = None,
    simulated: bool = False,
) -> Campaign:
    """Deal `beautify` and `uglify` images in all. Shares of each goal differ by at most one between observers."""
    lock_project(pool.project_id)
    campaign = Campaign(project=pool.project, pool=pool, name=name.strip(), instructions=instructions)
    campaign.seed, campaign.simulated = campaign.seed if seed is None else seed, simulated
    save_valid(campaign)
    total = beautify + uglify
    if min(beautify, uglify) < 0 or not 1 <= total <= MAX_ASSIGNMENTS:
        raise Refused(f"Ask for between 1 and {MAX_ASSIGNMENTS:,} images to beautify and uglify in all.")
    if observers > total:
        raise Refused(f"{total} images are too few for {observers} observers. Ask for more images or fewer observers.")
    people = add_observers(campaign=campaign, count=observers)
    sources = list(originals(pool, reuse=reuse_originals).values_list("pk", flat=True))
    if reuse_originals and total > (most := len(sources) * observers):
        raise Refused(f"At most {most:,} images can be dealt: each of {len(sources):,} originals once to an observer.")
    if not reuse_originals and total > len(sources):
        raise Refused(
            f"At most {len(sources):,} images can be dealt: “{pool}” has that many originals not yet edited or dealt. "
            "Ask for fewer, add photos, or allow originals to be reused."
        )

    random = Random(campaign.seed)
    random.shuffle(sources)
    goals = [Goal.BEAUTIFY] * beautify + [Goal.UGLIFY] * uglify
    # Each observer takes the next stretch of the shuffled originals, so none gets one twice and all are used evenly.
    deck = cycle(sources)
    for turn, observer in enumerate(people):
        hand = goals[turn::observers]
        random.shuffle(hand)
        Assignment.objects.bulk_create(
            _assignment(observer, source, goal, random)
            for goal, source in zip(hand, islice(deck, len(hand)), strict=True)
        )
    if palette_images is None:
        drawn = random.sample(sources, min(DEFAULT_PALETTES, len(sources)))
        palette_images = list(Image.objects.filter(pk__in=drawn))
    offer_palettes(campaign=campaign, images=palette_images)
    return campaign


def _assignment(observer: Observer, source: int, goal: str, random: Random) -> Assignment:
    place = {"project_id": observer.project_id, "campaign_id": observer.campaign_id}
    return Assignment(**place, observer=observer, source_id=source, goal=goal, seed=random.getrandbits(31))


@transaction.atomic
def add_observers(*, campaign: Campaign, count: int) -> list[Observer]:
    """Observers who join later get work through `deal_again`."""
    lock_project(campaign.project_id)
    last = campaign.observers.aggregate(last=Max("number"))["last"] or 0
    if count < 1 or last + count > MAX_OBSERVERS:
        raise Refused(f"A campaign has from 1 to {MAX_OBSERVERS:,} observers.")
    return Observer.objects.bulk_create(
        Observer(project_id=campaign.project_id, campaign=campaign, number=last + n + 1) for n in range(count)
    )


@transaction.atomic
def offer_palettes(*, campaign: Campaign, images: Sequence[Image]) -> None:
    """Add to the images whose colours observers may use. None is taken back, since a draft may depend on it."""
    if any(image.project_id != campaign.project_id for image in images):
        raise Refused("A palette must be an image of the campaign's own project.")
    campaign.palette_images.add(*images)
    if campaign.palette_images.count() > MAX_PALETTES:
        raise Refused(f"A campaign offers at most {MAX_PALETTES} images as palettes.")


def revoke_link(*, observer: Observer) -> None:
    observer.revoked = True
    observer.save(update_fields=["revoked"])


def renew_link(*, observer: Observer) -> None:
    """Give the observer a new link to the same work. The old one stops working."""
    observer.revoked, observer.key = False, Observer().key
    observer.save(update_fields=["revoked", "key"])


@transaction.atomic
def set_rejection(*, assignment: Assignment, reason: str, by: User | None = None) -> None:
    """Exclude a result from its pools and its recipe from replay, or with an empty reason accept it again."""
    lock_project(assignment.project_id)
    assignment.refresh_from_db()
    if not assignment.result_id:
        raise Refused("Only a saved edit can be rejected or accepted.")
    # An exclusion that a curator made in a pool, for a reason of its own, stays.
    entries = PoolEntry.objects.filter(
        image=assignment.result_id, excluded_because__in=["", assignment.rejected_because]
    )
    assignment.rejected_because = reason = reason.strip()
    assignment.status = Status.REJECTED if reason else Status.SAVED
    save_valid(assignment)
    for entry in entries.select_related("pool"):
        set_exclusions(pool=entry.pool, entries=entries, reason=reason, by=by)


def to_deal_again(campaign: Campaign) -> QuerySet[Assignment]:
    """Work that nobody is going to finish: skipped, rejected, or waiting behind a revoked link."""
    lost = Q(status__in=[Status.SKIPPED, Status.REJECTED]) | Q(status=Status.OPEN, observer__revoked=True)
    return campaign.assignments.filter(lost, dealt_again=False)


@transaction.atomic
def deal_again(*, campaign: Campaign, observer: Observer | None = None) -> tuple[int, int]:
    """Pass `to_deal_again`, or else one observer's open work, to those with the least left to do.

    Nobody gets an original twice. Returns how many were dealt, and how many had nobody to go to.
    """
    lock_project(campaign.project_id)
    work = campaign.assignments.filter(observer=observer, status=Status.OPEN) if observer else to_deal_again(campaign)
    people = list(campaign.observers.filter(revoked=False).order_by("pk"))
    load = Counter(campaign.assignments.filter(status=Status.OPEN).values_list("observer", flat=True))
    had = defaultdict(set)
    for source, person in campaign.assignments.values_list("source", "observer"):
        had[source].add(person)
    random, fresh, stranded = Random(f"{campaign.seed}/{campaign.assignments.count()}"), [], 0
    for old in list(work.order_by("pk")):
        if not (free := [person for person in people if person.pk not in had[old.source_id]]):
            stranded += 1
            continue
        random.shuffle(free)
        taker = min(free, key=lambda person: load[person.pk])
        load[taker.pk] += 1
        had[old.source_id].add(taker.pk)
        fresh.append(_assignment(taker, old.source_id, old.goal, random))
        if old.status == Status.OPEN:
            old.status, old.finished_at = Status.WITHDRAWN, timezone.now()
        old.dealt_again = True
        old.save(update_fields=["status", "finished_at", "dealt_again"])
    if not fresh:
        raise Refused(
            "Every observer with a link has had these images already. Add an observer first."
            if stranded
            else "There is no unfinished work to deal again."
        )
    return len(Assignment.objects.bulk_create(fresh)), stranded


def progress_counts() -> dict[str, Count]:
    """Annotations for campaigns or observers: assignments by status, and the `total` that has not been replaced."""
    counts = {status: Count("assignments", filter=Q(assignments__status=status)) for status in Status.values}
    live = Q(assignments__dealt_again=False) | Q(assignments__status=Status.SAVED)
    return counts | {"total": Count("assignments", filter=live)}


def campaign_named(name: str, project: str | None = None) -> Campaign:
    campaigns = project_named(project).campaigns.all() if project else Campaign.objects.all()
    found = list(campaigns.filter(name=name))
    if len(found) > 1:
        raise Refused(f"Several projects have a campaign named “{name}”. Name one with --project.")
    if not found:
        known = ", ".join(campaigns.values_list("name", flat=True)) or "none yet"
        raise Refused(f"There is no campaign named “{name}”. Campaigns: {known}.")
    return found[0]
