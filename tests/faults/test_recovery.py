"""Single faults, in one process. test_short_form.py has them on real ones."""

import errno
import os
import time
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone
from kombu import Connection

from beholder.analytics import rehearsing
from beholder.analytics.exports import queue_export
from beholder.analytics.models import Scoring
from beholder.analytics.orphans import clear_orphans
from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
from beholder.analytics.releases.models import ReleaseImport
from beholder.analytics.releases.requests import queue_import
from beholder.analytics.results import queue_due_scoring
from beholder.annotations.exclusions import exclude_visit
from beholder.annotations.models import Rater
from beholder.annotations.simulation import simulate_raters
from beholder.platform.importing.requests import DEFAULT_FIT, queue_uploads
from beholder.platform.jobs.leftovers import GRACE_SECONDS, clear_leftovers
from beholder.platform.jobs.queueing import cancel_job, enqueue
from beholder.platform.jobs.running import run_here
from beholder.platform.jobs.transport import Transport
from beholder.platform.models import Job, Project
from beholder.platform.storage import DurableStorage, store
from tests.factories import Person, make_member, make_pool, make_study, run_jobs, run_together


@pytest.fixture
def home(settings, tmp_path):
    for part in ("files", "tmp", "broker"):
        (tmp_path / part).mkdir()
    settings.HOME = tmp_path
    files = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": files}
    return tmp_path


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def age(folder):
    for path in folder.rglob("*"):
        os.utime(path, (time.time() - GRACE_SECONDS - 60,) * 2)


def tidy():
    for sweep in (clear_leftovers, clear_orphans):
        sweep.__wrapped__()


def test_torn_files_of_the_broker_hold_up_no_message(tmp_path):
    for name, content in {"0_a.bulk.msg": "", "0_b.bulk.msg": '{"bo', "bulk.exchange": "[["}.items():
        (tmp_path / name).write_text(content)
    folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(tmp_path))

    with Connection(transport=Transport, transport_options=folders) as line, line.SimpleQueue("bulk", True) as queue:
        queue.put("wake up")
        assert queue.get_nowait().payload == "wake up"

    assert not list(tmp_path.glob("*.msg"))


def test_old_leftovers_go_and_everything_else_stays(db, home):
    study = make_study()
    Project.objects.update(created_at=timezone.now() - timedelta(days=1))
    by = make_member(study.project, "curator")
    queue_export(study=study, images=False, by=by)
    run_jobs()
    cancel_job(job=queue_uploads(pool=study.pool, files=[SimpleUploadedFile("a.jpg", b"a")], fit=DEFAULT_FIT, by=by))
    for name in ("files/export/my own.zip", "tmp/serve.lock", "tmp/tmpbusy/old.csv"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).touch()
    kept = files_in(home)
    for key in ("export/999-1/s.zip", "release/1-2-1/snapshot.zip", "report/1-2-1/a/b.png", f"incoming/{'0' * 32}"):
        store(key, b"named by no row")
    for name in ("files/master/.partial-a", "tmp/tmpa/votes.csv", "tmp/tmpb.upload", "broker/1_a.neural.msg"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).touch()
    age(home)
    store("export/999-2/s.zip", b"about to be named")
    (home / "tmp/tmpbusy/new.csv").touch()

    tidy()

    assert files_in(home) == kept | {"files/.database", "files/export/999-2/s.zip", "tmp/tmpbusy/new.csv"}


def test_a_new_database_takes_no_earlier_file_for_a_leftover(db, home):
    store("release/1-2-1/snapshot.zip", b"another database names this")
    age(home)

    tidy()
    make_pool(0)
    tidy()

    assert default_storage.exists("release/1-2-1/snapshot.zip")


def test_an_older_database_takes_no_later_file_for_a_leftover(db, home):
    make_pool(0)
    tidy()
    store("release/1-2-1/snapshot.zip", b"the database that owns the storage names this")
    age(home)
    Project.objects.update(created_at=timezone.now() - timedelta(days=9))

    tidy()

    assert default_storage.exists("release/1-2-1/snapshot.zip")


