import pytest

from beholder.analytics.path import project_path
from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.models import Trial
from beholder.annotations.studies import images_to_rate
from beholder.neural import sampling
from beholder.neural.settings import Settings
from beholder.platform.jobs.queueing import cancel_job
from beholder.platform.jobs.running import run_queued
from beholder.platform.models import Image, Kind
from beholder.platform.pools import add_to_pool
from beholder.revision.requests import queue_revisions
from tests.factories import Person, browser_of, make_member, make_pool, make_study, other_project, run_jobs

pytestmark = pytest.mark.django_db


def standing(project):
    path = project_path(project)
    return path.current.title, path.current.action, path.alternative and path.alternative.title


def test_the_path_follows_real_work_and_lets_optional_steps_be_left_out():
    project = other_project()
    assert standing(project) == ("Import", "", None)

    pool = make_pool(2, project=project)
    make_study(pool=pool, simulated=True)
    assert standing(project) == ("Curate", "Curate the pool", "Campaign")

    pilot = make_study(pool=pool, votes_per_image=1)
    assert standing(project) == ("Pilot", "Follow the study", None)
    Person(pilot).finish()
    assert standing(project) == ("Balance", "Plan the balance", "Rate")

    make_study(pool=pool, votes_per_image=100, opened=False)
    assert standing(project) == ("Rate", "Go to the draft", None)
    assert [step.title for step in project_path(project).steps if step.state == "done"] == ["Import", "Pilot"]
    assert "Go to the draft" not in browser_of(make_member(project, "viewer")).get(project.get_absolute_url()).text


def test_a_draft_is_not_called_ready_while_a_replay_adds_to_its_pool():
    draft = make_study(opened=False)
    queue_replay(replay=plan_replay(pool=draft.pool, count=1, built_in=True))
    curator = browser_of(make_member(draft.project, "curator"))

    assert "once its pool is complete" in curator.get(draft.get_absolute_url()).text
    run_jobs()
    assert "Ready to open, with 5 images" in curator.get(draft.get_absolute_url()).text


def test_a_plan_that_adds_revisions_holds_its_study_back_until_the_network_has_made_them(settings, monkeypatch):
    settings.JOB_LEASE_SECONDS = 3600
    for name in ("held_out_coalitions", "trial_coalitions"):
        monkeypatch.setattr(f"beholder.neural.reviser.{name}", lambda settings: sampling.trial_coalitions(settings)[:1])
    # Thirty revised images, all loved, are the only beautiful ones. Two originals have no revision yet.
    pool = make_pool(30, kinds=["revised"], project=other_project())
    unrevised = list(make_pool(2, project=pool.project).included_images())
    add_to_pool(pool=pool, images=unrevised)
    cancel_job(job=queue_revisions(pool=pool, settings=Settings(steps=1, r_max=8, seed=7), count=1))
    pilot = make_study(pool=pool, votes_per_image=3, per_visit=32)
    while Person(pilot).finish(1).stage == "done":
        pass
    Trial.objects.filter(study=pilot, image__kind=Kind.REVISED).update(score=5)
    curator, page = browser_of(make_member(pool.project, "curator")), f"/studies/{pilot}/balance/"
    curator.post(page, {"propose": "", "target": "1 9", "size": 40, "votes_per_image": 10, "seed": 0})
    run_jobs()

    curator.post(page, {"apply": "", "name": "final"})
    run_jobs()
    plan = pilot.balance_plans.get()
    assert plan.proposal["add"]["revised"] == 2
    assert "wait for “Revise images" in curator.post("/studies/final/state/", {"action": "open"}, follow=True).text
    run_queued("neural")
    curator.post("/studies/final/state/", {"action": "open"})

    made = Image.objects.filter(rendering__isnull=False)
    assert [image.provenance["seed"] for image in made] == [7, 7]
    assert {image.source for image in made} == set(unrevised)
    assert plan.final.quotas.filter(image__in=made).count() == 2
    assert plan.final.quotas.count() == plan.proposal["images"] == 40


def test_a_border_crop_is_not_paired_with_the_photo_that_it_was_cut_from():
    draft = make_study(2, kinds=["uglified", "original"], design="pairs", opened=False)

    assert [image.kind for image in images_to_rate(draft)] == ["uglified"] * 2
