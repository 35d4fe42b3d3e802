import json

import pytest
from rest_framework.test import APIClient

from beholder.annotations.models import Trial, Visit
from beholder.annotations.studies import pause_study
from beholder.platform.storage import load
from tests.factories import Person, make_study

pytestmark = pytest.mark.django_db


def consent(study, **body):
    return APIClient().post(f"/api/v1/studies/{study.name}/visits", {"consent": True} | body)


def rater(study):
    response = consent(study)
    assert response.status_code == 201
    return APIClient(headers={"Authorization": f"Bearer {response.json()['token']}"})


def next_step(client, **options):
    return client.post("/api/v1/visit/next", options).json()


def test_a_visit_goes_from_consent_to_its_code():
    client, stages = rater(make_study(training=1, exit_completed="https://example.org/back")), []
    vote = {"score": 4, "response_ms": 1800.4, "shown_width": 600, "shown_height": 400, "pixel_ratio": 1.5}

    while (step := next_step(client))["trials"]:
        stages.append((step["stage"], step["total"]))
        assert "code" not in step
        for trial in step["trials"]:
            assert client.put(f"/api/v1/visit/trials/{trial['id']}", vote).status_code == 204

    assert stages == [("training", 1), ("rating", 2)]
    assert (step["stage"], step["code"], step["exit_url"]) == (
        "done",
        Visit.objects.get().code,
        "https://example.org/back",
    )
    assert list(Trial.objects.values(*vote)) == [vote | {"response_ms": 1800}] * 3


def test_nothing_sent_to_a_rater_tells_an_image_or_another_vote():
    study = make_study(1, kinds=["uglified"], per_visit=1)
    Person(study).finish(5)
    Person(study).finish(5)

    steps = [next_step(rater(study), history=True) for _ in range(2)]

    for step in steps:
        (trial,) = step["trials"]
        image, response = Trial.objects.get(pk=trial["id"]).image, APIClient().get(trial["image_url"])
        assert (set(trial), step["history"]) == ({"id", "image_url"}, [])
        assert response.content == load(image.key("stimulus"))
        sent = json.dumps([step, dict(response.headers)])
        assert not any(secret in sent for secret in (image.name, image.kind, image.digest[:12]))


def test_an_image_link_opens_only_its_own_visits_trials():
    study = make_study()
    mine, theirs = (next_step(rater(study))["trials"][0] for _ in range(2))

    assert APIClient().get(f"{mine['image_url'].rpartition('/')[0]}/{theirs['id']}").status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        *('{"score": 0}', '{"score": 6}', '{"score": 2.5}', '{"score": true}', '{"score": "3"}', "{}", "[]", "{"),
        *('{"score": 3, "response_ms": -1}', '{"score": 3, "response_ms": NaN}', '{"score": 3, "seq": 1e30}'),
        '{"score": 3, "response_ms": 99999999999}',
        pytest.param("[" * 60_000, id="deep"),
    ],
)
def test_a_bad_vote_is_refused_and_stores_nothing(body):
    client = rater(make_study())
    trial = next_step(client)["trials"][0]["id"]

    response = client.put(f"/api/v1/visit/trials/{trial}", body, content_type="application/json")

    assert (response.status_code, list(response.json())) == (400, ["detail"])
    assert Trial.objects.get(pk=trial).score is None


def test_a_missing_or_altered_token_is_refused():
    token = consent(make_study()).json()["token"]

    for header in ("", "Bearer ", "Bearer é", f"Bearer 9{token}"):
        assert APIClient(headers={"Authorization": header}).post("/api/v1/visit/next", {}).status_code == 401


def test_a_token_from_before_a_restore_does_not_open_the_visit_that_took_its_id():
    client = rater(make_study())
    trial = next_step(client)["trials"][0]["id"]
    Visit.objects.update(key="0" * 24)

    assert client.put(f"/api/v1/visit/trials/{trial}", {"score": 1}).status_code == 401


def test_only_an_open_real_study_admits_a_consenting_rater():
    pause_study(study=(paused := make_study()))

    assert consent(make_study(), consent=False).status_code == 400
    assert consent(make_study(opened=False)).status_code == 404
    assert consent(make_study(simulated=True)).status_code == 404
    assert consent(paused).status_code == 409
    assert not Visit.objects.exists()
