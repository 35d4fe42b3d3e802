import json
import threading
from collections import Counter

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test import Client
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from beholder.annotations.editing import campaigns, renderer, rendering
from beholder.annotations.editing.log import Deed, skip_assignment
from beholder.annotations.editing.replays import accepted_edits, plan_replay, queue_replay
from beholder.annotations.editing.usage import module_usage
from beholder.cli.demonstration.campaign import add_campaign
from beholder.errors import Refused
from beholder.platform.models import Image
from beholder.platform.storage import load
from tests.analytics.test_results import export
from tests.annotations.editing import INVERT, deed, make_campaign, save
from tests.factories import (
    api_of,
    browser_of,
    make_member,
    make_pool,
    make_study,
    other_project,
    run_jobs,
    run_together,
)
from tests.installation import read_csv

pytestmark = pytest.mark.django_db

MARKUP = "<script>alert(1)</script>"


def editor_of(observer):
    return APIClient(headers={"Authorization": f"Bearer {observer.key}"})


def send(assignment, what, body, observer=None):
    return editor_of(observer or assignment.observer).post(f"/api/v1/editor/assignments/{assignment.pk}/{what}", body)


def test_images_and_goals_are_dealt_evenly_and_no_original_twice():
    pool = make_pool(12)
    dealt = list(make_campaign(pool, observers=3, beautify=5, uglify=6).assignments.all())

    assert len({each.source_id for each in dealt}) == 11
    assert sorted(Counter(each.observer_id for each in dealt).values()) == [3, 4, 4]
    assert sorted(Counter((each.observer_id, each.goal) for each in dealt).values()) == [1, 2, 2, 2, 2, 2]
    with pytest.raises(Refused, match="At most 1 images"):
        make_campaign(pool)
    assert pool.campaigns.count() == 1


def test_reused_originals_never_go_to_one_observer_twice_and_the_seed_fixes_the_deal():
    pool = make_pool(3)
    first, second = (
        list(
            make_campaign(pool, observers=4, beautify=5, uglify=6, reuse_originals=True, seed=1)
            .assignments.order_by("pk")
            .values_list("observer__number", "source", "goal", "seed")
        )
        for _ in range(2)
    )

    assert first == second
    assert len({row[:2] for row in first}) == 11


def test_a_saved_edit_is_the_preview_and_joins_its_scene_and_pool():
    edit = make_campaign().assignments.filter(goal="uglify").first()
    steps = [{"op": "palette", "image": edit.campaign.palette_images.first().pk}, {"op": "noise", "amount": 0.5}]

    preview = send(edit, "preview", {"steps": steps}).content
    assert len(send(edit, "preview", {"steps": steps, "quick": True}).content) < len(preview)
    assert [send(edit, "save", deed(steps)).status_code for _ in range(2)] == [204, 204]
    assert send(edit, "save", deed()).status_code == send(edit, "skip", deed()).status_code == 409

    result = edit.source.derived.get()
    assert load(result.key("stimulus")) == preview
    assert (result.kind, result.scene) == ("uglified", edit.source.scene)
    assert result in edit.campaign.pool.included_images()


def test_the_renderer_keeps_nothing_of_a_saved_edit():
    edit, before = make_campaign().assignments.first(), rendering._renderer.held_bytes

    send(edit, "preview", {"steps": INVERT})
    assert rendering._renderer.held_bytes > before
    save(edit)

    assert rendering._renderer.held_bytes == before


def test_two_saves_at_once_make_one_image(transactional_db):
    edit = make_campaign().assignments.first()

    run_together(lambda _: renderer.perform("save", {"assignment_id": edit.pk, "deed": Deed(**deed())}), [1, 2])

    assert edit.source.derived.count() == edit.actions.count() == 1


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([], "looks like the original"),
        (INVERT * 2, "looks like the original"),
        (INVERT * 17, "Too many steps"),
        ([{"op": "melt"}], "unknown op 'melt'"),
        ([{"op": "crop", "width": 0.5}], "equal shares"),
        ([{"op": "palette", "image": [1]}], "not offered"),
        ([{"op": "palette", "colours": ["#ff0000"]}], "an offered image"),
    ],
)
def test_a_bad_or_unchanged_edit_is_refused_and_the_assignment_stays_open(steps, cause):
    edit = make_campaign().assignments.first()

    assert cause in send(edit, "save", deed(steps)).json()["detail"]
    edit.refresh_from_db()
    assert (edit.status, edit.result) == ("open", None)


