import errno
import json
import math
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from filelock import FileLock
from typer.testing import CliRunner

from beholder.analytics.curation.models import Fingerprint
from beholder.analytics.exports import delete_export
from beholder.annotations.models import Rater, Trial
from beholder.cli.main import app
from beholder.config import environment
from beholder.config.backups import restoring, taking
from beholder.config.backups.layout import backups_in, open_backup
from beholder.config.backups.restoring import restore_backup
from beholder.config.backups.taking import take_backup
from beholder.config.installation import checked_migrations
from beholder.errors import Refused
from beholder.platform.identity import record_key
from beholder.platform.jobs.queueing import create_job
from beholder.platform.jobs.running import claim
from beholder.platform.models import Image, Job, Worker
from beholder.platform.storage import load, storage, store
from tests.factories import Person, make_pool, make_study, run_together
from tests.installation import Installation
from tests.object_store import object_store
from tests.stored.facts import rows_by_table

TEXTS = ["", r"\N", "\\.", "tab\t line\n return\r \b\f\v \\t \x1c\x85\u2028 é山🌄 '\" %s"]
FLOATS = [0.1 + 0.2, 5e-324, 1.7976931348623157e308, math.inf, -math.inf, 1e22, None]
MOMENTS = [datetime(2027, 1, 2, 3, 4, 5, microsecond, UTC) for microsecond in (0, 1, 120_000, 999_999)]

once = pytest.mark.skipif(connection.vendor != "sqlite", reason="files are handled alike on either database")


@pytest.fixture(autouse=True)
def no_waiting_for_a_new_name(monkeypatch):
    seconds, now = count(), timezone.now

    class Clock:
        def now():
            return now() + timedelta(seconds=next(seconds))

    monkeypatch.setattr(taking, "timezone", Clock)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")


@pytest.fixture
def folder(tmp_path, move_home):
    return tmp_path / "backups"


def lose_the_database():
    call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)


def at(step, act):
    """A progress callback that acts each time that a step begins."""

    def track(items, total, title):
        if title == step:
            act()
        return items

    return track


def stored_export(study):
    job = create_job(kind="export", subject=study)
    job.state, job.result = "done", {"file": f"export/{job.pk}/votes.zip"}
    store(job.result["file"], b"votes")
    job.save()
    return job


def test_every_value_comes_back_exactly_also_after_an_interrupted_restore(folder, move_home, monkeypatch, tmp_path):
    study = make_study(4, per_visit=4)
    Person(study).finish()
    for trial, moment in zip(Trial.objects.order_by("pk"), MOMENTS, strict=True):
        Trial.objects.filter(pk=trial.pk).update(answered_at=moment, seq=2**63 - 1)
    for image, text in zip(Image.objects.order_by("pk"), TEXTS, strict=True):
        Image.objects.filter(pk=image.pk).update(author=text, provenance={text: [text, 0.1 + 0.2, 2**70, None, True]})
    Fingerprint.objects.create(image=image, grey=bytes(range(256)))
    *_, withdrawn = [Rater.objects.create(study=study, bias=value).pk for value in [*FLOATS, 0]]
    Rater.objects.filter(pk=withdrawn).delete()
    running = claim(create_job(kind="score", subject=study).pk).job
    command = claim(create_job(kind="export", subject=study, arguments={"folder": "/elsewhere"}).pk).job
    Worker.objects.create(name="left behind", queue="quick", seen_at=timezone.now())
    rows, master = rows_by_table(), load(image.key("master"))
    backup = take_backup(folder).backup
    assert subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=backup.path).returncode == 0
    assert all(path.stat().st_mode & 0o077 == 0 for path in (backup.path, *backup.path.rglob("*")) if path.is_file())
    assert backup.path.stat().st_mode & 0o077 == 0
    lose_the_database()
    home = move_home("second")

    def interrupt():
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(restoring, "_settle_jobs", interrupt)
        with pytest.raises(KeyboardInterrupt):
            restore_backup(backup)
    assert not Image.objects.exists()
    with pytest.raises(Refused, match="was interrupted"):
        checked_migrations()
    assert restore_backup(open_backup(folder)) == []

    assert checked_migrations()
    assert rows_by_table() == rows | {"platform_worker": [], "platform_job": rows_by_table()["platform_job"]}
    assert dict(Job.objects.values_list("pk", "state")) == {running.pk: "queued", command.pk: "cancelled"}
    assert [Trial.objects.filter(answered_at=moment).count() for moment in MOMENTS] == [1] * 4
    assert (load(image.key("master")), (home / "secret_key").read_text()) == (master, "the key of first")
    assert Rater.objects.create(study=study).pk == withdrawn + 1

    if connection.vendor == "postgresql":
        not_a_number = Rater.objects.create(study=study, bias=math.nan)
        laptop = Installation(tmp_path, database_server="", broker="")
        assert "annotations_rater.bias became NULL" in laptop.run("restore", take_backup(folder).backup.path).stderr
        with closing(sqlite3.connect(laptop.home / "beholder.sqlite3")) as database:

            def column(name, table):
                return [value for (value,) in database.execute(f"SELECT {name} FROM {table} ORDER BY rowid")]

            assert column("bias", "annotations_rater") == [None, *FLOATS, None, None]
            assert column("id", "annotations_rater")[-1] == not_a_number.pk
            assert column("answered_at", "annotations_trial") == [str(time.replace(tzinfo=None)) for time in MOMENTS]
            assert column("author", "platform_image") == TEXTS
            assert json.loads(column("provenance", "platform_image")[-1]) == rows["platform_image"][-1]["provenance"]
            assert column("grey", "analytics_fingerprint") == [bytes(range(256))]


