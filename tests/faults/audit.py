"""What must hold after the faults."""

import hashlib
import io
import os
import time
import zipfile
from datetime import timedelta

import numpy as np
from django.db import connection
from django.db.models import F
from PIL import Image as Picture

from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.models import OutsideRatings, Report
from beholder.analytics.releases.models import Release
from beholder.analytics.results import is_current
from beholder.annotations.leases import active_visits
from beholder.annotations.models import Standing, Study, Trial
from beholder.annotations.progress import histograms
from beholder.neural import result
from beholder.platform.identity import claim_storage
from beholder.platform.jobs.leftovers import GRACE_SECONDS
from beholder.platform.models import Image, Job, Project
from beholder.platform.storage import load
from beholder.revision.models import Revision
from tests.factories import counted
from tests.faults.stack import until


def audit(stack):
    crowd = stack.crowd
    crowd.stop()
    # A lease that ends can make a surplus vote count, so the sweeper has the last word.
    until(lambda: not any(active_visits(study.pk).exists() for study in crowd.studies))
    until(lambda: all(map(is_current, crowd.studies)))
    until(lambda: not Job.objects.unfinished().exists())
    assert not (failed := list(Job.objects.exclude(state="done").values_list("kind", "error"))), failed
    votes = Trial.objects.filter(study__in=crowd.studies, score__isnull=False).values_list("pk", "score", "seq")
    stored = {trial: (score, seq) for trial, score, seq in votes}
    assert stored == crowd.votes, f"(trial, (score, seq)) on one side only: {stored.items() ^ crowd.votes.items()}"
    for study in Study.objects.filter(opened_at__isnull=False):
        counts = counted(study)
        assert max(counts) <= study.votes_per_image
        assert study not in crowd.full or min(counts) == study.votes_per_image
        if study in crowd.studies:
            assert dict(study.scores.values_list("image", "counts")) == histograms(study, Standing.PLACED)
    if connection.vendor == "sqlite":
        assert connection.cursor().execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    cleared = "" if stack.short else f", {clear_leftovers(stack)} leftovers cleared"
    return f"ok: {len(stored):,} votes, {len(crowd.full)} full studies, {check_files():,} files{cleared}"


def _named_files(**where):
    for image in Image.objects.filter(**where):
        yield from (
            image.key(form) for form in ("master", "stimulus", "thumbnail", *["upload"] * bool(image.upload_digest))
        )
    yield from (job.result["file"] for job in Job.objects.filter(state="done", **where) if "file" in job.result)
    yield from filter(None, Release.objects.filter(**where).values_list("snapshot", flat=True))
    for report in Report.objects.filter(**where).exclude(built_at=None):
        yield from (f"{report.folder}/{name}" for name in (*report.files, "body.html"))
    for analysis in Analysis.objects.filter(**where):
        yield from map(analysis.file_key, analysis.files)
    for ratings in OutsideRatings.objects.filter(**where):
        yield from ratings.uploads.values()
    yield from (revision.fields_key for revision in Revision.objects.filter(**where))


def check_files(**where):
    """Every file that a row names is there and reads to its end. Returns how many there are."""
    for key in (keys := set(_named_files(**where))):
        content = load(key)
        assert content, key
        if key.endswith((".jpg", ".png")):
            Picture.open(io.BytesIO(content)).load()
        elif key.endswith(".zip"):
            assert zipfile.ZipFile(io.BytesIO(content)).testzip() is None, key
        elif key.endswith("/fields"):
            result.Revision.from_bytes(content)
        elif key.startswith("upload/"):
            assert hashlib.sha256(content).hexdigest() in key
    for image in Image.objects.filter(**where).exclude(provenance__has_key="release"):
        pixels = np.asarray(Picture.open(io.BytesIO(load(image.key("master")))).convert("RGB"))
        assert hashlib.sha256(f"{image.width}x{image.height}".encode() + pixels.tobytes()).hexdigest() == image.digest
    return len(keys)


def clear_leftovers(stack):
    """Let the hours pass for every file, and start the server: its sweeper must remove all that no row names."""
    stack.serve.kill()
    files, long_ago = stack.home / "files", time.time() - GRACE_SECONDS - 60
    for path in [*files.rglob("*"), *(stack.home / "tmp").rglob("*")]:
        os.utime(path, (long_ago, long_ago))
    Project.objects.update(created_at=F("created_at") - timedelta(days=1))
    # That made it another database, as far as the storage can tell.
    claim_storage()
    named = {files / key for key in _named_files()}
    folders = ("incoming", "export", "report", "release", "outside-ratings")
    leftovers = {path for name in folders for path in (files / name).rglob("*") if path.is_file()} - named
    leftovers |= {*files.rglob(".partial-*"), *(stack.home / "tmp").glob("tmp*")}
    stack.serve.start()
    until(lambda: not any(path.exists() for path in leftovers))
    return len(leftovers)
