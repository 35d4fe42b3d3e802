import csv
import io
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from beholder.tables.reading import read_table
from beholder.tables.writing import save_csv, write_csv


def written(*cells):
    file = io.StringIO(newline="")
    write_csv(file, ["a"], [cells])
    return file.getvalue().removeprefix("a\n")


def test_each_kind_of_value_has_one_spelling():
    assert written(None, np.nan, True, np.False_, -3, np.int64(4), 1 / 3, np.float32(-0.5), -1e-9) == (
        ",,true,false,-3,4,0.333333,-0.500000,0.000000\n"
    )
    assert written(datetime(2026, 1, 2, 3, 4, tzinfo=UTC), np.str_("a,b")) == '2026-01-02T03:04:00+00:00,"a,b"\n'


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_text_that_would_run_as_a_formula_is_neutralised(text):
    assert next(csv.reader(io.StringIO(written(text), newline=""))) == ["'" + text]


@given(st.text("='+-@\"\r\n\t,;|# aé").map(str.rstrip))
@example("'=1")
@example("'tis")
@example("a\rb")
def test_names_come_back_as_they_were_written(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("names") / "names.csv"
    save_csv(path, ["name", "n"], [[name, 1]])

    names, _ = read_table(path, is_heading={"name", "n"}.__contains__).read([0, 1])

    assert names.values == [name]


def test_rows_are_written_while_they_are_still_being_made():
    file = io.StringIO()

    write_csv(file, ["written"], ([file.tell() > 0] for _ in range(5000)))

    assert file.getvalue().count("\n") == 5001
    assert file.getvalue().endswith("true\n")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("old")

    with pytest.raises(ZeroDivisionError):
        save_csv(path, ["a"], ([1 / (3000 - index)] for index in range(5000)))

    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_column_of_mixed_types_is_formatted_cell_by_cell():
    file = io.StringIO()

    write_csv(file, ["a", "b"], [[1, None], [True, "-x"], [0.5, -2]])

    assert file.getvalue() == "a,b\n1,\ntrue,'-x\n0.500000,-2\n"
