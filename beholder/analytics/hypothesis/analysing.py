"""The job that runs an analysis in the network. A resumed job finds its finished images in the cache."""

import os
from pathlib import Path

from beholder.analytics.hypothesis.findings import Bench, find_concepts, find_foreground
from beholder.analytics.hypothesis.models import Analysis
from beholder.neural.analyses_options import ConceptOptions, ForegroundOptions
from beholder.platform.images import load_master
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image
from beholder.platform.storage import load, store


class StoredCache:
    def get(self, key: str) -> bytes | None:
        try:
            return load(self._path(key))
        except FileNotFoundError:
            return None

    def put(self, key: str, content: bytes) -> None:
        store(self._path(key), content)

    def _path(self, key: str) -> str:
        return f"analysis/cache/{key[:2]}/{key}.npy"


def analyse(run: Run) -> None:
    analysis = Analysis.objects.get(pk=run.job.subject_id)
    images = Image.objects.in_bulk([pk for pk, _ in analysis.inputs])
    named = {image.name: image for image in images.values()}
    inputs = {images[pk].name: value for pk, value in analysis.inputs}
    weights, device = os.environ.get("BEHOLDER_WEIGHTS"), os.environ.get("BEHOLDER_DEVICE") or None
    folder = Path(weights).expanduser() if weights else None
    bench = Bench(lambda name: load_master(named[name]), StoredCache(), run.report, device, folder)
    if analysis.study:
        found = find_concepts(inputs, ConceptOptions(**analysis.options), bench, simulated=analysis.study.simulated)
    else:
        found = find_foreground(inputs, ForegroundOptions(**analysis.options), bench)
    for name, content in found.files.items():
        store(analysis.file_key(name), content)
    with run.checkpoint():
        Analysis.objects.filter(pk=analysis.pk).update(summary=found.summary, files=list(found.files))
