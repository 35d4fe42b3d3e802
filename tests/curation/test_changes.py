import csv
import io

import numpy as np
import pytest

from beholder.analytics.curation import checks, merging
from beholder.analytics.curation.models import Fingerprint
from beholder.analytics.curation.selection import select
from beholder.analytics.curation.undoing import undo_change
from beholder.annotations.studies import open_study
from beholder.errors import Refused
from beholder.platform.changes import set_credit, set_exclusions
from beholder.platform.images import add_derived, load_master, store_pixels
from beholder.platform.models import Image, Kind
from tests.analytics.test_results import export
from tests.curation.pictures import add, planted_pool
from tests.factories import Person, make_member, make_pool, make_study, noise, run_jobs

pytestmark = pytest.mark.django_db


def column(pool, field):
    return list(pool.entries.order_by("image").values_list(field, flat=True))


def derive(source):
    return add_derived(source=source, stored=store_pixels(noise(0)), kind=Kind.REVISED, provenance={})


def originals(pool):
    return list(Image.objects.filter(entries__pool=pool, kind="original").order_by("pk"))


def test_undoing_a_bulk_exclusion_restores_each_reason_and_spares_later_changes():
    pool = make_pool(3)
    first, _, third = originals(pool)
    curator = make_member(pool.project, "curator")
    set_exclusions(pool=pool, entries=first.entries.all(), reason="people")
    bulk = set_exclusions(pool=pool, entries=pool.entries.all(), reason=" artwork ", by=curator)
    set_exclusions(pool=pool, entries=third.entries.all(), reason="animals")

    undo = undo_change(change=bulk, by=curator)

    assert column(pool, "excluded_because") == ["people", "", "animals"]
    assert (bulk.images, bulk.by_name, undo.images) == (3, curator.username, 2)
    with pytest.raises(Refused, match="already been undone"):
        undo_change(change=bulk)
    undo_change(change=undo)
    assert column(pool, "excluded_because") == ["artwork", "artwork", "animals"]
    assert set_exclusions(pool=pool, entries=first.entries.all(), reason="artwork") is None
    assert pool.changes.count() == 5


def test_a_credit_reaches_images_derived_before_and_after_it_and_so_does_its_undoing():
    pool = make_pool(2, kinds=["uglified"])
    source, other = originals(pool)
    derive(source.derived.get())
    change = set_credit(pool=pool, entries=source.entries.all(), credit={"licence": "cc by-sa 4.0", "author": "A"})
    derive(derive(source))

    assert list(source.scene.images.values_list("licence", "author")) == [("CC-BY-SA-4.0", "A")] * 5
    assert (change.images, {image.licence for image in other.scene.images.all()}) == (3, {""})
    undo_change(change=change)
    assert list(source.scene.images.values_list("licence", "author")) == [("", "")] * 5


def test_merging_moves_whole_scenes_and_is_undone_with_what_was_derived_since():
    pool = make_pool(4, kinds=["uglified"])
    a, b, c, d = originals(pool)
    before = column(pool, "image__scene")

    change = merging.merge_scenes(pool=pool, sets=[[b.pk, c.pk], [c.pk, a.pk]])
    later = derive(c)

    assert column(pool, "image__scene") == [a.scene_id] * 6 + [d.scene_id] * 2
    assert later.scene_id == a.scene_id
    undo_change(change=change)
    assert column(pool, "image__scene") == before
    assert Image.objects.get(pk=later.pk).scene_id == c.scene_id


def test_an_open_study_keeps_its_scenes_through_merges_and_their_undoing(tmp_path):
    pool = make_pool(5)
    spare, a, b, c, d = originals(pool)
    set_exclusions(pool=pool, entries=spare.entries.all(), reason="people")
    earlier = merging.merge_scenes(pool=pool, sets=[[c.pk, d.pk]])
    study = make_study(pool=pool)

    with pytest.raises(Refused, match="Exclude the copies"):
        merging.merge_scenes(pool=pool, sets=[[a.pk, b.pk]])
    with pytest.raises(Refused, match="has opened"):
        undo_change(change=earlier)
    merging.merge_scenes(pool=pool, sets=[[spare.pk, a.pk]])
    Person(study).finish()
    export(study, tmp_path)

    rows = csv.DictReader(io.StringIO((tmp_path / "scores.csv").read_text(encoding="utf-8-sig")))
    assert {row["image"]: int(row["scene"]) for row in rows} == dict(study.quotas.values_list("image__name", "scene"))
    assert column(pool, "image__scene") == [a.scene_id, a.scene_id, b.scene_id, c.scene_id, c.scene_id]


