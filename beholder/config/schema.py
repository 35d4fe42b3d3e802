"""Changing the database's schema: by one process at a time, and whole or not at all."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager

from django.apps.registry import Apps
from django.conf import settings
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from beholder.errors import Refused

Migrations = Set[tuple[str, str]]

_ADVISORY_LOCK = int.from_bytes(b"beholder")


def applied_migrations() -> set[tuple[str, str]]:
    return set(MigrationRecorder(connection).applied_migrations())


def due_migrations(applied: Migrations) -> Migrations:
    return set(MigrationLoader(None).graph.nodes) - applied


def require_known(migrations: Migrations, what: str) -> None:
    on_disk = MigrationLoader(None).disk_migrations
    if unknown := migrations - on_disk.keys() - {old for new in on_disk.values() for old in new.replaces}:
        raise Refused(
            f"{what} comes from a newer version of Beholder: this one does not know its migration"
            f" {'.'.join(min(unknown))}. Nothing was changed. Install that version, or a later one."
        )


def models_after(migrations: Migrations) -> Apps:
    """The models as these migrations leave them."""
    loader = MigrationLoader(None)
    return loader.graph.make_state(sorted(migrations & loader.graph.nodes.keys())).apps  # type: ignore[no-any-return]


@contextmanager
def schema_lock() -> Iterator[None]:
    """Held across all the machines of an installation, and let go when its holder dies."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "tmp" / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
    try:
        yield
    finally:
        if connection.is_usable():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])


@contextmanager
def whole_change() -> Iterator[None]:
    """A transaction that migrations can run in. Alone, Django commits a migration before it records having run it."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def migrate(to: Migrations | None = None) -> Apps:
    """Apply these migrations, or all. The caller holds `schema_lock`, within `whole_change`."""

    def settle(action: str, *_: object) -> None:
        # PostgreSQL alters no table that has checks pending from an earlier migration.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    graph = executor.loader.graph
    targets = graph.leaf_nodes()
    plan = [step for step in executor.migration_plan(targets) if to is None or (step[0].app_label, step[0].name) in to]
    issued = last_ids() if connection.vendor == "sqlite" else {}
    emit_pre_migrate_signal(0, False, connection.alias, plan=plan)
    state = executor.migrate(targets, plan)
    state.clear_delayed_apps_cache()
    # SQLite alters a table by copying it, which forgets the ids of deleted rows.
    reserve_ids(issued)
    if to is None:
        emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=plan)
    return state.apps


def last_ids() -> dict[str, int]:
    """The highest id that each table has given out, though its row may be gone."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            if not cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").fetchone():
                return {}
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
        else:
            readable = "has_sequence_privilege(s.oid, 'SELECT, USAGE')"
            cursor.execute(
                f"SELECT t.relname, CASE WHEN {readable} THEN pg_sequence_last_value(s.oid) END {_SEQUENCES}"
            )
        return {table: last for table, last in cursor.fetchall() if last}


def reserve_ids(last: Mapping[str, int]) -> None:
    """Never give these ids out again: a release knows a withdrawn rater by an id that has no row."""
    with connection.cursor() as cursor:
        for table in last.keys() & connection.introspection.table_names(cursor):
            if connection.vendor == "postgresql":
                advance = "setval(s.oid, greatest(%s, pg_sequence_last_value(s.oid)))"
                cursor.execute(f"SELECT {advance} {_SEQUENCES} AND t.relname = %s", [last[table], table])
                continue
            cursor.execute("UPDATE sqlite_sequence SET seq = max(seq, %s) WHERE name = %s", [last[table], table])
            if not cursor.rowcount:
                cursor.execute("INSERT INTO sqlite_sequence (seq, name) VALUES (%s, %s)", [last[table], table])


_SEQUENCES = (
    "FROM pg_class s JOIN pg_depend d ON d.objid = s.oid AND d.classid = 'pg_class'::regclass"
    " AND d.refclassid = 'pg_class'::regclass JOIN pg_class t ON t.oid = d.refobjid"
    " WHERE s.relkind = 'S' AND pg_table_is_visible(t.oid)"
)
