"""The job that makes the two controls of each revision, from its stored fields. It needs no torch."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from beholder.errors import Refused
from beholder.imaging.controls import Matched, match_delta_e, mean_delta_e, shuffled
from beholder.imaging.pixels import Pixels
from beholder.neural.render import render_fields
from beholder.neural.result import Revision
from beholder.neural.settings import Betas
from beholder.platform.changes import set_exclusions
from beholder.platform.images import StoredPixels, add_derived, load_master, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind, Pool, Problem
from beholder.platform.pools import add_to_pool
from beholder.platform.projects import lock_project
from beholder.platform.storage import load

METHOD_VERSION = 1
CONTROLS = ("shuffled", "uniform")
MOST = 12
"""The largest amount: a multiple of the revision's strength, or at first the rise in the log-odds of saturation."""
# Stronger sharpening leaves halos, so it is used only where saturation has nothing more to give, as on a grey photo.
_MILD_SHARPENING, _SATURATED = 1.5, 4


@dataclass
class Made:
    """The pixels and provenance of a revision's new controls, or why it can have none."""

    controls: list[tuple[StoredPixels, dict[str, Any]]] = field(default_factory=list)
    cause: str = ""


def control_pixels(name: str, photo: Pixels, revision: Revision, strength: float, target: float, seed: int) -> Matched:
    if name == "shuffled":
        fields = shuffled(revision.fields, seed)
    else:
        fields = np.ones_like(revision.fields) * np.array([0, 1, 0, -1], np.float32)[:, None, None]

    def edit(amount: float) -> Pixels:
        if name == "shuffled":
            return render_fields(photo, fields, Betas(*(amount * strength * beta for beta in revision.betas)))
        sharpening = min(amount, _MILD_SHARPENING) + max(amount - _SATURATED, 0) ** 2
        return render_fields(photo, fields, Betas(0, min(amount, _SATURATED), 0, sharpening))

    try:
        return match_delta_e(photo, edit, target, most=MOST)
    except Refused as refusal:
        raise Refused(f"no {name} control: {refusal}") from None


def make_controls(run: Run) -> None:
    """A revision that cannot have both controls is excluded, so that all three conditions share their scenes."""
    job, ids = run.job, run.job.arguments["images"]
    pool = Pool.objects.get(pk=job.subject_id)
    job.result = {name: job.result.get(name, 0) for name in ("controlled", "passed_over")}
    run.report(job.done, len(ids))
    for pk in ids[job.done :]:
        revised = Image.objects.select_related("rendering__revision__source").get(pk=pk)
        made = _make(revised) if len(_controls_of(revised)) < len(CONTROLS) else Made()
        with run.checkpoint():
            lock_project(job.project_id)
            if made.cause:
                Problem.objects.create(job=job, name=revised.name, cause=made.cause)
                set_exclusions(pool=pool, entries=pool.entries.filter(image=pk), reason=made.cause[:200])
            else:
                source = revised.rendering.revision.source
                # Another job may have made them meanwhile.
                controls = _controls_of(revised) or [
                    add_derived(source=source, stored=stored, kind=Kind.CONTROL, provenance=provenance)
                    for stored, provenance in made.controls
                ]
                add_to_pool(pool=pool, images=controls)
            job.result["passed_over" if made.cause else "controlled"] += 1
            job.done += 1


def _controls_of(revised: Image) -> list[Image]:
    made = {"provenance__revised": revised.pk, "provenance__version": METHOD_VERSION}
    return list(Image.objects.filter(source=revised.source_id, kind=Kind.CONTROL, **made))


def _make(revised: Image) -> Made:
    row, strength = revised.rendering.revision, revised.rendering.strength
    seed = int(row.digest[:8], 16)
    try:
        photo, revision = load_master(row.source), Revision.from_bytes(load(row.fields_key))
        if not (target := mean_delta_e(photo, load_master(revised))):
            return Made(cause="the revision changed nothing")
        found = {name: control_pixels(name, photo, revision, strength, target, seed) for name in CONTROLS}
    except FileNotFoundError:
        return Made(cause="a stored file is missing")
    except Refused as refusal:
        return Made(cause=str(refusal))
    shared = {"method": "control", "version": METHOD_VERSION, "revised": revised.pk, "revised_delta_e": target}
    shared |= {name: revised.provenance[name] for name in ("preset", "network", "strength")} | {"seed": seed}
    return Made(
        [
            (store_pixels(one.pixels), shared | {"control": name, "amount": one.amount, "delta_e": one.delta_e})
            for name, one in found.items()
        ]
    )
