"""Turning stored fields into pixels and images. Only workers import this: it loads OpenCV, though no torch."""

from beholder.imaging.encode import encode_stimulus
from beholder.imaging.pixels import Pixels
from beholder.neural import result
from beholder.platform.images import StoredPixels, add_derived, load_master, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.models import Kind, PoolEntry
from beholder.platform.projects import lock_project
from beholder.platform.storage import load, store
from beholder.revision.models import Rendering, Revision


def render_revision(run: Run) -> None:
    """The job that previews a strength, or saves it into a pool."""
    rendering = Rendering.objects.select_related("revision__source").get(pk=run.job.subject_id)
    revision, strength = rendering.revision, rendering.strength
    if pool_id := run.job.arguments["pool"]:
        stored = None if rendering.image_id else store_pixels(render(revision, strength))
        with run.checkpoint():
            admit(revision, strength, stored, pool_id)
    else:
        store(rendering.preview_key, encode_stimulus(render(revision, strength)))
        with run.checkpoint():
            Rendering.objects.filter(pk=rendering.pk).update(previewed=True)


def render(revision: Revision, strength: float) -> Pixels:
    return result.Revision.from_bytes(load(revision.fields_key)).render(load_master(revision.source), strength)


def admit(revision: Revision, strength: float, stored: StoredPixels | None, pool_id: int) -> bool:
    """Put the image of this strength into the pool, and say whether it is new there. Call it within a checkpoint.

    `stored` may be None where that image exists.
    """
    lock_project(revision.project_id)
    rendering = revision.renderings.get_or_create(strength=strength, defaults={"project_id": revision.project_id})[0]
    if not rendering.image:
        assert stored, "a saved rendering keeps its image"
        # The held-out figures stay with the revision, since they hold for one strength only.
        origin = {name: value for name, value in revision.report.items() if not name.startswith("held_out")}
        version = origin.pop("method_version")
        provenance = origin | {"method": "revision", "version": version, "revision": revision.pk, "strength": strength}
        rendering.image = add_derived(source=revision.source, stored=stored, kind=Kind.REVISED, provenance=provenance)
        rendering.save(update_fields=["image"])
    return PoolEntry.objects.get_or_create(pool_id=pool_id, image=rendering.image)[1]
