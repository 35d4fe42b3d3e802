import csv
import io

import pytest
from django.test import Client
from rest_framework.test import APIClient

from beholder.analytics.answers import read_answers
from beholder.analytics.databases import study_database
from beholder.analytics.hypothesis.export import write_pair_tables
from beholder.analytics.results import queue_due_scoring
from beholder.annotations.exclusions import exclude_visit
from beholder.annotations.models import Study, Trial
from beholder.annotations.studies import change_draft, close_study
from beholder.annotations.training import _mean_votes
from beholder.errors import Refused
from beholder.platform.models import Image
from beholder.platform.storage import load
from beholder.tables.writing import save_csv
from tests.analytics.test_results import export
from tests.cli.running import run_inline
from tests.factories import (
    Person,
    api_of,
    browser_of,
    counted,
    make_member,
    make_pool,
    make_study,
    run_jobs,
)

pytestmark = pytest.mark.django_db


def paired(scenes=4, kinds=("beautified", "uglified"), **settings):
    return make_study(scenes, kinds=kinds, design="pairs", **{"per_visit": scenes} | settings)


def vote_by(study, answer, **fields):
    person = Person(study)
    while person.next().trials:
        for trial in Trial.objects.filter(pk__in=person.trials):
            person.vote(trial.pk, trial.expected or answer(trial), **fields)
    return person


def with_taste(trial):
    return trial.side if trial.image.kind == "beautified" else 3 - trial.side


def verdict_of(study, **query):
    queue_due_scoring()
    run_jobs()
    viewer = api_of(make_member(study.project, "viewer"))
    return viewer.get(f"/api/v1/studies/{study}/verdict", query).json()["conditions"]


def test_a_rater_gets_each_image_beside_its_source_on_a_random_side_and_is_told_nothing():
    study, api = paired(24, ["revised"], checks=1, repeats=3), APIClient()
    token = api.post(f"/api/v1/studies/{study}/visits", {"consent": True}, format="json").json()["token"]
    api.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")

    while trials := api.post("/api/v1/visit/next", {}, format="json").json()["trials"]:
        for shown in trials:
            trial = Trial.objects.get(pk=shown["id"])
            if not trial.expected:
                assert shown.keys() == {"id", "image_url", "second_image_url"}
                pair = [trial.image, trial.image.source][:: 1 if trial.side == 1 else -1]
                sent = [api.get(shown[url]).content for url in ("image_url", "second_image_url")]
                assert sent == [load(image.key("stimulus")) for image in pair]
            votes = [api.put(f"/api/v1/visit/trials/{trial.pk}", {"score": n}, format="json") for n in (3, 2)]
            assert [vote.status_code for vote in votes] == [400, 204]

    sides = dict(study.trials.filter(standing="placed").values_list("image", "side"))
    assert set(sides.values()) == {1, 2}
    assert counted(study) == [1] * 24
    assert [trial.side + sides[trial.image_id] for trial in study.trials.filter(standing="repeat")] == [3, 3, 3]


def test_a_trial_on_a_scale_has_no_second_picture():
    person = Person(make_study(kinds=["uglified"], per_visit=4)).next()

    urls = [f"/api/v1/visit/images/{person.ticket.key}/{trial}/second" for trial in person.trials]
    assert {Client().get(url).status_code for url in urls} == {404}


def test_the_verdict_follows_the_votes_and_compare_gives_the_same_from_the_export(tmp_path):
    study = paired(6, votes_per_image=5)
    contrary = vote_by(study, lambda trial: 3 - with_taste(trial))
    excluded = vote_by(study, lambda trial: 1)
    exclude_visit(visit=excluded.visit, reason="a test")
    while vote_by(study, with_taste).stage == "done":
        pass

    rows = verdict_of(study)

    against = contrary.visit.trials.filter(image__kind="beautified").count()
    assert [(row["condition"], row["votes"]) for row in rows] == [("beautified", 30), ("uglified", 30)]
    assert [row["share"] for row in rows] == pytest.approx([1 - against / 30, (6 - against) / 30])
    assert sum(row["votes"] for row in verdict_of(study, with_excluded=True)) == 66
    assert not study.scores.exists()
    assert not _mean_votes(study.project_id, simulated=False)
    names = dict(Image.objects.values_list("pk", "name"))
    write_pair_tables(study, read_answers(study), names, lambda name, *table: save_csv(tmp_path / name, *table))
    printed = csv.DictReader(io.StringIO(run_inline("compare", tmp_path / "choices.csv").stdout))
    figures = ("share", "low", "high")
    assert {row["condition"]: [float(row[name]) for name in figures] for row in printed} == {
        row["condition"]: pytest.approx([row[name] for name in figures], abs=1e-6) for row in rows
    }
    assert (tmp_path / "choices_other.csv").read_text().count(",excluded\n") == 6


