import json
from collections import Counter

import pytest
from django.test import Client

from beholder.analytics.balancing.models import BalancePlan
from beholder.analytics.balancing.plans import create_plan
from beholder.analytics.exports import subset_arguments
from beholder.analytics.releases.requests import create_release
from beholder.annotations.studies import open_study
from beholder.errors import Refused
from beholder.platform.jobs.running import run_here, run_queued
from beholder.reporting.assembly import SELECTED_BY_SCORE, Tables, assemble
from tests.analytics.rated import rated_study
from tests.factories import Person, api_of, browser_of, counted, make_member, make_study, other_project, run_jobs
from tests.installation import read_csv

pytestmark = pytest.mark.django_db

SKEWED = [1, 1, 2, 2, 3, 3, 3, 4, 4, 4, *[5] * 10]


def test_a_plan_is_applied_to_a_new_pool_and_leaves_the_pilots_alone():
    pilot, _ = rated_study([3, 3, 4, 4, *[5] * 10])
    pilot.per_visit = 2
    pilot.save()
    api = api_of(make_member(pilot.project, "curator"))
    plan = api.post(f"/api/v1/studies/{pilot}/balance-plans", {"votes_per_image": 50}).json()
    run_queued("quick")
    row = BalancePlan.objects.get(pk=plan["id"])
    pilot.pool.entries.filter(image=row.dropped[0]).update(excluded_because="people")

    applied = api.post(f"/api/v1/balance-plans/{row.pk}/apply", {"name": "final"}).json()
    run_jobs()

    row.refresh_from_db()
    proposal = applied["proposal"]
    assert proposal["distance"]["expected"] < proposal["distance"]["unchanged"] - 0.2
    assert (proposal["measure"], proposal["votes"], proposal["votes_if_carried"]) == (
        "mean",
        700,
        700 - 3 * len(row.kept),
    )
    made = Counter(row.pool.included_images().values_list("kind", flat=True))
    assert made == {"original": proposal["keep"], "auto-uglified": proposal["add"]["auto-uglified"]}
    assert not row.pool.entries.filter(image=row.dropped[0]).exists()
    assert (pilot.pool.entries.count(), pilot.pool.included_images().count()) == (14, 13)
    assert (row.final.state, row.final.votes_per_image, row.final.carry_from) == ("draft", 50, None)
    assert api.post(f"/api/v1/balance-plans/{row.pk}/apply", {"name": "again"}).status_code == 400


def test_the_page_plans_and_carries_votes_over_when_asked():
    pilot, _ = rated_study([1, 2, 3, 4, 5])
    pilot.per_visit = 2
    pilot.save()
    browser, page = browser_of(make_member(pilot.project, "curator")), f"/studies/{pilot}/balance/"
    browser.post(page, {"propose": "", "target": "20% 20% 20% 20% 20%", "votes_per_image": 10, "seed": 0})
    run_jobs()

    assert "Fresh votes with the plan" in browser.get(page).text
    assert "<b>" not in browser.post(page, {"apply": "", "name": "<b>"}).text
    assert "Applied" in browser.post(page, {"apply": "", "name": "final", "carry_votes": "on"}, follow=True).text
    run_jobs()
    plan = pilot.balance_plans.get()
    open_study(study=plan.final)
    assert sum(counted(plan.final)) == 3 * len(plan.kept)

    paths = [page, f"/api/v1/studies/{pilot}/balance-plans", f"/api/v1/balance-plans/{plan.pk}/apply"]
    viewer, outsider = (
        browser_of(make_member(pilot.project, "viewer")),
        browser_of(make_member(other_project(), "owner")),
    )
    assert [viewer.get(page).status_code, outsider.get(page).status_code] == [200, 404]
    for client, statuses in ((viewer, [403] * 3), (outsider, [404] * 3), (Client(), [302, 401, 401])):
        assert [client.post(path).status_code for path in paths] == statuses


def test_a_paired_study_exports_choices_and_is_neither_balanced_nor_released(tmp_path):
    study = make_study(kinds=["revised"], design="pairs")
    Person(study).finish(1)

    run_here(kind="export-tables", subject=study, arguments={"folder": str(tmp_path)})

    assert (len(read_csv(tmp_path / "choices.csv")), (tmp_path / "scores.csv").exists()) == (2, False)
    for ask in (create_plan, create_release, subset_arguments):
        with pytest.raises(Refused, match="pairs design"):
            ask(study=study)


def test_a_balanced_export_replaces_a_whole_one_and_says_that_it_is_selected(tmp_path):
    study, _ = rated_study(SKEWED)
    run_here(kind="export", subject=study, arguments={"folder": str(tmp_path)})
    whole = {row["image"]: row for row in read_csv(tmp_path / "scores.csv")}
    run_here(kind="score", subject=study)

    run_here(kind="export", subject=study, arguments={"folder": str(tmp_path), **subset_arguments(study, seed=4)})

    scores, record = read_csv(tmp_path / "scores.csv"), json.loads((tmp_path / "study.json").read_text())["balanced"]
    names = {row["image"] for row in scores}
    assert Counter(round(float(row["mean"])) for row in scores) == dict.fromkeys(range(1, 6), 2)
    assert scores == [whole[row["image"]] | {"balanced_subset": "true"} for row in scores]
    assert Counter(row["image"] for row in read_csv(tmp_path / "votes.csv")) == dict.fromkeys(names, 3)
    assert {file.name for file in (tmp_path / "images").iterdir()} == names
    assert (record["seed"], record["limiting_bin"], record["available"]) == (4, "0.5 to 1.5", [2, 2, 3, 3, 10])
    for table in ("scores.csv", "votes.csv"):
        assert SELECTED_BY_SCORE in assemble("subset", Tables(tmp_path / table), sorted(names))[0].notes