def test_inspection_finds_the_frame_and_the_copy_and_holds_up_no_study():
    pool = planted_pool()
    plain, framed, large, small = originals(pool)
    job = checks.queue_inspection(pool=pool)
    open_study(study=make_study(pool=pool, opened=False))
    run_jobs()

    job.refresh_from_db()
    assert job.result == {"checked": 4, "borders": 1, "sets": 1}
    assert merging.open_sets(pool) == [[large.pk, small.pk]]
    assert select(pool, {"flag": "border"}).entries.get().image == framed
    assert select(pool, {"flag": "size"}).entries.get().image == small

    Fingerprint.objects.filter(image=small).delete()
    Fingerprint.objects.filter(image=plain).update(grey=large.fingerprint.grey)
    checks.queue_inspection(pool=pool)
    run_jobs()
    assert merging.open_sets(pool) == [[plain.pk, large.pk, small.pk]], "stored fingerprints are not made again"
    merging.exclude_copies(pool=pool, sets=merging.open_sets(pool))
    assert (column(pool, "excluded_because"), merging.open_sets(pool)) == (["", "", "duplicate", "duplicate"], [])


def test_a_crop_is_lossless_joins_the_scene_and_can_be_undone_and_made_again():
    pool = planted_pool()
    framed = originals(pool)[1]
    set_credit(pool=pool, entries=framed.entries.all(), credit={"licence": "cc0"})
    checks.queue_inspection(pool=pool)
    run_jobs()
    checks.queue_crops(pool=pool, entries=pool.entries.all(), by=(curator := make_member(pool.project, "curator")))
    run_jobs()

    crop, change = framed.derived.get(), pool.changes.get(action="crop")
    assert (crop.name, crop.scene, crop.kind, crop.licence) == (
        "framed-cropped.jpg",
        framed.scene,
        "original",
        "CC0-1.0",
    )
    assert np.array_equal(load_master(crop), load_master(framed)[22:-22, 22:-22])
    assert (str(change), change.by) == ("Cropped 1 image", curator)
    assert column(pool, "excluded_because") == ["", "framed; replaced by its crop", "", "", ""]
    undo_change(change=change)
    assert column(pool, "excluded_because") == ["", "", "", "", "crop undone"]
    checks.queue_crops(pool=pool, entries=pool.entries.all())
    run_jobs()
    assert column(pool, "excluded_because") == ["", "framed; replaced by its crop", "", "", ""]


def test_a_framed_copy_ranks_by_its_picture_and_stays_a_duplicate_once_cropped():
    pool = planted_pool()
    framed = originals(pool)[1]
    bare = add(pool, "bare.jpg", load_master(framed)[20:-20, 20:-20])
    checks.queue_inspection(pool=pool)
    run_jobs()
    assert merging.open_sets(pool)[0] == [bare.pk, framed.pk]

    checks.queue_crops(pool=pool, entries=pool.entries.all())
    run_jobs()

    assert merging.open_sets(pool)[0] == [bare.pk, framed.derived.get().pk]
    with pytest.raises(Refused, match="cannot be the one to keep"):
        merging.exclude_copies(pool=pool, sets=[[framed.pk, bare.pk]])


def test_edits_of_an_excluded_image_can_be_found():
    pool = make_pool(2, kinds=["uglified"])
    source = originals(pool)[0]
    set_exclusions(pool=pool, entries=source.entries.all(), reason="people")

    assert select(pool, {"flag": "source-excluded"}).entries.get().image == source.derived.get()
