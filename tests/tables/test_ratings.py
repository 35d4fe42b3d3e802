import csv
import re

import pytest

from beholder.errors import Refused
from beholder.tables.rating_columns import Choices
from beholder.tables.ratings import read_ratings
from tests.support import SHARED, needs_shared

EXPECTED = {"b": [0, 1, 2], "a": [1, 0, 0]}


@pytest.fixture
def read(tmp_path):
    def read(text, *, scale=None, repeats=None, **choices):
        path = tmp_path / "ratings.csv"
        path.write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return read_ratings(path, scale=scale, repeats=repeats, choices=Choices(**choices))

    return read


def by_image(ratings):
    return dict(zip(ratings.images, ratings.counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("rater,image,score / x,b,3 / x,a,1 / y,b,2 / z,b,3", {}),
        ("Rating;File name;Participant ID / 3,0;b;x / 1,0;a;x / 2,0;b;y / 3,0;b;z", {}),
        ("image,score,rating,file / b,3,9,f / a,1,9,f / b,2,9,f / b,3,9,f", {}),
        ("who,what,stars / x,b,3 / x,a,1 / y,b,2 / z,b,3", {"rater": "Who", "image": "what", "score": "C"}),
        ("image,c1,c2,c3,c_total,score / b,0,1,2,3,2.7 / a,1,0,0,1,1", {}),
        ("Count 3,Count 2,Count 1,Image / 2,1,0,b / 0,0,1,a", {}),
        ("image,c1,c2,c3 / b,0,1,2 / a,1,0,0 / Total,1,1,2", {}),
        ("image,1,2,3 / b,0,1,2 / a,1,0,0", {}),
        ("image,ugly,plain,lovely / b,0,1,2 / a,1,0,0", {"counts": "ugly, plain, lovely"}),
        ("image,lovely,plain,ugly / b,2,1,0 / a,0,0,1", {"counts": "D:B"}),
    ],
)
def test_every_shape_gives_the_same_counts_in_order_of_appearance(read, text, choices):
    assert list(by_image(read(text, scale=3, **choices)).items()) == list(EXPECTED.items())


def test_a_pivot_table_is_read_with_its_blanks_and_totals(read):
    text = (
        "Count of score,Column Labels,,, / Row Labels,1,2,3,Grand Total / b,,1,30,31 / a,1,,,1 / Grand Total,1,1,30,32"
    )

    assert by_image(read(text, image="Row Labels")) == {"b": [0, 1, 30], "a": [1, 0, 0]}


def test_unnamed_columns_with_a_common_total_are_counts_and_a_note_says_so(read):
    ratings = read("Filename,,,,,Mu / a,10,30,60,,4.1 / b,50,25,25,,1.9")

    assert by_image(ratings) == {"a": [10, 30, 60], "b": [50, 25, 25]}
    assert ratings.notes == ["Columns B:D are taken as the counts of answers 1 to 3."]


@pytest.mark.parametrize(
    ("repeats", "counts", "left_out"),
    [(None, [0, 1, 1], "row 2."), ("first", [1, 1, 0], "row 4."), ("all", [1, 1, 1], "")],
)
def test_a_raters_last_vote_on_an_image_counts_unless_told_otherwise(read, repeats, counts, left_out):
    ratings = read("rater,image,score / x,a,1 / y,a,2 / x,a,3", scale=3, repeats=repeats)

    assert by_image(ratings) == {"a": counts}
    assert "".join(ratings.notes).partition("Left out: ")[2] == left_out
    assert len(ratings.votes.score) == sum(counts)


@pytest.mark.parametrize(("repeats", "counts"), [("first", [1, 2]), ("last", [10, 20]), ("all", [11, 22])])
def test_two_rows_of_counts_for_one_image_are_combined_as_told(read, repeats, counts):
    assert by_image(read("image,c1,c2 / a,1,2 / a,10,20", repeats=repeats)) == {"a": counts}


