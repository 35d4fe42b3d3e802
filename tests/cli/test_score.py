import csv

import pytest

from tests.cli.running import run_inline
from tests.support import SHARED, needs_shared, run_beholder


def test_votes_give_the_table_of_their_counts_and_quality(tmp_path):
    counts, votes, output = tmp_path / "counts.csv", tmp_path / "votes.txt", tmp_path / "scores.csv"
    counts.write_text("image,c1,c2,c3,c4,c5\n=夕.jpg,8,12,17,24,39\nunseen.jpg,0,0,0,0,0\n", encoding="utf-8")
    scores = [1] * 8 + [2] * 12 + [3] * 17 + [4] * 24 + [5] * 39
    rows = [f"{rater}\t=夕.jpg\t{score}" for rater, score in enumerate(scores)]
    votes.write_text("\n".join(["Rater\tImage\tStars", *rows, "0\tunseen.jpg\t"]), encoding="utf-16")

    printed = run_inline("score", counts)
    saved = run_beholder("score", votes, "--score-column", "stars", "-o", output)

    lines = output.read_text(encoding="utf-8").splitlines()
    assert [line.rsplit(",", 3)[0] for line in lines] == printed.stdout.splitlines()
    assert lines[0].endswith(",quality,quality_low,quality_high")
    assert float(lines[1].split(",")[-3]) == pytest.approx(3.74, abs=0.1)
    assert lines[2].endswith(",,,")
    assert (saved.stdout, saved.stderr) == ("", "Note: Left out for having no score: row 102.\n")
    header, rated, unseen = csv.reader(printed.stdout.splitlines())
    assert ",".join(header) == "image,n,c1,c2,c3,c4,c5,mean,median,peak,mu,sd,fit,mu_ml,sd_ml,mu_paper,mu_low,mu_high"
    assert rated[:2] == ["'=夕.jpg", "100"]
    assert [float(cell) for cell in rated[7:12]] == pytest.approx([3.74, 4, 5, 4.880, 1.631], abs=0.001)
    assert unseen == ["unseen.jpg"] + ["0"] * 6 + [""] * 11


@needs_shared
def test_the_msc_file_as_published_scores_like_the_clean_one():
    published = run_inline("score", SHARED / "ratings/msc_as_published.csv").stdout.splitlines()
    clean = run_inline("score", SHARED / "ratings/msc_sample.csv").stdout.splitlines()

    shared = {line.split(",")[0] for line in published} & {line.split(",")[0] for line in clean}
    assert len(published) == 13
    assert len(shared) > 3
    assert {line for line in published if line.split(",")[0] in shared} <= set(clean)


def test_a_bad_value_names_its_row_and_leaves_the_output_alone(tmp_path):
    votes, output = tmp_path / "votes.csv", tmp_path / "scores.csv"
    votes.write_text("rater,image,score\nx,a,4\nx,b,good\n")
    output.write_text("earlier")

    done = run_beholder("score", votes, "-o", output, check=False)

    assert (done.returncode, done.stderr) == (
        1,
        f"Error: {votes}, row 3, column C ('score'): 'good' is not a number.\n",
    )
    assert output.read_text() == "earlier"


def test_the_input_is_never_overwritten(tmp_path):
    votes = tmp_path / "votes.csv"
    votes.write_text("rater,image,score\nx,a,4\n")

    done = run_inline("score", votes, "-o", "votes.csv", cwd=tmp_path, check=False)

    assert "is an input" in done.stderr
    assert votes.read_text() == "rater,image,score\nx,a,4\n"


@needs_shared
def test_the_planted_raters_are_flagged_whatever_the_order_of_the_rows(tmp_path):
    header, *rows = (SHARED / "ratings/nflx_public_4outliers.csv").read_text().splitlines()
    results = []
    for ordered in (rows, rows[::-1]):
        (tmp_path / "votes.csv").write_text("\n".join([header, *ordered]))
        scores = run_inline("score", tmp_path / "votes.csv", "--raters", tmp_path / "raters.csv").stdout
        raters = (tmp_path / "raters.csv").read_text().splitlines()
        results.append((sorted(scores.splitlines()), sorted(raters)))

    assert results[0] == results[1]
    assert raters[0].startswith("rater,n,bias,inconsistency,flagged,")
    assert {row["rater"] for row in csv.DictReader(raters) if row["flagged"] == "true"} == {"27", "28", "29", "30"}


@pytest.mark.parametrize(("fast", "slow", "flagged"), [("180", '"1,200"', ["0"]), ("0.18", "1.2", [])])
def test_response_times_are_evidence_unless_they_are_in_seconds(tmp_path, fast, slow, flagged):
    rows = [
        f"{rater},{image},{1 + image % 5},{slow if rater else fast}" for rater in range(4) for image in range(10)
    ] + ["4,0,1,"]
    (tmp_path / "votes.csv").write_text("\n".join(["rater,image,score,response_ms", *rows]))

    done = run_inline("score", tmp_path / "votes.csv", "--raters", tmp_path / "raters.csv")

    raters = csv.DictReader((tmp_path / "raters.csv").read_text().splitlines())
    assert [row["rater"] for row in raters if row["behavioural"] == "true"] == flagged
    assert ("too short to be milliseconds" in done.stderr) == (not flagged)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--raters", "counts.csv"], "is an input"),
        (["--raters", "out.csv", "-o", "./out.csv"], "its own file"),
        (["--raters", "out.csv"], "names no raters"),
    ],
)
def test_a_raters_table_that_cannot_be_written_is_refused(tmp_path, options, message):
    (tmp_path / "counts.csv").write_text("image,c1,c2\na,3,4\n")

    assert message in run_inline("score", "counts.csv", *options, cwd=tmp_path, check=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["counts.csv"]


@pytest.mark.parametrize(("cell", "last"), [("true", ",simulated"), ("TRUE", ",simulated"), ("false", "")])
def test_what_is_made_from_simulated_votes_says_so(tmp_path, cell, last):
    (tmp_path / "votes.csv").write_text(f"rater,image,score,simulated\na,x,4,false\nb,x,2,{cell}\n")
    (tmp_path / "choices.csv").write_text(f"rater,scene,condition,preferred,Simulated\na,x,c,1,{cell}\n")

    scores = run_inline("score", "votes.csv", "--raters", "raters.csv", cwd=tmp_path).stdout
    shares = run_inline("compare", "choices.csv", cwd=tmp_path).stdout

    raters = (tmp_path / "raters.csv").read_text()
    for table, own in ((scores, "quality_high"), (raters, "reasons"), (shares, "raters")):
        header, *rows = table.splitlines()
        assert header.endswith(own + last)
        assert {row.endswith(",true") for row in rows} == {bool(last)}
