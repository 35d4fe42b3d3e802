import io
import os
import zipfile

import numpy as np
import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image as Picture

from beholder.imaging.encode import encode_master, encode_stimulus
from beholder.platform.images import load_master
from beholder.platform.importing import sources
from beholder.platform.importing.requests import local_import
from beholder.platform.jobs.running import run_here
from beholder.platform.models import Image, Job
from beholder.platform.pools import set_exclusion
from beholder.platform.storage import load
from tests.factories import api_of, make_member, make_pool, noise, run_jobs, run_together
from tests.imaging.test_decode import FORMATS, MANIFEST
from tests.support import needs_shared

pytestmark = pytest.mark.django_db


def imported(pool, *paths, **options):
    return run_here(kind="import", subject=pool, arguments=local_import(paths, **options))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def jpeg(seed):
    return encode_stimulus(noise(seed))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def names(pool):
    return sorted(pool.included_images().values_list("name", flat=True))


def causes(job):
    return dict(job.problems.values_list("name", "cause"))


@needs_shared
def test_every_awkward_format_arrives_fitted_in_srgb_without_metadata():
    job = imported(make_pool(0), FORMATS)

    assert list(causes(job)) == ["manifest.csv"]
    # Two files hold the same pixels as another, and so are the same image.
    assert job.result["added"] + job.result["already_there"] == len(MANIFEST)
    rows = {row["file"]: row for row in MANIFEST}
    for image in Image.objects.all():
        row, stimulus = rows[image.provenance["file"]], Picture.open(io.BytesIO(load(image.key("stimulus"))))
        scale = min(1, 1200 / int(row["width"]), 800 / int(row["height"]))
        assert stimulus.size == (round(int(row["width"]) * scale), round(int(row["height"]) * scale))
        mean = np.array(row["mean_srgb_on_white"].split(), float)
        assert np.asarray(stimulus).mean(axis=(0, 1)) == pytest.approx(mean, abs=2), row["file"]
        assert not {"exif", "icc_profile", "xmp", "comment"} & set(stimulus.info)
        assert load(image.key("upload")) == (FORMATS / row["file"]).read_bytes()


def test_importing_again_adds_nothing_and_keeps_an_exclusion(tmp_path):
    pool = make_pool(0)
    imported(pool, write(tmp_path, {"a.jpg": jpeg(1), "b.jpg": jpeg(2)}))
    set_exclusion(entry=pool.entries.get(image__name="b.jpg"), reason="people")

    job = imported(pool, write(tmp_path, {"copy of a.jpg": jpeg(1), "retagged.jpg": jpeg(1) + b"tag"}))

    assert job.result == {"added": 0, "already_there": 4, "refused": 0}
    assert (names(pool), Image.objects.count()) == (["a.jpg"], 2)


def test_a_photo_in_two_pools_is_one_image(tmp_path):
    for pool in (make_pool(0), make_pool(0)):
        assert imported(pool, write(tmp_path, {"a.png": encode_master(noise(1))})).result["added"] == 1

    assert np.array_equal(load_master(Image.objects.get()), noise(1))


def test_a_known_file_at_another_size_is_named_not_silently_kept(tmp_path):
    imported(pool := make_pool(0), write(tmp_path, {"a.jpg": jpeg(1)}))

    assert "fitted within 1200 × 800" in causes(imported(pool, tmp_path, fit=(16, 16)))["a.jpg"]


def test_names_become_distinct_portable_file_names(tmp_path):
    files = {
        "x/IMG.jpg": 1,
        "y/img.JPG": 2,
        "z/IMG.png": 3,
        "a:b?.jpeg": 4,
        "con.jpg": 5,
        os.fsdecode(b"caf\xe9.jpg"): 6,
    }

    imported(pool := make_pool(0), write(tmp_path, {name: jpeg(seed) for name, seed in files.items()}))

    assert len({name.lower() for name in names(pool)}) == 6
    assert {"IMG.jpg", "a_b_.jpeg", "_con.jpg", "caf_.jpg"} < set(names(pool))


