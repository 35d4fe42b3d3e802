import csv
from decimal import Decimal

import pytest

from tests.cli.running import run_inline
from tests.factories import Person, counted, make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    pay = {"reward": Decimal("1.50"), "bonus": Decimal("0.30")}
    study = make_study(8, recruiting="prolific", exit_completed="X", votes_per_image=50, visits_per_rater=2, **pay)
    keen, _ = (Person(study, outside_id=f"pid{name}", submission_id=f"sub{name}").finish() for name in "AB")
    Person(study, outside_id="pidC", submission_id="subC").next()
    Person(study, returning=keen).finish()
    return study


def table(*arguments):
    return list(csv.DictReader(run_inline("study", *arguments).stdout.splitlines()))


def test_raters_are_listed_excluded_and_kept(study):
    visits = table("raters", study)
    keen = visits[0]["rater"]
    assert [(row["outside_id"], row["counted"], row["payable"]) for row in visits[1:3]] == [
        ("pidB", "2", "true"),
        ("pidC", "0", "false"),
    ]
    assert "has no rater r0" in run_inline("study", "exclude", study, keen, "r0", "--reason", "x", check=False).stderr
    assert sum(counted(study)) == 6

    run_inline("study", "exclude", study, keen, "--reason", "=bored")

    assert [row["excluded_because"] for row in table("raters", study)] == ["'=bored", "", "", "'=bored"]
    assert sum(counted(study)) == 2
    run_inline("study", "keep", study, keen)
    assert (sum(counted(study)), table("raters", study, "--flagged")) == (6, [])


def test_payment_files_list_each_visit_once_and_only_if_they_are_written(study, tmp_path):
    visits = [row["visit"] for row in table("raters", study)]
    run_inline("study", "pay", study, visits[1], "no")
    run_inline("study", "pay", study, visits[2], "yes")
    (tmp_path / "file").touch()
    assert run_inline("study", "payouts", study, tmp_path / "file" / "below", check=False).returncode == 1

    run_inline("study", "payouts", study, tmp_path / "first")

    assert run_inline("study", "payouts", study, tmp_path / "second").stdout == "Nothing is due.\n"
    run_inline("study", "payouts", study, tmp_path / "third", "--again")
    for folder in ("first", "third"):
        assert [file.read_text() for file in sorted((tmp_path / folder).iterdir())] == ["subA\nsubC\n", "pidA,0.30\n"]


def test_reconciling_lists_both_kinds_of_mismatch(study, tmp_path):
    (export := tmp_path / "export.csv").write_text("Participant id,Status\npidA,APPROVED\npidC,AWAITING REVIEW\n")

    assert [(row["problem"], row["outside_id"]) for row in table("reconcile", study, export)] == [
        ("claimed_without_completing", "pidC"),
        ("completed_without_claiming", "pidB"),
    ]
