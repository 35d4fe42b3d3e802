import json

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from scipy.ndimage import gaussian_filter

from beholder.analytics.hypothesis.controlling import control_pixels
from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.results import queue_due_scoring
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.imaging.controls import shuffled
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from beholder.neural.analyses_statistics import contrast, foreground_chances, foreground_mask, tally
from beholder.neural.game import Game
from beholder.platform.images import add_original, load_master, store_pixels
from beholder.platform.jobs.running import run_queued
from beholder.platform.models import Image, Problem
from beholder.platform.pools import add_to_pool
from tests.analytics.revised import planted_fields, planted_revision, revise_all
from tests.analytics.test_pairs import verdict_of, vote_by
from tests.cli.running import run_inline
from tests.factories import api_of, browser_of, make_member, make_pool, make_study, other_project, run_jobs
from tests.installation import read_csv
from tests.neural.brief import analyse_few_players


def delta_e(one, other):
    labs = [cv2.cvtColor(load_master(image).astype(np.float32) / 255, cv2.COLOR_RGB2Lab) for image in (one, other)]
    return np.linalg.norm(labs[0] - labs[1], axis=2).mean()


def test_shuffled_fields_have_the_same_values_as_smoothly_in_other_places():
    fields = planted_fields(0)

    for before, after in zip(fields, shuffled(fields, 1), strict=True):
        assert np.array_equal(np.sort(before, None), np.sort(after, None))
        assert abs(np.corrcoef(before.ravel(), after.ravel())[0, 1]) < 0.35
        assert np.abs(np.diff(after)).mean() == pytest.approx(np.abs(np.diff(before)).mean(), rel=0.3)


def test_a_control_that_cannot_match_its_revision_is_refused():
    with pytest.raises(Refused, match="no uniform control: it reaches a mean ΔE of only 0"):
        control_pixels("uniform", np.full((30, 30, 3), 120, np.uint8), planted_revision(0), 1, 5, 0)


def test_one_action_drafts_revisions_and_matched_controls_and_the_verdict_names_the_preset(db):
    pool = make_pool(0)
    for number in range(4):
        stored = store_pixels(landscape(number, (300, 200)))
        add_to_pool(
            pool=pool, images=[add_original(project_id=pool.project_id, stored=stored, name="a", provenance={})]
        )
    revise_all(pool)
    api = api_of(make_member(pool.project, "curator"))

    for name in ("first", "second"):
        api.post(f"/api/v1/pools/{pool.pk}/paired-studies", {"name": name, "votes_per_image": 4})
    assert "still changing" in api.post("/api/v1/studies/second/open").json()["detail"]
    run_jobs()

    assert [str(problem) for problem in Problem.objects.all()] == []
    controls = Image.objects.filter(kind="control")
    assert sorted(image.provenance["control"] for image in controls) == ["shuffled"] * 4 + ["uniform"] * 4
    for image in controls:
        revised = Image.objects.get(pk=image.provenance["revised"])
        assert delta_e(image, image.source) == pytest.approx(delta_e(revised, image.source), rel=0.03)
    assert [row["votes"] for row in api.get("/api/v1/studies/second/sensitivity").json()["conditions"]] == [16] * 3
    api.post("/api/v1/studies/second/open")
    study = Study.objects.get(name="second")
    while vote_by(study, lambda trial: trial.side if trial.image.kind == "revised" else 3 - trial.side).stage == "done":
        pass
    rows = verdict_of(study)
    assert [(row["control"], row["share"], row["lead"]) for row in rows] == [
        ("", 1, None),
        ("shuffled", 0, 1),
        ("uniform", 0, 1),
    ]
    assert rows[0]["condition"] == "revised (natural resnet18 strength 1)"
    assert rows[0]["scope"] == "The preset natural tests Beholder's variant, not the paper's method."


def test_a_planted_tail_shows_in_the_contrast_and_equal_groups_give_zero():
    baseline = np.random.default_rng(0).lognormal(0, 0.5, (40, 64))

    summary, bins = contrast(1.3 * baseline, baseline, seed=0)

    cut = np.quantile([baseline, 1.3 * baseline], 0.85)
    assert summary["salient"] == pytest.approx((1.3 * baseline > cut).mean() - (baseline > cut).mean())
    assert summary["inessential_high"] < 0 < summary["salient_low"]
    assert bins[-1]["low"] > 0
    assert sum(row["share"] for row in bins) == pytest.approx(1)
    assert {row["difference"] for row in contrast(baseline, baseline, seed=0)[1]} == {0}


