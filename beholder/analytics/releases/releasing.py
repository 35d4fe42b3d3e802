"""The job that builds a release: the first time from its study, and ever after from its snapshot."""

import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.files.storage import default_storage

from beholder.analytics.exports import file_stem
from beholder.analytics.measuring import measure_images
from beholder.analytics.releases.freezing import take_snapshot
from beholder.analytics.releases.models import Release
from beholder.errors import Refused
from beholder.platform.jobs.running import Run
from beholder.platform.storage import load, store
from beholder.publishing.building import build_release
from beholder.publishing.outputs import output_at
from beholder.publishing.snapshots import Snapshot


def make_release(run: Run) -> None:
    release = Release.objects.select_related("study").get(pk=run.job.subject_id)
    study = release.study
    if not release.snapshot:
        if release.measure:
            measure_images(run, list(study.quotas.values_list("image", flat=True)), depth=False)
        take_snapshot(run, release)
    if path := run.job.arguments.get("path"):
        _build(run, release, Path(os.fsdecode(unquote_to_bytes(path))))
        return
    name = f"{file_stem(study)}-{release.version}{'-private' * release.private}.zip"
    key = f"release/{release.pk}-{run.job.pk}-{run.job.attempt}/{name}"
    with TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        _build(run, release, archive := Path(folder, "release.zip"))
        with archive.open("rb") as file:
            store(key, file)
        with run.checkpoint():
            run.job.result = {"file": key, "bytes": archive.stat().st_size}


def _build(run: Run, release: Release, path: Path) -> None:
    assert release.date
    software = ", ".join(f"{name} {version(name)}" for name in ("beholder", "numpy", "pyarrow"))
    with default_storage.open(release.snapshot) as file, output_at(path, release.date) as output:
        snapshot = Snapshot(file)
        stimuli = snapshot.facts["stimuli"]
        run.report(0, len(stimuli))

        def read_image(name: str) -> bytes:
            run.job.done += 1
            if run.job.done % 200 == 0:
                run.report(run.job.done, len(stimuli))
            return load(stimuli[name])

        key, scratch = bytes.fromhex(release.key), settings.HOME / "tmp"
        checksum = build_release(snapshot, output, day=release.date, key=key, read_image=read_image, scratch=scratch)
        if release.checksum not in ("", checksum):
            raise Refused(
                f"{release} would come out with other bytes than it has. It was built with {release.built_with}, and "
                f"this is {software}. If those agree, a stored image has changed. Restore it, or make a new version."
            )
        with run.checkpoint():
            Release.objects.filter(pk=release.pk, checksum="").update(checksum=checksum, built_with=software)