def test_a_resent_action_is_logged_once_with_its_time():
    edit = make_campaign().assignments.order_by("pk").first()
    actions = [deed(verb="set", control="invert.all"), deed([], verb="undo")]

    for batch in (actions[:1], actions):
        assert send(edit, "actions", {"actions": batch}).status_code == 204

    resumed = editor_of(edit.observer).get("/api/v1/editor/current").json()["assignment"]["actions"]
    assert [(action["verb"], action["steps"]) for action in resumed] == [("set", INVERT), ("undo", [])]
    assert edit.actions.first().at.isoformat() == "2023-11-14T22:13:20.123000+00:00"


def test_a_link_grants_its_own_work_and_palettes_until_it_is_revoked():
    campaign = make_campaign(palette_images=[])
    me, other = campaign.observers.all()
    mine, theirs = me.assignments.first(), other.assignments.first()

    def statuses(assignment):
        paths = (f"images/{assignment.source_id}", f"palettes/{assignment.source_id}")
        files = [Client().get(me.editor_path + path).status_code for path in paths]
        palette = {"steps": [{"op": "palette", "image": theirs.source_id}]}
        return [*files, send(assignment, "preview", palette, me).status_code]

    assert (statuses(mine), statuses(theirs)) == ([200, 404, 400], [404, 404, 404])
    campaigns.offer_palettes(campaign=campaign, images=[theirs.source])
    assert (statuses(mine), statuses(theirs)) == ([200, 404, 200], [404, 200, 404])
    assert editor_of(me).get("/api/v1/campaigns").status_code == 401
    campaigns.revoke_link(observer=me)
    assert (statuses(mine), statuses(theirs)) == ([404, 404, 401], [404, 404, 401])
    assert Client().get(me.editor_path).status_code == 404


def test_previews_beyond_the_limit_are_turned_away_and_saves_are_not(monkeypatch):
    edit = make_campaign().assignments.first()
    monkeypatch.setitem(renderer._SLOTS, "preview", threading.BoundedSemaphore(0))

    assert send(edit, "preview", {"steps": []}).status_code == 429
    assert send(edit, "save", deed()).status_code == 204


def test_a_rejected_result_is_excluded_with_the_reason_and_can_be_accepted_again():
    edit = save(make_campaign().assignments.filter(goal="uglify").first())

    campaigns.set_rejection(assignment=edit, reason="Careless")
    assert edit.result.entries.get().excluded_because == "Careless"
    with pytest.raises(Refused, match="No observer has saved"):
        plan_replay(pool=edit.campaign.pool, count=1)

    campaigns.set_rejection(assignment=edit, reason="")
    assert edit.result in edit.campaign.pool.included_images()


def test_an_edit_does_not_bring_an_excluded_original_back_into_the_pool():
    edit = make_campaign().assignments.first()
    edit.source.entries.update(excluded_because="Shows a face")

    assert "original was excluded" in save(edit).result.entries.get().excluded_because


def test_unfinished_work_is_dealt_again_once_and_to_someone_else():
    campaign = make_campaign()
    leaver, stayer = campaign.observers.order_by("pk")
    left, skipped = list(leaver.assignments.all()), stayer.assignments.first()
    skip_assignment(assignment=skipped, deed=Deed(**deed()))
    campaigns.revoke_link(observer=leaver)

    assert campaigns.deal_again(campaign=campaign) == (2, 1)
    assert {(a.source, a.goal) for a in left} <= {(a.source, a.goal) for a in stayer.assignments.all()}
    (newcomer,) = campaigns.add_observers(campaign=campaign, count=1)
    assert campaigns.deal_again(campaign=campaign) == (1, 0)
    assert newcomer.assignments.get().source == skipped.source
    with pytest.raises(Refused, match="no unfinished work"):
        campaigns.deal_again(campaign=campaign)


def test_usage_counts_each_module_once_an_edit_at_its_strongest():
    campaign = make_campaign(beautify=0, uglify=3)
    first, second, third = campaign.assignments.all()
    save(first, [{"op": "noise", "amount": 0.3}, {"op": "sharpness", "amount": -0.9}])
    save(second, [{"op": "noise", "amount": 0.5}, {"op": "contrast", "amount": 0}])
    save(third)

    rows = module_usage(accepted_edits(campaign.project_id))
    used = {(r.module, r.setting): (r.used, round(r.share, 2), round(r.mean_strength, 2)) for r in rows if r.used}

    assert used == {
        ("Artifacts", ""): (2, 0.67, 0.7),
        ("Artifacts", "Blur"): (1, 0.33, 0.9),
        ("Artifacts", "Random noise"): (2, 0.67, 0.4),
        ("Colour inversion", ""): (1, 0.33, 1),
        ("Colour inversion", "Invert all colours"): (1, 0.33, 1),
    }


