"""Taking a release's snapshot."""

import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from beholder.analytics.balancing.plans import DROPPED
from beholder.analytics.curation.selection import REASONS
from beholder.analytics.databases import stored_features
from beholder.analytics.export_tables import Labelled, write_tables
from beholder.analytics.releases.models import Release, ReleasedRater
from beholder.analytics.releases.requests import require_licences
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.platform.licences import licence_url
from beholder.platform.models import Image, Kind
from beholder.platform.storage import store
from beholder.publishing.snapshots import SnapshotWriter
from beholder.publishing.summary import summarise

_ABOUT = ("version", "title", "creator", "description", "url", "licence", "private", "splits", "seed")
_TRIES = 3


def take_snapshot(run: Run, release: Release) -> None:
    """A rater who withdraws meanwhile would not be told of this release, so it is then taken again."""
    key = f"release/{release.pk}-{run.job.pk}-{run.job.attempt}/snapshot.zip"
    for _ in range(_TRIES):
        withdrawals = release.study.withdrawals.count()
        raters = _store_snapshot(run, release, key)
        with run.checkpoint():
            release.raters.all().delete()
        for batch in in_batches(raters, 2000):
            with run.checkpoint():
                ReleasedRater.objects.bulk_create(ReleasedRater(release=release, rater_id=rater) for rater in batch)
        with run.checkpoint():
            if release.study.withdrawals.count() == withdrawals:
                release.snapshot, release.date = key, timezone.now().date()
                release.save(update_fields=["snapshot", "date"])
                return
        default_storage.delete(key)
    raise Refused("Raters kept withdrawing while the votes were being read. Retry the job.")


def _store_snapshot(run: Run, release: Release, key: str) -> list[int]:
    study = Study.objects.get(pk=release.study_id)
    with TemporaryDirectory(dir=settings.HOME / "tmp") as name:
        writer = SnapshotWriter(folder := Path(name))
        written = write_tables(study, writer, on_votes=lambda _: run.report(run.job.done, run.job.total or 0))
        images, sink = written.rated + written.unscored, Labelled(writer, ["simulated"] * study.simulated)
        if not release.private:
            require_licences((image.name, image.licence) for image in images)
        header = ["image", *Image.CREDIT, "licence_url", "modified"]
        credit = ((i.name, i.licence, i.author, i.source_url, licence_url(i.licence), _modified(i)) for i in images)
        sink.rows("credits", header, credit)
        features = stored_features([image.pk for image in written.rated], depth=False)
        values = np.array([feature.values for feature in features]).T.tolist()
        rows = ((image.name, *row) for image, row in zip(written.rated, values, strict=True))
        sink.rows("metrics", ["image", *(feature.name for feature in features)], rows)

        summary = summarise(folder, points=study.points)
        summary["licences"] = dict(Counter(image.licence or "unknown" for image in images).most_common())
        summary["images_left_out"] = _left_out(study)
        about = {field: getattr(release, field) for field in _ABOUT}
        facts = {
            "release": {"name": study.name, **about, "licence_url": licence_url(release.licence)},
            "study": _without_times(written.metadata),
            "summary": summary,
            "metrics": {
                f.name: {"title": f.title, "version": f.version, "description": f.description} for f in features
            },
            "stimuli": {image.name: image.key("stimulus") for image in images},
        }
        with (folder / "snapshot.zip").open("w+b") as file:
            writer.pack(json.loads(json.dumps(facts, cls=DjangoJSONEncoder)), file)
            store(key, file)
    return written.rater_ids


def _modified(image: Image) -> bool:
    return image.kind != Kind.ORIGINAL or image.source_id is not None


def _without_times(metadata: dict[str, Any]) -> dict[str, Any]:
    days = {f"{event}_on": (time := metadata[f"{event}_at"]) and time.date() for event in ("opened", "closed")}
    return {name: value for name, value in metadata.items() if not name.endswith("_at")} | days


def _left_out(study: Study) -> dict[str, int]:
    """By the reasons that Beholder offers. What a curator typed could name someone."""
    entries = study.pool.entries.exclude(excluded_because="").exclude(image__in=study.quotas.values("image"))
    reasons = (reason.casefold() for reason in entries.values_list("excluded_because", flat=True))
    known = (*REASONS, DROPPED)
    return dict(sorted(Counter(reason if reason in known else "another reason" for reason in reasons).items()))
