import os
import shutil
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from beholder.config.backups.restoring import restore_backup
from beholder.config.backups.taking import take_backup
from beholder.config.installation import open_installation
from beholder.config.schema import applied_migrations
from beholder.errors import Refused
from beholder.platform import migrations
from beholder.platform.models import Scene
from beholder.platform.safety_copies import erase_old_copies
from tests.factories import make_pool, run_together

LATER = ("platform", "9000_later")
MIGRATION = """
import os
from django.db import migrations, models

def count_this_run(apps, editor):
    apps.get_model("platform", "Scene").objects.update(runs=models.F("runs") + 1)
    editor.execute(os.environ.get("LAST_STEP", "SELECT 1"))

class Migration(migrations.Migration):
    dependencies = [{leaf}]
    operations = [
        migrations.AddField("scene", "runs", models.IntegerField(null=True, default=0)),
        migrations.RunPython(count_this_run, migrations.RunPython.noop),
    ]
"""


@pytest.fixture
def install_later_version(move_home, settings, tmp_path, monkeypatch):
    """Gives the platform one more real migration, from when it is called."""
    monkeypatch.setattr("beholder.config.installation.load_django", lambda: None)
    monkeypatch.syspath_prepend(tmp_path)
    leaf = max(key for key in applied_migrations() if key[0] == "platform")
    package = shutil.copytree(migrations.__path__[0], tmp_path / "later_migrations")
    (package / f"{LATER[1]}.py").write_text(MIGRATION.format(leaf=leaf))
    yield lambda: setattr(settings, "MIGRATION_MODULES", {"platform": package.name})
    if LATER in applied_migrations():
        MigrationExecutor(connection).migrate([leaf])
    for name in [name for name in sys.modules if name.startswith(package.name)]:
        del sys.modules[name]


def runs():
    with connection.cursor() as cursor:
        cursor.execute("SELECT runs FROM platform_scene")
        return [count for (count,) in cursor.fetchall()]


def test_an_upgrade_happens_whole_and_once_after_a_safety_copy(install_later_version, settings, monkeypatch, capsys):
    project, embedded = make_pool(2).project, connection.vendor == "sqlite"
    Scene.objects.filter(pk=(deleted := Scene.objects.create(project=project).pk)).delete()
    (copies := settings.HOME / "before-upgrade").mkdir()
    for year in (2001, 2002, 2003):
        (copies / f"beholder-{year}.sqlite3").touch()
    install_later_version()

    with FileLock(settings.HOME / "tmp" / "serve.lock"), pytest.raises(Refused, match="Stop it so that"):
        open_installation()
    if embedded:
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
            with pytest.raises(Refused, match=r"safety copy.*0\.0 MB are free"):
                open_installation()
    with monkeypatch.context() as patch:
        patch.setenv("LAST_STEP", "SELECT nonsense")
        with pytest.raises(Refused, match="the database is as it was"):
            open_installation()
    assert (LATER in applied_migrations(), len(list(copies.iterdir()))) == (False, 3)

    run_together(lambda _: open_installation(), range(3))

    assert runs() == [1, 1]
    assert Scene.objects.create(project=project).pk == deleted + 1
    if embedded:
        older, _, copy = sorted(copies.iterdir())
        assert (older.name, copy.stat().st_mode & 0o077) == ("beholder-2002.sqlite3", 0)
        assert str(copy) in capsys.readouterr().err
        with closing(sqlite3.connect(copy)) as before:
            assert [len(row) for row in before.execute("SELECT * FROM platform_scene")] == [2, 2]
        os.utime(older, (0, copy.stat().st_mtime - 7 * 86400))
        erase_old_copies()
        assert (older.exists(), copy.exists()) == (False, True)


def test_a_backup_from_before_an_upgrade_is_migrated_as_it_is_restored(install_later_version, move_home, tmp_path):
    make_pool(2)
    install_later_version()
    backup = take_backup(tmp_path / "backups").backup
    assert LATER not in applied_migrations() | backup.migrations
    call_command("flush", interactive=False, verbosity=0, inhibit_post_migrate=True)
    move_home("second")
    open_installation()

    restore_backup(backup)

    assert runs() == [1, 1]


def test_a_database_from_a_newer_version_is_refused(db, monkeypatch):
    monkeypatch.setattr("beholder.config.installation.load_django", lambda: None)
    MigrationRecorder(connection).record_applied(*LATER)

    with pytest.raises(Refused, match=r"newer version of Beholder.*platform\.9000_later"):
        open_installation()