def test_an_import_keeps_its_uploads_when_the_fault_is_the_storages(db, home, monkeypatch):
    pool = make_pool(0)
    files = [SimpleUploadedFile("a.jpg", b"a")]
    job = queue_uploads(pool=pool, files=files, fit=DEFAULT_FIT, by=make_member(pool.project, "curator"))
    monkeypatch.setattr(DurableStorage, "outages", (TimeoutError,))
    monkeypatch.setattr(DurableStorage, "_open", Mock(side_effect=TimeoutError))

    run_jobs()

    job.refresh_from_db()
    assert (job.state, job.problems.count(), len(files_in(home / "files"))) == ("failed", 0, 1)


def test_a_commands_job_is_not_finished_on_another_machine(db, tmp_path):
    arguments = {"folder": str(tmp_path / "export"), "host": "a container that is gone"}
    job = enqueue(kind="export-tables", subject=make_study(), arguments=arguments)

    run_jobs()

    job.refresh_from_db()
    assert "Run the command again" in job.error
    assert not (tmp_path / "export").exists()


class DoesNotFit(SimpleUploadedFile):
    def read(self, *_):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_an_upload_that_does_not_fit_leaves_no_file_and_no_row(db, home):
    pool, files = make_pool(0), [SimpleUploadedFile("a.jpg", b"a"), DoesNotFit("b.zip", b"b")]
    by = make_member(pool.project, "curator")

    with pytest.raises(OSError, match="No space"):
        queue_uploads(pool=pool, files=files, fit=DEFAULT_FIT, by=by)
    with pytest.raises(OSError, match="No space"):
        queue_import(project=pool.project, file=files[1], by=by)

    assert (files_in(Path(home, "files")), Job.objects.count(), ReleaseImport.objects.count()) == (set(), 0, 0)


def test_a_rehearsal_resumed_before_its_screening_still_refills_the_freed_places(db, monkeypatch):
    study = open_rehearsal(make_study(2, opened=False))
    simulate_raters(study=study, seed=0)
    monkeypatch.setattr(
        rehearsing, "update_scores", lambda *_: exclude_visit(visit=study.visits.first(), reason="rule")
    )

    job = run_here(kind="rehearse", subject=study, arguments=rehearsal_arguments(0, 0))

    assert (job.result["counted_votes"], job.result["images_short"]) == (4, 0)


def test_a_finish_that_is_cut_short_still_credits_the_submission_when_it_is_sent_again(db, monkeypatch):
    study = make_study(recruiting="prolific", exit_completed="C0DE1234")
    Person(study, outside_id="someone", submission_id="first", nonce="a").next()
    again = Person(study, outside_id="someone", submission_id="second", nonce="b").next().answer()

    def gone(**_):
        raise OperationalError

    with monkeypatch.context() as patched, pytest.raises(OperationalError):  # noqa: PT012
        patched.setattr(Rater.objects, "get", gone)
        again.next()

    assert (again.next().stage, again.visit.submission_id) == ("done", "second")


@pytest.mark.django_db(transaction=True)
def test_the_sweepers_of_several_servers_queue_one_scoring():
    Person(make_study()).finish()

    run_together(lambda _: queue_due_scoring(), range(6))

    assert Job.objects.filter(kind="score").count() == 1


def test_scoring_rests_only_while_people_vote_or_after_it_failed(db):
    person = Person(study := make_study()).next()
    Scoring.objects.create(study=study, not_before=timezone.now() + timedelta(minutes=10))
    queue_due_scoring()
    assert not Job.objects.exists()

    person.finish()
    queue_due_scoring()
    assert Job.objects.update(state="failed") == 1
    queue_due_scoring()

    assert Job.objects.get().state == "failed"
