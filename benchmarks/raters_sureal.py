"""The baseline of `benchmarks.raters`, run by an interpreter that has sureal: prints the seconds that its fit took."""

import contextlib
import io
import sys
import time
from types import SimpleNamespace

import numpy as np
from sureal.dataset_reader import RawDatasetReader
from sureal.subjective_model import SubjectMLEModelProjectionSolver

rater, image, score = np.load(sys.argv[1]).tolist()
videos = [{"content_id": 0, "asset_id": number, "path": str(number), "os": {}} for number in range(max(image) + 1)]
for who, what, answer in zip(rater, image, score, strict=True):
    videos[what]["os"][str(who)] = answer
reference = {"content_id": 0, "content_name": "all", "path": "reference"}
reader = RawDatasetReader(SimpleNamespace(ref_videos=[reference], dis_videos=videos, ref_score=5))

start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    result = SubjectMLEModelProjectionSolver(reader).run_modeling()
print(time.perf_counter() - start, result["num_iter"])
