"""The replay job. What a source becomes depends on the seed and its place in the draw, never on timing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from random import Random

from beholder.annotations.editing.campaigns import EDITED_KINDS
from beholder.annotations.models import Assignment, Replay, Replayed
from beholder.errors import Refused
from beholder.imaging.edits.builtin import UGLIFY
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.recipe import Recipe, recipe_from_data
from beholder.imaging.edits.render import render
from beholder.parallel import in_batches, map_in_threads
from beholder.platform.images import StoredPixels, add_derived, load_master, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind, Problem
from beholder.platform.pools import add_to_pool
from beholder.platform.projects import lock_project

METHOD_VERSION = 1
TRIES = 10


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    assignment: Assignment | None = None
    built_in: str = ""


@dataclass
class Draw:
    """A source on its way. It ends with a `cause`, or with the `chosen` recipe and its `stored` pixels."""

    position: int
    source: Image
    candidates: list[Candidate] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    cause: str = ""
    redrawn: int = 0
    chosen: Candidate | None = None
    stored: StoredPixels | None = None


def replay_recipes(run: Run) -> None:
    job, replay = run.job, Replay.objects.select_related("pool").get(pk=run.job.subject_id)
    with run.checkpoint():
        Replay.objects.filter(pk=replay.pk).update(job=job)
        job.total, job.result = replay.count, {"drawn": 0, "redrawn": 0, "passed_over": 0} | job.result
    # A round takes only as many sources as results are owed, so nothing is stored that would go unused.
    while job.done < replay.count and job.result["drawn"] < len(replay.sources):
        start = job.result["drawn"]
        positions = range(start, min(start + replay.count - job.done, len(replay.sources)))
        for draws in in_batches(map_in_threads(_render, (_draw(replay, place) for place in positions)), 8):
            with run.checkpoint():
                lock_project(replay.project_id)
                for draw in draws:
                    # A campaign or another replay may have taken the original while it was being rendered.
                    if cause := draw.cause or _why_unavailable(replay, draw.source):
                        Problem.objects.create(job=job, name=draw.source.name, cause=cause)
                        job.result["passed_over"] += 1
                    else:
                        _record(replay, draw)
                        job.done += 1
                    job.result["drawn"] += 1
                    job.result["redrawn"] += draw.redrawn
    if job.done < replay.count:
        raise Refused(
            f"Only {job.done:,} of {replay.count:,} images could be made, and they are in the pool. "
            "The job lists the originals that were passed over."
        )


def _draw(replay: Replay, position: int) -> Draw:
    draw = Draw(position, source := Image.objects.get(pk=replay.sources[position]))
    draw.taken = set(source.derived.filter(kind__in=EDITED_KINDS).values_list("digest", flat=True))
    draw.cause = _why_unavailable(replay, source)
    if not draw.cause:
        draw.candidates = list(islice(_candidates(replay, Random(f"{replay.seed}/{position}")), TRIES))
        if not draw.candidates:
            raise Refused("Every recipe of this replay has been rejected since it was asked for.")
    return draw


def _why_unavailable(replay: Replay, source: Image) -> str:
    if not replay.pool.included_images().filter(pk=source.pk).exists():
        return "it has been excluded from the pool since the replay was asked for"
    if replay.reuse_originals:
        return ""
    # Saving closes an assignment and adds its edit at once, so in this order one of the two is always seen.
    if source.assignments.filter(status=Assignment.Status.OPEN).exists():
        return "it has been dealt to an observer since the replay was asked for"
    if source.derived.filter(kind__in=EDITED_KINDS).exists():
        return "it has been edited since the replay was asked for"
    return ""


def _candidates(replay: Replay, random: Random) -> Iterator[Candidate]:
    """The recipes in a random order, each with a new seed for its noise."""
    for names in in_batches(random.sample(replay.recipes, len(replay.recipes)), TRIES):
        if replay.built_in:
            yield from (Candidate(UGLIFY[name].with_seed(random.getrandbits(31)), built_in=name) for name in names)
            continue
        edits = Assignment.objects.filter(status=Assignment.Status.SAVED).select_related("observer", "campaign")
        found = edits.in_bulk(names)
        for edit in (found[pk] for pk in names if pk in found):
            yield Candidate(recipe_from_data((edit.recipe or {}) | {"seed": random.getrandbits(31)}), edit)


def _render(draw: Draw) -> Draw:
    if draw.cause:
        return draw
    source = load_master(draw.source)
    for candidate in draw.candidates:
        pixels = render(source, candidate.recipe)
        if not why_useless(source, pixels) and (stored := store_pixels(pixels)).digest not in draw.taken:
            draw.chosen, draw.stored = candidate, stored
            return draw
        draw.redrawn += 1
    draw.cause = f"each of the {draw.redrawn} recipes tried left it blank, unchanged, or the same as an earlier edit"
    return draw


def _record(replay: Replay, draw: Draw) -> None:
    assert draw.chosen
    assert draw.stored
    edit, built_in = draw.chosen.assignment, draw.chosen.built_in
    provenance = {"method": "replay", "version": METHOD_VERSION, "seed": replay.seed}
    if edit:
        provenance |= {"campaign": edit.campaign.name, "observer": edit.observer.name}
        provenance |= {"simulated": edit.campaign.simulated}
    else:
        provenance |= {"built_in": built_in}
    provenance |= {"recipe": draw.chosen.recipe.to_data()}
    image = add_derived(source=draw.source, stored=draw.stored, kind=Kind.AUTO_UGLIFIED, provenance=provenance)
    Replayed.objects.create(replay=replay, position=draw.position, image=image, assignment=edit, built_in=built_in)
    add_to_pool(pool=replay.pool, images=[image])
