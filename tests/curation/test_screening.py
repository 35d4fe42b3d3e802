import pytest

from beholder.analytics.curation.checks import queue_screening
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.platform.jobs.running import run_queued
from tests.curation.pictures import add
from tests.factories import api_of, make_member, make_pool
from tests.support import SHARED, needs_shared

screening = pytest.importorskip("beholder.neural.screening")


@needs_shared
def test_the_real_model_sorts_an_animal_and_a_city_before_nature_and_excludes_nothing(db):
    pool = make_pool(0)
    for file in ("nature/007-lake-sherburne", "semantic/010-perched-osprey", "semantic/014-singaporean-cityscape"):
        add(pool, f"{file}.jpg", read_image(SHARED / "photos" / f"{file}.jpg"))
    job = queue_screening(pool=pool)
    run_queued("neural")

    job.refresh_from_db()
    assert (job.state, job.error, job.done) == ("done", "", 3)
    tiles = api_of(make_member(pool.project, "viewer")).get(f"/api/v1/pools/{pool.pk}/grid?sort=-screening").json()
    labels = {tile["image"]["name"][:3]: tile["model_labelled"] for tile in tiles["results"]}
    assert list(labels)[-1] == "007"
    assert [labels[name]["suggestion"] for name in sorted(labels)] == ["", "animals", "man-made objects"]
    assert (labels["010"]["model"], labels["010"]["prompt_version"]) == (screening.MODEL, screening.PROMPT_VERSION)
    assert pool.included_images().count() == 3
    screening.default_screener.cache_clear()


def test_a_folder_of_other_weights_is_refused(tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")

    with pytest.raises(Refused, match="damaged or is not"):
        screening.Screener(tmp_path, "cpu")
