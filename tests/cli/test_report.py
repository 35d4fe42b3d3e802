import csv
import io
import json
import os
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.metrics.measuring import measure
from beholder.reporting.saving import check_target, save
from tests.installation import read_csv
from tests.support import SHARED, needs_shared, run_beholder

PLUGIN = """
from beholder.imaging.metrics.registry import metric

@metric("redness", version=2, title="Redness", description="Mean red.")
def redness(picture):
    return picture.pixels[..., 0].mean()
"""


@needs_shared
def test_the_report_on_real_ratings_agrees_with_scipy(tmp_path):
    images, votes = SHARED / "ratings" / "avt_ai_images", SHARED / "ratings" / "avt_ai_appeal_2022.csv"

    done = run_beholder("report", images, votes, "-o", tmp_path)

    given = defaultdict(dict)
    for row in read_csv(votes):
        given[row["image"]][row["rater"]] = int(row["score"])
    files = sorted(images.iterdir())
    lightness = [measure(read_image(file), ["mean_l"])["mean_l"] for file in files]
    expected = stats.pearsonr(lightness, [np.mean(list(given[file.name].values())) for file in files])
    row = next(row for row in read_csv(tmp_path / "tables" / "correlations.csv") if row["metric"] == "mean_l")
    assert (int(row["all_n"]), float(row["all_r"]), float(row["all_p"])) == pytest.approx((145, *expected), rel=1e-4)
    assert "Left out midjourney_p25.jpg" in done.stderr
    assert "data:image/jpeg" in (tmp_path / "report.html").read_text()
    assert len(list(tmp_path.glob("figures/metric_*.svg"))) == 16


def test_ones_own_metric_is_reported_beside_a_folded_comparison_without_django(tmp_path):
    (tmp_path / "images").mkdir()
    for number in range(5):
        Image.new("RGB", (20, 20), (50 * number, 9, 9)).save(tmp_path / "images" / f"{number}.png")
    (tmp_path / "images" / "5.png").write_text("not a picture")
    (tmp_path / "own.py").write_text(PLUGIN)
    (tmp_path / "votes.csv").write_text("rater,image,score\n" + "".join(f"r,{n}.png,{n % 5 + 1}\n" for n in range(6)))
    (tmp_path / "ava.csv").write_text("rater,image,score\n" + "".join(f"r,{n},{10 - 2 * n}\n" for n in range(5)))
    (tmp_path / "ava-metrics.csv").write_text("image,redness\n" + "".join(f"{n}.jpg,{n}\n" for n in range(5)))
    comparison = [
        "--compare",
        "ava.csv",
        "--compare-metrics",
        "ava-metrics.csv",
        "--compare-scale",
        10,
        "--compare-fold",
    ]
    env = os.environ | {"BEHOLDER_METRICS": "own.py", "PYTHONPROFILEIMPORTTIME": "1"}

    done = run_beholder("report", "votes.csv", "images", *comparison, cwd=tmp_path, env=env)

    row = list(csv.DictReader(io.StringIO(done.stdout)))[-1]
    assert [row[key] for key in ("metric", "all_n", "all_r", "comparison_r")] == ["redness", "5", "1", "-1"]
    assert "Left out 5.png, not measured" in done.stderr
    assert "django" not in done.stderr


def test_a_report_replaces_an_earlier_one_and_nothing_else(tmp_path):
    def files(*names):
        return dict.fromkeys([*names, "report.html"], b"") | {"report.json": json.dumps({"files": names}).encode()}

    save(files("tables/old.csv"), tmp_path / "out")
    (tmp_path / "out" / "tables" / "mine.csv").touch()
    check_target(tmp_path / "out", [])
    save(files("tables/new.csv"), tmp_path / "out")

    assert sorted(path.name for path in tmp_path.glob("out/tables/*")) == ["mine.csv", "new.csv"]
    with pytest.raises(Refused, match="is an input"):
        check_target(tmp_path / "out", [tmp_path / "out" / "tables" / "new.csv"])
    (tmp_path / "figures").mkdir()
    with pytest.raises(Refused, match="not from a report"):
        check_target(tmp_path, [])