def test_a_row_without_a_score_is_no_vote_and_replaces_none(read):
    ratings = read("rater,image,score / x,a,5 / x,a, / x,b,NA")

    assert by_image(ratings) == {"a": [0, 0, 0, 0, 1], "b": [0] * 5}
    assert ratings.notes == ["Left out for having no score: rows 3, 4."]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("rater,image,score / x,a,3", "No score is above 3. The scale is taken as 1 to 5"),
        ("image,score / a,5", "every row counts as a vote"),
        ("rater,image,score / x,a.jpg,5 / y,A.JPG,5", "'a.jpg' and 'A.JPG' are spelled differently"),
        ("Pilot / image,c1,c2 / a,1,2", "Row 2 is taken as the header"),
        ("rater,image,score", "no rows below its header"),
    ],
)
def test_each_assumption_is_noted(read, text, note):
    (only,) = read(text).notes

    assert note in only


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("rater,image,score / x,a,6 / x,b,7", {}, "row 2, column C ('score'): '6' is not on the scale from 1 to 5"),
        ("rater,image,score / x,a,6 / x,b,7", {}, "pass --scale 7"),
        ("rater,image,score / x,a,0", {}, "add 1 to every score"),
        ("rater,image,score / x,a,3.5", {}, "row 2, column C ('score'): '3.5' is not a whole number"),
        ("rater,image,score / x,,3", {}, "row 2, column B ('image'): the image is missing"),
        ("rater,image,score / ,a,3", {}, "the rater is missing"),
        ("rater,image,score / x,a,3", {"scale": 100}, "from 2 to 20 points"),
        ("rater,image,score / x,a,3", {"score": "stars"}, "no column 'stars' for --score-column"),
        ("rater,image,score / x,a,3", {"score": "rater"}, "cannot be used for two things"),
        ("rater,image,rating,response / x,a,3,4", {}, "Choose one with --score-column"),
        ("rater,thing,score / x,a,3", {}, "--image-column"),
        ("image,score,count / a,3,40", {}, "a row stands for several votes"),
        ("rater,image,score,c1,c2 / x,a,1,2,3", {}, "--score-column or --count-columns"),
        ("image,ann,bob / a,3,4", {}, "no column is called 'score' or 'c1'"),
        ("image,c1,c2 / a,1,2 / a,1,2", {}, "row 3, column A ('image'): 'a' is also in row 2"),
        ("image,c1,c2 / a,1,", {}, "row 2, column C ('c2'): the count is missing"),
        ("image,c1,c2 / a,1,2", {"scale": 5}, "has 2 columns of counts"),
        ("image,c1,c2,c4 / a,1,2,3", {}, "do not number the answers from 1 up"),
        ("image,c0,c1,c2 / a,1,2,3", {}, "do not number the answers from 1 up"),
        ("image,1,2,3 / a,4,5,3 / b,1,2,2", {}, "one rater's votes each"),
        ("image,,, / a,40,60,100 / b,30,70,100", {}, "the total of the others"),
        ("image,, / a,800,600 / b,1200,800", {}, "--count-columns (all of these: B:C)"),
        ("a,1,2 / b,3,4", {"image": "A", "counts": "B:C"}, "row 1 looks like data"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(read, text, options, message):
    with pytest.raises(Refused, match=re.escape(message)):
        read(text, **options)


@needs_shared
def test_repeated_votes_are_resolved_as_sureal_resolves_them():
    with (SHARED / "ratings/sureal_avt_ai_appeal_2022_images.csv").open() as file:
        expected = {row["image"]: float(row["mos"]) for row in csv.DictReader(file)}

    ratings = read_ratings(SHARED / "ratings/avt_ai_appeal_2022.csv")

    means = ratings.counts @ [1, 2, 3, 4, 5] / ratings.counts.sum(axis=1)
    assert dict(zip(ratings.images, means, strict=True)) == pytest.approx(expected)