def test_screening_flags_a_held_side_and_haste_but_not_unusual_taste():
    study = paired(14, ["beautified"], votes_per_image=12, repeats=5, exclude_on=["repeats"])
    for _ in range(8):
        vote_by(study, with_taste, response_ms=2000)
    people = [
        vote_by(study, lambda trial: 1, response_ms=2000),
        vote_by(study, with_taste, response_ms=100),
        vote_by(study, lambda trial: 3 - trial.side, response_ms=2000),
    ]

    verdict_of(study)

    reasons = [set(person.visit.rater.reason_texts) for person in people]
    # Random sides now and then put nearly every chosen picture on one side.
    assert [found - {"one_key"} for found in reasons] == [{"repeats"}, {"fast"}, set()]
    assert "one_key" in reasons[0]
    assert [bool(person.visit.excluded_because) for person in people] == [True, False, False]


def test_a_study_on_a_scale_gets_the_paired_difference_of_each_kind():
    study = make_study(4, kinds=["beautified", "uglified"], per_visit=4, votes_per_image=3)
    while vote_by(study, lambda trial: {"beautified": 5, "uglified": 2}.get(trial.image.kind, 3)).stage == "done":
        pass

    assert [(row["kind"], row["difference"]) for row in verdict_of(study)] == [("beautified", 2), ("uglified", -1)]
    assert "-1.00" in browser_of(make_member(study.project, "viewer")).get(f"/studies/{study}/verdict/").text


def test_what_needs_a_scale_sends_a_paired_study_to_its_verdict():
    study = paired()
    vote_by(study, with_taste)
    close_study(study=study)
    curator = browser_of(make_member(study.project, "curator"))

    assert curator.get(f"/studies/{study}/results/").url == f"/studies/{study}/verdict/"
    assert "smallest effect" in curator.get(f"/studies/{study}/plan/").text
    for part in ("scores", "distribution", "plan"):
        assert "paired" in curator.get(f"/api/v1/studies/{study}/{part}").json()["detail"]
    with pytest.raises(Refused, match="paired design"):
        study_database(study)


def test_a_draft_takes_the_defaults_of_its_design_and_refuses_what_pairs_cannot_do():
    study = make_study(5, kinds=["uglified"], training=1, opened=False, instructions="Mine")

    change_draft(study=study, design="pairs")
    assert (study.points, study.training_images.count(), study.instructions) == (2, 0, "Mine")
    for settings in ({"training": 2}, {"points": 7}, {"per_visit": 6}, {"precision": 0.3}):
        with pytest.raises(Refused):
            change_draft(study=study, **settings)
    assert change_draft(study=study, design="crowd").points == 5


def test_a_rehearsal_fills_a_paired_study():
    study = paired(5, votes_per_image=8, checks=1, opened=False)

    api_of(make_member(study.project, "curator")).post(f"/api/v1/studies/{study}/rehearsals", {})
    run_jobs()

    copy = Study.objects.get(simulated=True)
    beautified, uglified = verdict_of(copy)
    assert counted(copy) == [8] * 10
    assert beautified["share"] > uglified["share"]


def test_an_export_holds_both_pictures_of_every_pair(tmp_path):
    study = make_study(3, kinds=["uglified"], design="pairs")
    Person(study).finish(1)

    tables = export(study, tmp_path)

    assert sorted(row["kind"] for row in tables["images.csv"]) == ["original"] * 3 + ["uglified"] * 3
    assert len(list((tmp_path / "images").iterdir())) == 6


def test_a_photo_cut_out_of_its_frame_is_no_condition():
    pool = make_pool(3, kinds=["original", "uglified"])
    pool.entries.filter(image__source=None).update(excluded_because="framed")
    vote_by(study := make_study(pool=pool, per_visit=3), lambda trial: 3)

    assert [row["condition"] for row in verdict_of(study)] == ["uglified"]