def test_a_backup_is_of_one_moment_while_votes_go_on_and_files_come_and_go(folder):
    study = make_study(2)
    early, late = stored_export(study), stored_export(study)
    waiting = Person(study).next()
    store("master/.partial-being-written", b"half")
    run_together(lambda _: delete_export(job=early), [0])

    def meanwhile(_):
        waiting.answer()
        make_pool(1)
        delete_export(job=Job.objects.get(pk=late.pk))
        stored_export(study)

    backup = take_backup(folder, track=at("Copying tables", lambda: run_together(meanwhile, [0]))).backup

    tables = backup.manifest["tables"]
    assert (Image.objects.count(), tables["platform_image"]["rows"]) == (3, 2)
    assert Trial.objects.filter(score=3).count() == 2
    assert [key for key in backup.files if not key.endswith((".png", ".jpg"))] == [late.result["file"]]
    assert (backup.manifest["missing"], backup.manifest["deleted_meanwhile"], backup.damaged()) == ([], [], [])


@once
def test_a_file_deleted_between_the_rows_and_its_copy_makes_the_backup_read_the_rows_again(folder, monkeypatch):
    study, jobs = make_study(2), []

    def make_one():
        jobs.append(stored_export(study))

    def delete_them():
        run_together(lambda _: [delete_export(job=jobs.pop()) for _ in list(jobs)], [0])

    def track(items, total, title):
        if title == "Copying tables":
            delete_them()
        elif next(rounds) < troubled:
            make_one()
        return items

    rounds, troubled = count(), 1
    backup = take_backup(folder, track=track).backup
    assert (backup.manifest["deleted_meanwhile"], backup.manifest["tables"]["platform_job"]["rows"]) == ([], 0)

    monkeypatch.setattr(taking, "TRIES", 1)
    rounds = count()
    manifest = take_backup(folder, track=track).backup.manifest
    assert (len(manifest["deleted_meanwhile"]), manifest["missing"]) == (1, [])


@once
def test_later_backups_copy_only_what_changed_and_keep_what_may_be_the_last_copy(folder):
    key = make_pool(1).included_images().get().key("master")
    store("analysis/cache/x", b"old")
    first = take_backup(folder).backup
    store("analysis/cache/x", b"new!")

    second = take_backup(folder, keep=2)

    assert (second.copied_bytes, second.removed, first.damaged()) == (4, [], [])
    assert (second.backup.path / "files" / key).samefile(first.path / "files" / key)
    assert not (first.path / "files" / key).samefile(storage().path(key))

    content = load(key)
    storage().delete(key)
    failed = CliRunner().invoke(app, ["backup", str(folder), "--keep", "1"])
    assert f"lost files that its rows name: {key}" in str(failed.exception)
    assert (len(backups_in(folder)), open_backup(folder).manifest["missing"]) == (3, [key])

    store(key, content)
    last = take_backup(folder, keep=1).backup
    assert (backups_in(folder), last.damaged()) == ([last.path], [])


@once
def test_a_backup_that_cannot_be_made_leaves_nothing(folder, settings):
    def fill_the_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        take_backup(folder, track=at("Copying tables", fill_the_disk))
    assert [path.name for path in folder.iterdir() if path.name != ".lock"] == []
    with FileLock(folder / ".lock"), pytest.raises(Refused, match="Another backup"):
        take_backup(folder)
    with pytest.raises(Refused, match="among the files"):
        take_backup(settings.HOME / "files" / "backups")
    with pytest.raises(Refused, match="is that mounted"):
        take_backup(folder / "absent" / "backups")
    with pytest.raises(Refused, match=r"has no backup\.json"):
        open_backup(folder)


