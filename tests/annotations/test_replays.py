import numpy as np
import pytest
from django.db import transaction

from beholder.annotations.editing import replay_job
from beholder.annotations.editing.campaigns import set_rejection
from beholder.annotations.editing.replays import plan_replay, queue_replay, resume_here
from beholder.errors import Refused
from beholder.imaging.edits.recipe import recipe_from_data
from beholder.imaging.edits.render import render
from beholder.platform.images import load_master
from beholder.platform.jobs.running import run_here
from tests.annotations.editing import make_campaign, save
from tests.factories import api_of, make_member, make_pool, run_jobs

pytestmark = pytest.mark.django_db

BLANK = [{"op": "channels", "disable": ["red", "green", "blue"]}]


def replayed(**fields):
    replay = queue_replay(replay=plan_replay(**fields))
    run_jobs()
    replay.refresh_from_db()
    return replay


def made(replay):
    return list(replay.results.order_by("position").values_list("image__source", "image__digest", "built_in"))


def test_a_replay_uglifies_unedited_originals_and_records_how():
    campaign = make_campaign(make_pool(9))
    edits = [save(assignment) for assignment in campaign.assignments.all()]
    with pytest.raises(Refused, match="The maximum is 5"):
        plan_replay(pool=campaign.pool, count=6)

    results = replayed(pool=campaign.pool, count=5).results.all()

    assert len({result.image.source for result in results} - {edit.source for edit in edits}) == 5
    for result in results:
        image = result.image
        assert (image.kind, image.scene, result.assignment.goal) == ("auto-uglified", image.source.scene, "uglify")
        assert image.provenance["observer"] == result.assignment.observer.name
        again = render(load_master(image.source), recipe_from_data(image.provenance["recipe"]))
        assert np.array_equal(again, load_master(image))
        assert image in campaign.pool.included_images()


def test_an_interrupted_replay_ends_with_the_images_of_an_uninterrupted_one():
    pool = make_pool(24)
    with transaction.atomic():
        expected = made(replayed(pool=pool, count=20, seed=5, built_in=True))
        transaction.set_rollback(True)

    def interrupt(job):
        if job.done:
            raise KeyboardInterrupt

    replay = plan_replay(pool=pool, count=20, seed=5, built_in=True)
    with pytest.raises(KeyboardInterrupt):
        run_here(kind="replay", subject=replay, on_progress=interrupt)
    assert len(made(replay)) == 8
    resume_here(replay=replay)

    assert made(replay) == expected
    assert pool.included_images().count() == 44


def test_a_blank_result_is_drawn_again_and_a_recipe_rejected_meanwhile_is_not_used():
    campaign = make_campaign(make_pool(12), beautify=0, uglify=3)
    blank, rejected, good = campaign.assignments.all()
    save(blank, BLANK), save(rejected), save(good)
    replay = queue_replay(replay=plan_replay(pool=campaign.pool, count=9, seed=1))
    set_rejection(assignment=rejected, reason="No")
    run_jobs()

    replay.job.refresh_from_db()
    assert [result.assignment for result in replay.results.all()] == [good] * 9
    assert replay.job.result["redrawn"] > 0


def test_a_replay_that_cannot_reach_its_count_says_so_and_makes_no_duplicates():
    campaign = make_campaign(make_pool(3), observers=1, beautify=0, uglify=1)
    save(campaign.assignments.get())

    job = replayed(pool=campaign.pool, count=3, reuse_originals=True).job

    assert (job.state, job.problems.count()) == ("failed", 1)
    assert "Only 2 of 3" in job.error


@pytest.mark.parametrize("moment", ["queued", "rendering"])
def test_an_original_that_is_dealt_meanwhile_is_left_to_its_observer(moment, monkeypatch):
    pool = make_pool(4)
    replay = queue_replay(replay=plan_replay(pool=pool, count=4, built_in=True))

    def deal_after(render, draws):
        rendered = list(map(render, draws))
        make_campaign(pool, observers=1, beautify=1, uglify=1)
        return rendered

    if moment == "queued":
        make_campaign(pool, observers=1, beautify=1, uglify=1)
    else:
        monkeypatch.setattr(replay_job, "map_in_threads", deal_after)
    run_jobs()

    dealt = set(pool.campaigns.get().assignments.values_list("source", flat=True))
    assert {source for source, _, _ in made(replay)} == set(replay.sources) - dealt
    assert ["dealt to an observer" in problem.cause for problem in replay.job.problems.all()] == [True, True]


def test_simulated_recipes_follow_their_edits_into_a_planned_pool():
    campaign = make_campaign(make_pool(1), observers=1, beautify=0, uglify=1, simulated=True)
    save(campaign.assignments.get())
    planned = make_pool(1)
    planned.entries.create(image=campaign.assignments.get().result)

    assert plan_replay(pool=planned, count=1, campaign=campaign).recipes == [campaign.assignments.get().pk]


def test_simulated_recipes_stay_in_their_own_pool_and_the_api_says_what_they_are():
    campaign = make_campaign(make_pool(3), observers=1, beautify=0, uglify=1, simulated=True)
    save(campaign.assignments.get())
    with pytest.raises(Refused, match="only in its own pool"):
        plan_replay(pool=make_pool(1), count=1, campaign=campaign)
    api = api_of(make_member(campaign.project, "curator"))

    for recipes, simulated in (({"campaign": campaign.pk}, True), ({"built_in": True}, False)):
        replay = api.post("/api/v1/replays", {"pool": campaign.pool_id, "count": 1} | recipes).json()
        run_jobs()
        (result,) = api.get(f"/api/v1/replays/{replay['id']}/images").json()["results"]
        assert (replay["simulated"], result["simulated"]) == (simulated, simulated)
    assert {row["simulated"] for row in api.get(f"/api/v1/campaigns/{campaign.pk}/usage").json()} == {True}
