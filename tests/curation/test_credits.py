import openpyxl
import pytest

from beholder.analytics.curation.crediting import credit_from_table
from beholder.errors import Refused
from beholder.platform.licences import LICENCES, licence_name, licence_url, may_publish, normalise_licence
from tests.curation.pictures import add
from tests.factories import make_pool, noise


@pytest.mark.parametrize(
    ("typed", "licence"),
    [
        (" CC BY-SA 4.0", "CC-BY-SA-4.0"),
        ("cc0", "CC0-1.0"),
        ("cc-by-4", "CC-BY-4.0"),
        ("CC BY 2,5", "CC-BY-2.5"),
        ("Public Domain", "LicenseRef-Public-Domain"),
        ("own work", "LicenseRef-Own-Work"),
        ("https://creativecommons.org/licenses/by-nc-nd/2.0/deed.en", "CC-BY-NC-ND-2.0"),
        ("Creative Commons Attribution-ShareAlike 3.0 Unported", "CC-BY-SA-3.0"),
        *((text, text) for text in ("", "CC BY", "not CC BY 4.0", "cc0 (faces excepted)", "no permission")),
        *((text, text) for text in ("CC0?", "permission?", "https://creativecommons.org/licenses/by/3.0/de/")),
    ],
)
def test_licences_are_read_as_people_type_them_and_never_guessed(typed, licence):
    assert normalise_licence(typed) == licence


def test_every_licence_is_recognised_by_its_identifier_name_and_address():
    for licence in LICENCES:
        assert normalise_licence(licence) == normalise_licence(licence_name(licence)) == licence
        assert not licence.startswith("CC") or normalise_licence(licence_url(licence)) == licence


def test_unknown_licences_and_those_without_derivatives_bar_publication():
    assert [may_publish(licence) for licence in ("CC-BY-NC-4.0", "LicenseRef-Permission")] == [None, None]
    assert "forbids derivatives" in may_publish("CC-BY-NC-ND-4.0")
    assert all("unknown" in may_publish(licence) for licence in ("", "CC BY"))


@pytest.fixture
def pool(db):
    pool = make_pool(0)
    for seed, file in enumerate(["trip/Été.png", "a/IMG_1.jpg", "b/IMG_1.jpg", "17.jpg"]):
        add(pool, file, noise(seed))
    return pool


def apply(pool, path):
    credited = credit_from_table(pool=pool, path=path, name=path.name)
    return credited, list(pool.entries.order_by("image").values_list("image__licence", "image__author"))


ROWS = [
    ["Photo credits"],
    [],
    ["File name", "Photographer", "License"],
    ["été.png", "Zoë; B", "cc0"],
    ["C:\\photos\\b\\IMG_1.JPG", "", "CC BY 4.0"],
    [17, "n/a", "ask first"],
    ["gone.jpg", "C", "cc0"],
]


@pytest.mark.parametrize("form", ["utf-8-sig", "cp1252", "utf-16", "xlsx"])
def test_a_table_gives_the_same_credits_however_it_was_saved(pool, tmp_path, form):
    path = tmp_path / "credits"
    if form == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["Read me", "first"])
        sheet = book.create_sheet("Credits")
        for row in ROWS:
            sheet.append(row)
        book.save(path)
    else:
        path.write_bytes("".join(";".join(f'"{cell}"' for cell in row) + "\r\n" for row in ROWS).encode(form))

    credited, credits = apply(pool, path)

    assert credits == [("CC0-1.0", "Zoë; B"), ("", ""), ("CC-BY-4.0", ""), ("ask first", "")]
    assert credited.problems == ["Row 7: the pool has no image “gone.jpg”."]
    assert "“ask first”" in credited.notes[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,licence\nIMG_1.jpg,cc0\n", "could be any of 2 images"),
        (b"file,licence\nc/IMG_1.jpg,cc0\n", "has no image"),
        (b"file,licence\n17,cc0\n17.jpg,MIT\n", "rows 2 and 3"),
        (b"file,colour\n17,red\n", "needs a column"),
        (b"file,author\n17," + b"x" * 301, "row 2: The author"),
        (b"PK\x05\x06" + bytes(18), "not an XLSX workbook"),
    ],
)
def test_an_unclear_table_is_refused_and_changes_nothing(pool, tmp_path, content, cause):
    (path := tmp_path / "credits.csv").write_bytes(content)

    with pytest.raises(Refused, match=cause):
        apply(pool, path)
    assert not pool.changes.exists()
