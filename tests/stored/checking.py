"""Use an installation as its owner and its raters would, expecting the facts that were recorded with it.

When a migration renames or rewrites stored values, say here what the old facts become. The archives never change.
"""

import hashlib
import json
import math
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from django.test import Client
from django.utils import timezone

from beholder.analytics.models import Report
from beholder.analytics.releases.models import Release
from beholder.annotations.models import Rater, Study
from beholder.imaging.edits.recipe import recipe_from_data
from beholder.imaging.edits.render import render
from beholder.platform.images import load_master
from beholder.platform.jobs.running import run_here, run_queued
from beholder.platform.models import Image, Job
from beholder.platform.storage import load
from beholder.publishing.reading import open_release
from beholder.publishing.verifying import verify_release
from tests.stored.facts import exported_tables, rows_by_table


def client(token=None):
    return Client(headers={"Host": "localhost"} | ({"Authorization": f"Bearer {token}"} if token else {}))


def every_row_and_file_is_there(facts):
    found = rows_by_table()
    for table, rows in facts["rows"].items():
        for was, now in zip(rows, found[table] if rows else [], strict=True):
            assert was == {column: now[column] for column in was}, (table, was, now)
    for key, digest in facts["files"].items():
        assert hashlib.sha256(load(key)).hexdigest() == digest, key


def the_owner_signs_in_and_the_token_works(facts):
    account, browser = facts["account"], client()
    assert browser.post("/login/", {name: account[name] for name in ("username", "password")}).status_code == 302
    for row in (Image.objects.get(kind="revised"), Report.objects.get(), Release.objects.get(), *Study.objects.all()):
        assert browser.get(row.get_absolute_url()).status_code == 200, row
    assert [pool["name"] for pool in client(account["token"]).get("/api/v1/pools").json()["results"]] == ["landscapes"]


def the_unfinished_visit_goes_on(facts):
    visit, as_json = facts["visit"], {"content_type": "application/json"}
    rater = client(visit["token"])
    trials = rater.post("/api/v1/visit/next", {}, **as_json).json()["trials"]
    assert [trial["id"] for trial in trials] == visit["trials"] != []
    for trial in trials:
        assert client().get(trial["image_url"]).getvalue().startswith(b"\xff\xd8")
        assert rater.put(f"/api/v1/visit/trials/{trial['id']}", {"score": 4}, **as_json).status_code == 204
    assert rater.post("/api/v1/visit/next", {}, **as_json).json()["stage"] == "done"
    assert client().post(f"/api/v1/studies/{visit['study']}/visits", {"consent": True}, **as_json).status_code == 201
    assert Rater.objects.latest("pk").pk > facts["withdrawn_rater"]


def the_recipes_render(facts):
    edited = Image.objects.filter(kind__in=["beautified", "uglified", "auto-uglified"])
    assert len(edited) == 5
    for image in edited:
        pixels = render(load_master(image.source), recipe_from_data(image.provenance["recipe"]))
        assert np.abs(pixels.astype(int) - load_master(image)).mean() <= 1, image


def the_same(was, now):
    try:
        return was == now or math.isclose(float(was), float(now), rel_tol=1e-3, abs_tol=1e-3)
    except ValueError:
        return False


def the_exported_tables_are_the_same(facts):
    for study, tables in facts["exports"].items():
        found = exported_tables(study)
        for name, rows in tables.items():
            for was, now in zip(rows, found[name], strict=True):
                assert all(the_same(value, now[column]) for column, value in was.items()), (name, was, now)


def the_release_verifies_and_is_built_again(facts):
    release = Release.objects.get(pk=facts["release"]["id"])
    with TemporaryDirectory() as folder:
        (stored := Path(folder, "stored.zip")).write_bytes(load(release.job.result["file"]))
        with open_release(stored) as files:
            assert verify_release(files, lambda: None).checksum == facts["release"]["checksum"]
        run_here(kind="release", subject=release, arguments={"path": str(again := Path(folder, "again"))})
        with open_release(again) as files:
            assert verify_release(files, lambda: None).checksum == facts["release"]["checksum"]


def the_waiting_job_runs(facts):
    run_queued("quick")
    assert Job.objects.get(pk=facts["waiting_job"]).state == "done"


def check(path):
    facts, now = json.loads(Path(path).read_text()), timezone.now
    # As of the day it was stored, so that what merely expires does not count as lost.
    age = now() - datetime.fromisoformat(facts["made_at"])
    with patch("django.utils.timezone.now", lambda: now() - age):
        every_row_and_file_is_there(facts)
        the_owner_signs_in_and_the_token_works(facts)
        the_exported_tables_are_the_same(facts)
        the_recipes_render(facts)
        the_release_verifies_and_is_built_again(facts)
        the_unfinished_visit_goes_on(facts)
        the_waiting_job_runs(facts)