@pytest.mark.parametrize("photos", [1, 2, 9])
def test_the_demonstration_is_simulated_and_adds_nothing_the_second_time(photos):
    add_campaign(pool := make_pool(photos))
    made = list(Image.objects.exclude(kind="original"))
    add_campaign(pool)

    assert made
    assert all("simulated" in render_to_string("annotations/image_origin.html", {"image": image}) for image in made)
    assert Image.objects.count() == photos + len(made)
    assert not accepted_edits(pool.project_id)


@pytest.fixture
def world():
    campaign = make_campaign(make_pool(8, project=other_project()), name=MARKUP, instructions=MARKUP)
    edit, rejected = campaign.assignments.filter(goal="uglify")
    send(edit, "actions", {"actions": [deed(verb="set", control="invert.all"), deed([], verb="undo")]})
    save(edit)
    campaigns.set_rejection(assignment=save(rejected), reason=MARKUP)
    replay = queue_replay(replay=plan_replay(pool=campaign.pool, count=2, campaign=campaign))
    run_jobs()
    return {"p": campaign.project, "c": campaign, "a": edit, "r": replay, "f": edit.actions.first()}


READS = """
/projects/{p.pk}/uglifier/ /projects/{p.pk}/uglifier/usage/ /campaigns/{c.pk}/ /campaigns/{c.pk}/review/
/campaigns/{c.pk}/usage/ /campaigns/{c.pk}/usage/?csv /assignments/{a.pk}/ /assignments/{a.pk}/frames/{f.pk}
/replays/{r.pk}/ /api/v1/campaigns/{c.pk} /api/v1/campaigns/{c.pk}/usage /api/v1/assignments/{a.pk}
/api/v1/assignments/{a.pk}/actions /api/v1/replays/{r.pk} /api/v1/replays/{r.pk}/images
"""


def test_a_curator_does_everything_from_pages_and_api_and_queries_do_not_grow(world):
    curator, pool = make_member(world["p"], "curator"), world["c"].pool
    browser, api = browser_of(curator), api_of(curator)

    def queries():
        with CaptureQueriesContext(connection) as made:
            for path in [*READS.format(**world).split(), "/api/v1/campaigns", "/api/v1/assignments", "/api/v1/replays"]:
                browser.get(path)
        return len(made)

    before = queries()
    deal = {"pool": pool.pk, "observers": 1, "beautify": 1, "uglify": 1, "reuse_originals": True}
    assert browser.post(f"/projects/{world['p'].pk}/campaigns/new/", deal | {"name": "page"}).status_code == 302
    assert api.post("/api/v1/campaigns", deal | {"name": "api"}).json()["progress"]["open"] == 2
    assert "already has a campaign" in api.post("/api/v1/campaigns", deal | {"name": "api"}).json()["detail"]
    replay = {"pool": pool.pk, "count": 1, "reuse_originals": True}
    assert browser.post(f"/projects/{world['p'].pk}/replays/new/", replay | {"recipes": "built-in"}).status_code == 302
    run_jobs()
    assert api.post("/api/v1/replays", replay).status_code == 201
    campaign = f"/api/v1/campaigns/{world['c'].pk}"
    assert api.post(f"{campaign}/observers", {"count": 1}).status_code == 201
    assert api.post(f"{campaign}/deal-again", {}).json() == {"dealt": 1, "stranded": 0}
    assert api.put(f"{campaign}/observers/3", {"revoked": True}).json()["link"] is None
    beautified = save(world["c"].assignments.filter(goal="beautify").first())
    browser.post(f"/campaigns/{world['c'].pk}/review/", {"assignment": beautified.pk, "reason": "Dull"})
    assert api.get(f"/api/v1/assignments/{beautified.pk}").json()["status"] == "rejected"
    assert queries() == before


def test_recipes_and_logs_go_into_the_export(world, tmp_path):
    export(make_study(pool=world["c"].pool), tmp_path)

    recipes = read_csv(tmp_path / "recipes.csv")
    assert [row["kind"] for row in recipes] == ["uglified", "auto-uglified", "auto-uglified"]
    assert {row["observer"] for row in recipes} == {world["a"].observer.name}
    assert json.loads(recipes[0]["recipe"]) == world["a"].recipe
    log = [(row["number"], row["action"]) for row in read_csv(tmp_path / "actions.csv")]
    assert log == [("1", "set"), ("2", "undo"), ("3", "save")]