def test_bad_files_are_named_with_their_cause_and_the_rest_go_in(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 10**6)
    files = {
        "good.jpg": jpeg(1),
        "cut.jpg": jpeg(2)[:-200],
        "notes.txt": b"hello",
        "huge.jpg": bytes(10**6 + 1),
        "broken.zip": zipped({"a.jpg": jpeg(3)})[:-30],
        "bomb.zip": zipped({"zeros.jpg": bytes(10**7), "inner.zip": b"", "fine.jpg": jpeg(4)}),
        "odd.zip": zipped({"a.jpg": jpeg(5)}, zipfile.ZIP_BZIP2),
        ".DS_Store": b"",
    }

    found = causes(imported(pool := make_pool(0), write(tmp_path, files)))

    expected = {
        "cut.jpg": "damaged",
        "notes.txt": "not an image",
        "huge.jpg": "limit of 1 MB",
        "broken.zip": "ZIP is damaged",
        "bomb.zip/zeros.jpg": "limit of 1 MB",
        "bomb.zip/inner.zip": "inside a ZIP",
        "odd.zip/a.jpg": "Deflate",
    }
    assert {name: cause for name, cause in expected.items() if cause in found.get(name, "")} == expected
    assert (len(found), names(pool)) == (7, ["fine.jpg", "good.jpg"])


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_ZIP_ENTRIES", 2, "2 entries"), ("MAX_ZIP_BYTES", 5000, "unpacks")]
)
def test_a_zip_over_a_limit_is_refused_whole(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(sources, limit, value)

    job = imported(
        make_pool(0), write(tmp_path, {"big.zip": zipped(dict.fromkeys("abc", bytes(2000))), "a.jpg": jpeg(1)})
    )

    assert cause in causes(job)["big.zip"]
    assert job.result["added"] == 1


def test_zip_paths_are_only_names(tmp_path):
    entries = {"../../up.jpg": 1, f"{tmp_path}/absolute.jpg": 2, "..\\back.jpg": 3, "__MACOSX/._up.jpg": 4}
    archive = write(tmp_path / "in", {"a.ZIP": zipped({name: jpeg(seed) for name, seed in entries.items()})})

    imported(pool := make_pool(0), archive)

    assert names(pool) == ["absolute.jpg", "back.jpg", "up.jpg"]
    assert [path.name for path in [*tmp_path.rglob("*.jpg"), *settings.HOME.rglob("up.jpg")]] == []


def test_uploads_through_the_api_are_imported_by_a_job():
    pool = make_pool(0)
    api = api_of(make_member(pool.project, "curator"))
    files = {"a.jpg": jpeg(1), "empty.jpg": b"", "more.zip": zipped({"b.jpg": jpeg(2)})}
    upload = {"files": [SimpleUploadedFile(*file) for file in files.items()], "max_height": 16, "max_width": 18}

    job = api.post(f"/api/v1/pools/{pool.pk}/imports", upload, format="multipart").json()
    run_jobs()

    assert api.get(f"/api/v1/jobs/{job['id']}").json()["result"] == {"added": 2, "already_there": 0, "refused": 1}
    assert api.get(f"/api/v1/jobs/{job['id']}/problems").json()["results"] == [
        {"name": "empty.jpg", "cause": "the file is empty"}
    ]
    assert [entry["image"]["width"] for entry in api.get(f"/api/v1/pools/{pool.pk}/images").json()["results"]] == [
        18,
        18,
    ]
    kept = [default_storage.exists(key) for key, _ in Job.objects.get().arguments["uploads"]]
    assert kept == [False] * 3


@pytest.mark.django_db(transaction=True)
def test_simultaneous_imports_of_the_same_files_add_each_once(tmp_path):
    pool = make_pool(0)
    write(tmp_path, {f"{seed}.jpg": jpeg(seed) for seed in range(20)})

    jobs = run_together(lambda _: imported(pool, tmp_path), range(3))

    assert sum(job.result["added"] for job in jobs) == Image.objects.count() == 20
