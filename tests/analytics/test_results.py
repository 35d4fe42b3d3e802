import io
import json
import zipfile

import pytest
from django.utils import timezone

from beholder.analytics.charts import histogram_chart
from beholder.analytics.models import Score, Scoring
from beholder.analytics.results import is_current, queue_due_scoring
from beholder.annotations.exclusions import exclude_visit
from beholder.annotations.simulation import simulate_raters
from beholder.annotations.studies import close_study
from beholder.errors import Refused
from beholder.platform.jobs.running import run_here
from beholder.platform.models import Image, Job
from beholder.platform.storage import load
from tests.factories import Person, api_of, browser_of, make_member, make_study, run_jobs
from tests.installation import read_csv
from tests.support import run_beholder

pytestmark = pytest.mark.django_db


def sweep(study):
    Scoring.objects.update(not_before=timezone.now())
    queue_due_scoring()
    run_jobs()
    return list(study.scores.order_by("image").values_list("counts", flat=True))


def export(study, folder):
    run_here(kind="export", subject=study, arguments={"folder": str(folder)})
    return {path.name: read_csv(path) for path in folder.glob("*.csv")}


def test_stored_scores_follow_votes_corrections_and_exclusions():
    study = make_study(1, per_visit=1)
    person = Person(study).next()
    assert sweep(study) == [[0, 0, 0, 0, 0]]

    person.answer(2)
    assert sweep(study) == [[0, 1, 0, 0, 0]]
    person.answer(5).finish()
    assert not is_current(study)
    assert sweep(study) == [[0, 0, 0, 0, 1]]
    assert is_current(study)
    exclude_visit(visit=person.visit, reason="a test run")

    assert sweep(study) == [[0, 0, 0, 0, 0]]
    assert (study.scores.get().mu, Job.objects.count()) == (None, 1)


def test_an_export_sorts_every_vote_and_reports_shortfalls(tmp_path):
    study = make_study(3, training=1, votes_per_image=3)
    Person(study).finish(4)
    exclude_visit(visit=Person(study).finish(1).visit, reason="careless")
    last = Person(study).next()
    close_study(study=study)
    last.finish(2)

    tables = export(study, tmp_path)

    assert [vote["score"] for vote in tables["votes.csv"]] == ["4", "4"]
    reasons = sorted(vote["reason"] for vote in tables["votes_other.csv"])
    assert reasons == ["closed"] * 2 + ["excluded"] * 2 + ["training"] * 3
    assert [(row["n"], row["mean"], row["kind"]) for row in tables["scores.csv"]] == [("1", "4.000000", "original")] * 2
    assert json.loads((tmp_path / "study.json").read_text())["shortfalls"] == {
        row["image"]: 2 for row in tables["scores.csv"]
    }
    assert {path.name: path.read_bytes() for path in (tmp_path / "images").iterdir()} == {
        image.name: load(image.key("stimulus")) for image in Image.objects.all()
    }


def test_pages_exports_and_the_score_command_agree(tmp_path):
    study = make_study(4, kinds=["uglified"], simulated=True, votes_per_image=12, per_visit=4)
    simulate_raters(study=study, seed=1)
    sweep(study)

    tables = export(study, tmp_path)
    run_beholder("score", tmp_path / "votes.csv", "-o", tmp_path / "again.txt")

    again = {row["image"]: row for row in read_csv(tmp_path / "again.txt")}
    for row in tables["scores.csv"]:
        stored = study.scores.get(image__name=row["image"])
        for column in ("n", "mean", "mu", "sd", "mu_low", "mu_high"):
            assert row[column] == again[row["image"]][column]
            assert float(row[column]) == pytest.approx(getattr(stored, column), abs=1e-6)
        assert [float(row["quality"]), float(again[row["image"]]["quality"])] == pytest.approx(
            [stored.quality] * 2, abs=1e-5
        )
    assert {row["simulated"] for table in tables.values() for row in table} == {"true"}
    assert (
        "votes are simulated" in browser_of(make_member(study.project, "viewer")).get(f"/studies/{study}/results/").text
    )


def test_an_image_without_votes_has_empty_scores(tmp_path):
    tables = export(make_study(), tmp_path)

    assert {(row["n"], row["mu"], row["mean"]) for row in tables["scores.csv"]} == {("0", "", "")}


def test_an_export_replaces_only_its_own_earlier_one(tmp_path):
    study = make_study()
    export(study, tmp_path)
    Person(study).finish()

    assert len(export(study, tmp_path)["votes.csv"]) == 2
    with pytest.raises(Refused, match="not from an export of this study"):
        export(make_study(), tmp_path)
    assert len(read_csv(tmp_path / "votes.csv")) == 2


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path):
    study = make_study(2)
    Image.objects.filter(pk=study.quotas.first().image_id).update(name="=1+1.jpg")

    assert "'=1+1.jpg" in [row["image"] for row in export(study, tmp_path)["scores.csv"]]


def test_the_api_gives_scores_the_distribution_and_a_zip():
    study = make_study(3, per_visit=3)
    Person(study).finish(5)
    sweep(study)
    api = api_of(make_member(study.project, "viewer"))

    first = api.get(f"/api/v1/studies/{study}/scores?limit=2").json()
    spread = api.get(f"/api/v1/studies/{study}/distribution?bins_per_point=1").json()
    job = api.post(f"/api/v1/studies/{study}/exports", {"images": False}).json()
    run_jobs()
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"/api/v1/jobs/{job['id']}/download").getvalue()))

    assert [score["mean"] for score in first["results"] + api.get(first["next"]).json()["results"]] == [5, 5, 5]
    assert (spread["measure"], spread["images"], spread["current"]) == ("mean", {"original": [0, 0, 0, 0, 3]}, True)
    assert archive.namelist() == [
        "images.csv",
        "raters.csv",
        "scores.csv",
        "study.json",
        "votes.csv",
        "votes_other.csv",
    ]


def test_the_fitted_curve_encloses_the_same_area_as_the_votes():
    chart = histogram_chart(Score(counts=[8, 12, 17, 24, 39], n=100, mu=4.88, sd=1.63))

    heights = [100 - float(point.split(",")[1]) for point in chart.curve.split()]
    under_curve = (sum(heights) - (heights[0] + heights[-1]) / 2) / 50
    assert under_curve == pytest.approx(sum(bar.height for bar in chart.bars) / 5, rel=0.005)
