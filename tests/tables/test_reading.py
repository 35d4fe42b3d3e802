import re

import pytest

from beholder.errors import Refused
from beholder.tables import reading
from beholder.tables.columns import MISSING
from beholder.tables.reading import read_table

CLEAN = "name,size\ncafé,1\ndune,20\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, is_heading={"name", "size"}.__contains__)
        return table.read([table.find([name], option="--column") for name in ("name", "size")])

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "|"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\nname;size\ncafé;1,0\ndune;20,00\n",
        'name,size\n"café","1,0"\ndune,2.0e+01\n',
        " NAME , Size \n café , 1\ndune,20\xa0\n",
        "\n,\nname,size\n\ncafé,1\n,\n  \n# checked\ndune,20\n,,,\n",
        '"Sizes" of things, 2026; by name\nName,\nname,size\ncafé,1\ndune,20\n',
        "size,notes,name\n1,a;b;c;d,café,,\n20,,dune\n",
        "\ufeffname,size\ncafé,1\n\ufeffname,size\ndune,20\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    names, sizes = read(content)

    assert [names.cell(0), names.cell(1)] == names.values == ["café", "dune"]
    assert sizes.whole_numbers(maximum=100).tolist() == [1, 20]


@pytest.mark.parametrize("name", ["Ã©×¤¤¤§§", "夕焼け", "Закат", "☀☀☀ ½ ¿¿"])
def test_utf8_is_never_taken_for_another_encoding(read, name):
    assert read(f"name,size\n{name},1\n")[0].values == [name]


def test_cells_that_differ_only_in_padding_are_one_value(read):
    names, sizes = read("name,size\na,1\nb,NA\na ,1 200\n")

    assert names.codes.tolist() == [0, 1, 0]
    assert sizes.whole_numbers(maximum=5000).tolist() == [1, MISSING, 1200]


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ("b,many", "row 604, column B ('size'): 'many' is not a number"),
        ("b,1_0", "'1_0' is not a number"),
        ("b,-1", "'-1' is negative"),
        ("b,2.5", "'2.5' is not a whole number"),
        ("b,1e999", "'1e999' is above 5,000"),
        ("b,1.000", "'1.000' could have a thousands separator or decimals"),
        ("b,c,1", "row 604: 'b,c,1' has 3 cells where the header has 2. Put quotes"),
        ("b", "row 604: 'b' has 1 cell where"),
        ('"b,1\nc,2', "row 604: a quotation mark is out of place"),
    ],
)
def test_a_bad_row_is_named_as_a_spreadsheet_numbers_it(read, last_row, message):
    with pytest.raises(Refused, match=re.escape(message)):
        read("Title\nname,size\n\n" + "a,1\n" * 600 + last_row)[1].whole_numbers(maximum=5000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "is empty"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not text"),
        ("name size\na 1\n", "only one column"),
        ("a,1\nb,2\n", "row 1 looks like data"),
        ("a,1\nname,size\nz,2\n", "row 1 looks like data"),
        ("name,size,Size\na,1,2\n", "any of the columns B ('size'), C ('Size'). Choose one with --column"),
    ],
)
def test_a_file_that_is_no_usable_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(Refused, match=re.escape(message)):
        read(content)


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)

    with pytest.raises(Refused, match="larger than 500 MB"):
        read_table(path, is_heading=bool)
