import pytest

from beholder.errors import Refused
from beholder.reporting.assembly import Tables, assemble
from beholder.reporting.matching import Names
from beholder.reporting.metric_table import read_metrics
from tests.support import SHARED, needs_shared

COUNTS = "image,c1,c2\na.jpg,1,2\nb.jpg,3,4\nc.jpg,5,6\n"
FILES = ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]


@pytest.fixture
def joined(tmp_path):
    def join(ratings=COUNTS, manifest=None, files=FILES, **options):
        (tmp_path / "ratings.csv").write_text(ratings)
        (tmp_path / "manifest.csv").write_text(manifest or "")
        tables = Tables(tmp_path / "ratings.csv", tmp_path / "manifest.csv" if manifest else None, **options)
        return assemble("test", tables, files)[0]

    return join


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("A.JPG", 0),
        ("C:\\photos\\a.jpg", 0),
        ("a", 0),
        ("x/1.jpg", 1),
        ("1.jpg", "it could be x/1.jpg or y/1.jpg"),
        ("z/1.jpg", "no image has this name"),
        ("B.png", 4),
        ("b", "it could be b.jpg or b.png"),
        ("cafe\u0301.jpg", 5),
    ],
)
def test_a_name_is_found_as_people_write_it_or_not_at_all(name, found):
    assert Names(["a.jpg", "x/1.jpg", "y/1.jpg", "b.jpg", "b.png", "café.jpg"]).find(name) == found


def test_rows_that_match_no_image_are_listed(joined):
    database = joined(COUNTS + "lost.jpg,1,1\nA.jpg,9,9\n", "image,kind\na.jpg,original\ngone.jpg,original\n")

    assert database.counts.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert [omission.name for omission in database.omissions] == ["lost.jpg", "A.jpg", "gone.jpg"]
    assert database.kinds.tolist() == ["original", "unknown", "unknown"]


def test_a_manifest_gives_kinds_and_scenes_and_brings_in_unrated_sources(joined):
    manifest = "Image;Kind;Source\na.jpg;Auto uglified;d.jpg\nb.jpg;revised;a.jpg\nc.jpg;unmodified;\nd.jpg;original;\n"

    database = joined(manifest=manifest)

    assert database.kinds.tolist() == ["auto-uglified", "revised", "original", "original"]
    assert (database.sources.tolist(), database.scenes.tolist()) == ([3, 0, -1, -1], [0, 0, 1, 0])
    assert database.counts[3].tolist() == [0, 0]


def test_a_kind_is_never_inferred_from_a_name(joined):
    database = joined("image,c1,c2\n1.jpg,1,2\n1_uglifier.jpg,2,1\n", files=["1.jpg", "1_uglifier.jpg"])

    assert (database.kinds.tolist(), database.scenes.tolist()) == (["original", "original"], [0, 1])


@needs_shared
def test_the_published_flags_give_kinds_and_scenes():
    path = SHARED / "ratings" / "msc_as_published.csv"
    files = [line.split(",")[0] for line in path.read_text().splitlines()[1:]]

    database = assemble("msc", Tables(path), files)[0]

    kinds = dict(zip(files, database.kinds.tolist(), strict=True))
    assert [kinds[name] for name in ("1.jpg", "1_uglifier.jpg", "1001_uglifier.jpg")] == [
        *("original", "uglified", "beautified")
    ]
    assert database.sources.tolist() == [-1, 0, -1, 2, -1, 4, -1, 6, -1, 8, -1, 10]
    assert database.counts[0].tolist() == [8, 12, 17, 24, 39]


def test_a_number_that_matches_a_flagged_original_by_chance_makes_no_scene(joined):
    table = "image,c1,c2,auto-uglified,auto-uglified_orig\n1,1,1,0,1\nrandom_1,1,1,1,0\nrandom_2,1,1,1,0\n"

    assert joined(table, files=["1", "random_1", "random_2"]).sources.tolist() == [-1, -1, -1]
    assert joined(table, files=["1", "random_1"]).kinds.tolist() == ["original", "auto-uglified"]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("image,kind\na.jpg,pretty\n", "row 2.*'pretty' is not a kind"),
        ("image,kind\na.jpg,original\na.jpg,uglified\n", "row 3.*earlier row"),
        ("image,uglified,beautified\na.jpg,1,1\n", "flagged as beautified and uglified"),
        ("image,uglified\na.jpg,2\n", "not a flag"),
        ("image,kind\n", "no rows"),
        ("image,colour\na.jpg,red\n", "no column called 'kind'"),
    ],
)
def test_a_faulty_manifest_is_refused_with_its_cause(joined, manifest, message):
    with pytest.raises(Refused, match=message):
        joined(manifest=manifest)


def test_ten_points_fold_to_five_and_an_export_stays_simulated(joined):
    votes = "rater,image,score,simulated\n" + "".join(f"r{n},a.jpg,{n},true\n" for n in (1, 2, 3, 9, 10))

    database = joined(votes, scale=10, fold=True)

    assert (database.counts.tolist(), database.ballots.score.tolist()) == ([[2, 1, 0, 0, 2]], [1, 1, 2, 5, 5])
    assert database.simulated
    with pytest.raises(Refused, match="even scale"):
        joined("image,c1,c2,c3\na.jpg,1,2,3\n", fold=True)


def test_a_table_of_metrics_takes_decimal_commas_and_refuses_a_stray_word(tmp_path):
    (path := tmp_path / "metrics.csv").write_text("image;focus;depth;camera\na;1,5;;x\nb;-2e-3;;y\n")

    images, (focus,), notes = read_metrics(path)

    assert (images, focus.title, focus.values.tolist()) == (["a", "b"], "Focus", [1.5, -0.002])
    assert "'depth'" in notes[0]
    path.write_text("image,focus\na,1\nb,sharp\n")
    with pytest.raises(Refused, match=r"row 3.*'sharp' is not a number"):
        read_metrics(path)
