import pytest

from tests.factories import api_of, make_member, make_pool

pytestmark = pytest.mark.django_db


@pytest.fixture
def api():
    pool = make_pool(2)
    client = api_of(make_member(pool.project, "curator"))
    client.pool = pool.pk
    return client


def test_a_body_that_is_not_understood_is_refused_with_the_field_at_fault(api):
    study = {"name": "s", "pool": api.pool, "per_visit": 1, "training": 0}
    faults = {
        "votes_per_imag": (5, "Not one of name, pool"),
        "state": ("open", "Not one of"),
        "per_visit": ("1", "Must be a whole number."),
        "needs_mouse": (1, "Must be true or false."),
        "training_images": ([True], "Each item: Must be a whole number."),
        "wording": ({"paused": "a\0"}, "NUL"),
        "fast_ms": (10**30, "out of range"),
    }

    for name, (value, cause) in faults.items():
        refusal = api.post("/api/v1/studies", study | {name: value}).json()
        assert (list(refusal["fields"]), cause in refusal["detail"]) == ([name], True)
    for body in (b"[" * 5000, b'{"name": "\\ud800"}', b'{"precision": NaN}', b"[]"):
        assert api.post("/api/v1/studies", body, content_type="application/json").status_code == 400
    assert api.post("/api/v1/studies", study | {"reward": 1.5}).json()["reward"] == "1.50"


def test_a_long_list_or_a_flood_of_names_gets_a_short_refusal(api):
    def refusal(path, body):
        return api.post(f"/api/v1/{path}", body).json()

    assert refusal(f"pools/{api.pool}/crops", {"images": [1] * 100_001})["detail"] == "images: At most 100,000 items."
    assert refusal("studies", {"training_images": [1] * 10_001})["detail"] == "training_images: At most 10,000 items."
    assert refusal(f"pools/{api.pool}/crops", {"images": [0] * 9})["detail"].startswith("images: Each item: Ensure")
    assert len(refusal("projects", dict.fromkeys(range(1000), 1))["fields"]) == 20


def test_a_list_refuses_a_filter_limit_or_cursor_that_it_cannot_apply(api):
    for query in ("knd=revised", "limit=0", "limit=1001", "limit=all", "cursor=cD1h"):
        assert list(api.get(f"/api/v1/images?{query}").json()["fields"]) == [query.partition("=")[0]]
    first = api.get(f"/api/v1/images?pool={api.pool}&limit=1").json()
    second = api.get(first["next"]).json()

    assert (len(second["results"]), second["next"]) == (1, None)
    assert api.get(f"/api/v1/images/{first['results'][0]['id']}/stimulus", HTTP_ACCEPT="image/jpeg").status_code == 200
