import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from beholder.analytics.curation.grid import Grid
from beholder.analytics.curation.models import Screening
from beholder.analytics.curation.selection import select
from beholder.analytics.models import Measurement, Score
from beholder.platform.changes import set_credit, set_exclusions
from tests.factories import api_of, browser_of, make_member, make_pool, make_study

pytestmark = pytest.mark.django_db

MARKUP = '"><img src=x onerror=alert(1)>'
READS = """
/pools/{pool}/ /pools/{pool}/?flag=size /pools/{pool}/duplicates/ /pools/{pool}/credits/ /pools/{pool}/log/
/pools/{pool}/log/{change}/ /images/{image}/ /api/v1/pools/{pool}/grid /api/v1/pools/{pool}/changes
/api/v1/pools/{pool}/changes/{change}/values /api/v1/pools/{pool}/duplicates /api/v1/pools/{pool}/size-range
"""


def ids(pool):
    return list(pool.entries.order_by("image").values_list("image", flat=True))


def described_pool():
    """Six images. The last has no score, metric or label."""
    pool = make_pool(3, kinds=["uglified"])
    study, images = make_study(pool=pool), ids(pool)
    for image, value in zip(images, [3, 1, 5, 2, 4], strict=False):
        Measurement.objects.create(image_id=image, metric="focus", version="1", value=-value)
        Score.objects.create(study=study, image_id=image, counts=[], n=1, mean=value)
        label = {"margin": value - 3.5, "category": "people" if value == 5 else "animals"}
        Screening.objects.create(image_id=image, model="m", prompt_version=1, crops=False, **label)
    set_exclusions(pool=pool, entries=pool.entries.filter(image=images[1]), reason="people")
    for image, licence in ((images[0], "cc0"), (images[2], "CC BY-ND 4.0")):
        set_credit(pool=pool, entries=pool.entries.filter(image=image), credit={"licence": licence})
    return pool, images


def test_each_filter_and_order_gives_the_right_images_in_every_slice():
    pool, images = described_pool()
    expected = {
        "kind=uglified": [1, 3, 5],
        "state=included&kind=uglified": [3, 5],
        "reason=people": [1],
        "licence=unknown": [4, 5],
        "licence=unpublishable&sort=-added": [5, 4, 3, 2],
        "licence=CC0": [0, 1],
        "flag=suggested": [2, 4],
        "flag=people": [2],
        "sort=-screening": [2, 4, 0, 3, 1, 5],
        "sort=score": [1, 3, 0, 4, 2, 5],
        "score_min=2&score_max=4&sort=-score": [4, 0, 3],
        "metric=focus&metric_max=-3&sort=score": [0, 4, 2],
        "metric=focus&sort=metric&kind=uglified": [3, 1, 5],
    }
    for query, order in expected.items():
        grid = Grid(select(pool, dict(part.split("=") for part in query.split("&"))))
        assert [images.index(tile.image.pk) for tile in grid] == order, query
        for start in range(7):
            assert [images.index(tile.image.pk) for tile in grid[start : start + 2]] == order[start : start + 2], query


def test_a_bulk_action_reaches_what_the_filter_showed_and_nothing_else():
    pool, _ = described_pool()
    curator = browser_of(make_member(pool.project, "curator"))
    form = {"action": "exclude", "reason": "artwork", "everything": 2}

    def post(query, data):
        return curator.post(f"/pools/{pool.pk}/act/?{query}", data, follow=True).text

    assert "now matches 3 images, not 2" in post("kind=original", form)
    for unreadable in ("score_min=high", "score_min=nan", "metric_min=1", "metric=fucus&metric_min=1"):
        assert "note error" in post(unreadable, form | {"everything": 6})
    assert pool.included_images().count() == 5
    assert "Excluded 2 images: artwork." in post("flag=suggested", form)
    assert "Restored 2 images" in post("", {"undo": pool.changes.latest("pk").pk})
    assert "model-labelled</i>" in curator.get(f"/pools/{pool.pk}/").text


def test_the_api_and_the_image_page_write_to_one_log():
    pool = make_pool(3)
    user, (a, b, _) = make_member(pool.project, "curator"), ids(pool)
    api, base = api_of(user), f"/api/v1/pools/{pool.pk}"
    table = SimpleUploadedFile("c.csv", f"image,author\n{pool.included_images().first()},B\n".encode())

    browser_of(user).post(f"/images/{a}/", {"pool": pool.pk, "reason": "people"})
    browser_of(user).post(f"/images/{a}/", {"pool": pool.pk, "action": "credit", "author": "A"})
    api.put(f"{base}/images/{a}", {"excluded_because": ""}, format="json")
    api.post(f"{base}/changes", {"action": "credit", "filters": {}, "licence": "cc0"}, format="json")
    api.post(f"{base}/credits", {"file": table}, format="multipart")
    merge = api.post(f"{base}/duplicates", {"sets": [[a, b]]}, format="json").json()["change"]
    api.post(f"{base}/changes/{merge['id']}/undo")
    for body in ({}, {"filters": {"knid": "original"}}, {"images": []}, {"images": [10**9]}):
        assert (
            api.post(f"{base}/changes", {"action": "exclude", "reason": "x"} | body, format="json").status_code == 400
        )

    log = api.get(f"{base}/changes").json()["results"]
    assert [line["action"] for line in log] == ["exclude", "credit", "include", "credit", "credit", "merge", "undo"]
    assert {line["by_name"] for line in log} == {user.username}
    assert [line["undone_by"] for line in log[-2:]] == [log[-1]["id"], None]
    grid = api.get(f"{base}/grid?licence=publishable&limit=1").json()
    assert (grid["count"], [tile["image"]["author"] for tile in grid["results"]]) == (3, ["B"])


def test_the_pages_make_no_more_queries_for_more_images():
    def queries(scenes):
        pool = make_pool(scenes)
        for entry in pool.entries.all():
            set_exclusions(pool=pool, entries=pool.entries.filter(pk=entry.pk), reason="people")
        change = set_credit(pool=pool, entries=pool.entries.all(), credit={"author": "A"})
        curator = browser_of(make_member(pool.project, "curator"))
        with CaptureQueriesContext(connection) as made:
            for path in READS.format(pool=pool.pk, change=change.pk, image=ids(pool)[0]).split():
                curator.get(path)
        return len(made)

    assert queries(2) == queries(8)