@once
def test_a_restore_refuses_what_would_lose_or_replace_anything(folder, move_home, monkeypatch, settings):
    image = make_pool(1).included_images().get()
    backup = take_backup(folder).backup

    def refused(reason, **options):
        with pytest.raises(Refused, match=reason):
            restore_backup(open_backup(folder), **options)
        assert checked_migrations()

    refused("installation is not empty")
    lose_the_database()
    refused("storage is not empty")
    store(image.key("master"), b"someone else's")
    refused("differ from the backup's: master/", reuse_files=True)
    home = move_home("second")
    with FileLock(home / "tmp" / "serve.lock"):
        refused("Stop it before restoring")
    with monkeypatch.context() as patch:
        patch.setenv("BEHOLDER_SECRET_KEY", settings.SECRET_KEY)
        refused("BEHOLDER_SECRET_KEY differs")
    with monkeypatch.context() as patch:
        patch.setitem(backup.manifest["migrations"], "platform", ["9999_later"])
        with pytest.raises(Refused, match=r"newer version.*platform\.9999_later"):
            restore_backup(backup)
    for name, damage, reason in [
        ("backup.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "newer version"),
        ("backup.json", lambda content: content.replace(b'"rows": 1', b'"rows": 2'), "differs from its checksum"),
        ("SHA256SUMS", lambda content: content.partition(b"\n")[2], "does not list"),
        ("tables/platform_image.tsv.gz", lambda content: content[:-1], "Absent or changed: tables/platform_image"),
    ]:
        content = (backup.path / name).read_bytes()
        (backup.path / name).write_bytes(damage(content))
        refused(reason, skip_damaged=True)
        (backup.path / name).write_bytes(content)
    assert "is intact" in CliRunner().invoke(app, ["restore", str(folder), "--check"]).stdout
    (backup.path / "files" / image.key("thumbnail")).write_bytes(b"rot")
    assert "thumbnail/" in str(CliRunner().invoke(app, ["restore", str(folder), "--check"]).exception)
    refused("add --skip-damaged")
    assert list((home / "files").iterdir()) == []

    (note,) = restore_backup(backup, skip_damaged=True)

    assert image.key("thumbnail") in note
    assert storage().exists(Image.objects.get().key("master"))


@once
def test_files_move_from_a_disk_into_a_bucket_and_are_backed_up_from_there(folder, move_home, monkeypatch, settings):
    make_pool(2)
    from_disk = take_backup(folder).backup
    lose_the_database()
    move_home("server")
    with object_store() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {"default": environment.storage(variables["STORAGE_URL"])}
        storage().bucket.put_object(Key="beholder-other/file", Body=b"beside the prefix")

        restore_backup(from_disk)

        first, second = take_backup(folder), take_backup(folder)
        assert first.backup.files == second.backup.files == from_disk.files
        assert (first.copied_bytes, second.copied_bytes) == (from_disk.manifest["file_bytes"], 0)
        settings.STORAGES = settings.STORAGES | {"default": environment.storage("s3://absent")}
        with pytest.raises(Refused, match=r"storage failed.*NoSuchBucket"):
            take_backup(folder)


@once
def test_backups_of_another_database_or_key_never_displace_the_real_ones(folder, settings):
    make_pool(1)
    record_key()
    real = take_backup(folder).backup
    key, settings.SECRET_KEY = settings.SECRET_KEY, "made up by a cron job that lacks the setting"
    for refused in (record_key, lambda: take_backup(folder)):
        with pytest.raises(Refused, match="not the one that this database was served with"):
            refused()
    settings.SECRET_KEY = key

    lose_the_database()
    with pytest.raises(Refused, match="Check DATABASE_URL"):
        take_backup(folder, keep=1)
    make_pool(1)

    assert take_backup(folder, keep=1).removed == []
    assert real.damaged() == []


@once
def test_an_export_made_after_the_backup_outlives_a_restore_onto_the_same_files(folder):
    study = make_study()
    backup = take_backup(folder).backup
    later = stored_export(study).result["file"]
    lose_the_database()

    (note,) = restore_backup(backup, reuse_files=True)

    assert later in note
    assert (load(f"recovered/{later}"), storage().exists(later)) == (b"votes", False)