def test_the_chance_of_foreground_follows_bayes_rule():
    mask = foreground_mask([(0, 0.5, 0.5, 0.5)])
    fields = gaussian_filter(np.random.default_rng(0).normal(0, 2, (5, 224, 224)), (0, 2, 2)).clip(-0.7, 1) - 0.3 * mask

    summary, _ = foreground_chances(np.array([tally(field, mask) for field in fields]), seed=0)

    inside, outside = (fields[:, mask] < 0).mean(), (fields[:, ~mask] < 0).mean()
    assert mask[200, 10]
    assert summary["prior"] == 0.25
    assert summary["foregrounds_sharpened"] == 5
    assert summary["if_sharpened"] == pytest.approx(inside / 4 / (inside / 4 + 3 * outside / 4))


def test_tau_and_kappa_run_as_a_job_and_compute_nothing_twice(db, monkeypatch):
    analyse_few_players(monkeypatch)
    study = make_study(8, per_visit=8, votes_per_image=1)
    curator = browser_of(make_member(study.project, "curator"))
    form = {"network": "resnet18", "contexts": 1}
    assert "at least 8 scored" in curator.post(f"/studies/{study}/network/", form).text
    vote_by(study, lambda trial: 1 + trial.image_id % 5)
    queue_due_scoring()
    run_jobs()

    for _ in range(2):
        curator.post(f"/studies/{study}/network/", form)
    run_queued("neural")

    analysis = Analysis.objects.get()
    assert [(row["measure"], row["images"]) for row in analysis.summary["rows"]] == [("tau", 2)] * 3 + [
        ("kappa", 8)
    ] * 3
    assert {row["finding"] for row in analysis.summary["rows"]} == {"too few images"}
    assert "2 high, 2 low" in curator.get(f"/studies/{study}/network/").text
    files = f"/analyses/{analysis.pk}/figure.png", f"/api/v1/analyses/{analysis.pk}/files/figure.png"
    assert {curator.get(path).content[:4] for path in files} == {b"\x89PNG"}
    assert {browser_of(make_member(other_project(), "owner")).get(path).status_code for path in files} == {404}
    monkeypatch.delattr(Game, "marginals")
    Analysis.objects.all().delete()
    curator.post(f"/studies/{study}/network/", form)
    run_queued("neural")
    assert Analysis.objects.get().summary == analysis.summary


def test_the_foreground_analysis_runs_as_a_job_and_refuses_bad_boxes(db):
    pool = make_pool(2)
    one, other = pool.included_images()
    curator = browser_of(make_member(pool.project, "curator"))

    def send(rows):
        boxes = SimpleUploadedFile("mine.csv", f"image,x,y,w,h\n{one},0,0,12,8\n{rows}".encode())
        form = {"boxes": boxes, "network": "resnet18", "preset": "paper", "steps": 1, "foreground": ""}
        return curator.post(f"/pools/{pool.pk}/hypothesis/", form, follow=True).text

    assert "&lt;b&gt;”, but no image has this name" in send("<b>,0,0,1,1")
    assert "reaches outside" in send(f"{other},20,0,12,8")
    assert "mine.csv, row 3" in send(f"{other},0,0,0,8")
    assert "No worker is running" in send(f"{other},12,8,12,8")
    run_queued("neural")

    (listed,) = curator.get("/api/v1/analyses").json()["results"]
    assert [(row["scale"], row["prior"]) for row in listed["summary"]["rows"]] == [("small r", 0.25), ("large r", 0.25)]


def test_tau_and_kappa_run_on_a_plain_folder(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number in range(8):
        (photos / f"{number}.jpg").write_bytes(encode_stimulus(landscape(number, (96, 64))))
    (votes := tmp_path / "votes.csv").write_text(
        "rater,image,score,simulated\n" + "".join(f"a,{n}.JPG,{1 + n // 2},true\n" for n in range(9))
    )

    done = run_inline("hypothesis", "concepts", photos, votes, "-o", tmp_path / "out", "--network", "resnet18")

    assert "| τ | 78 | 2 high, 2 low |" in done.stdout
    assert "left out: 1, such as 8.JPG" in done.stderr
    assert json.loads((tmp_path / "out" / "analysis.json").read_text("utf-8"))["precision"] == "float32"
    assert "7.jpg,4.000000,high" in (tmp_path / "out" / "images.csv").read_text()
    for name in ("summary.csv", "bins.csv", "images.csv"):
        assert {row["simulated"] for row in read_csv(tmp_path / "out" / name)} == {"true"}
    assert "Simulated votes" in (tmp_path / "out" / "figure.svg").read_text("utf-8")
