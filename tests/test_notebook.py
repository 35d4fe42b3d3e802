import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.reporting.arrays import database_of
from tests.installation import read_csv


def test_the_notebook_goes_from_photos_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["notebook.py"])

    made = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "notebook.py"))

    results = tmp_path / "notebook-results"
    assert np.flatnonzero(made["screening"].flagged).tolist() == [0, 1, 2]
    assert np.corrcoef([float(row["mu"]) for row in read_csv(results / "scores.csv")], made["beauty"])[0, 1] > 0.95
    assert not np.array_equal(read_image(results / "revised.png"), made["originals"]["00.jpg"])
    assert max(made["subset"].kept) - min(made["subset"].kept) <= 2
    assert made["plan"].keep.sum() + sum(made["plan"].add.values()) == 36
    assert (made["analysis"].about["scenes"], made["analysis"].tables["changes"][0]["pairs"]) == (12, 12)
    assert all(text in (results / "report.html").read_text() for text in ("Simulated votes", "data:image/jpeg"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"images": ["a", "a"]}, "a name of its own"),
        ({"kinds": ["original", "ugly"]}, "'ugly' is no kind"),
        ({"sources": {"b": "c"}}, "name 'c'"),
        ({"metrics": [{}, {}]}, "at least one metric"),
    ],
)
def test_values_that_do_not_make_a_database_are_refused(change, cause):
    values = {"images": ["a", "b"], "counts": [[1, 2], [2, 1]], "metrics": [{"gcf": 1}, {"gcf": None}]}

    with pytest.raises(Refused, match=cause):
        database_of("mine", **values | change)
