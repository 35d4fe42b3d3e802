import csv

import pytest

from tests.support import SHARED, needs_shared, run_beholder


def test_votes_and_their_counts_give_the_same_table(tmp_path):
    counts, votes, output = tmp_path / "counts.csv", tmp_path / "votes.txt", tmp_path / "scores.csv"
    counts.write_text("image,c1,c2,c3,c4,c5\n=夕.jpg,8,12,17,24,39\nunseen.jpg,0,0,0,0,0\n", encoding="utf-8")
    scores = [1] * 8 + [2] * 12 + [3] * 17 + [4] * 24 + [5] * 39
    rows = [f"{rater}\t=夕.jpg\t{score}" for rater, score in enumerate(scores)]
    votes.write_text("\n".join(["Rater\tImage\tStars", *rows, "0\tunseen.jpg\t"]), encoding="utf-16")

    printed = run_beholder("score", counts)
    saved = run_beholder("score", votes, "--score-column", "stars", "-o", output)

    assert output.read_text(encoding="utf-8") == printed.stdout
    assert (saved.stdout, saved.stderr) == ("", "Note: Left out for having no score: row 102.\n")
    header, rated, unseen = csv.reader(printed.stdout.splitlines())
    assert ",".join(header) == "image,n,c1,c2,c3,c4,c5,mean,median,peak,mu,sd,fit,mu_ml,sd_ml,mu_paper,mu_low,mu_high"
    assert rated[:2] == ["'=夕.jpg", "100"]
    assert [float(cell) for cell in rated[7:12]] == pytest.approx([3.74, 4, 5, 4.880, 1.631], abs=0.001)
    assert unseen == ["unseen.jpg"] + ["0"] * 6 + [""] * 11


@needs_shared
def test_the_msc_file_as_published_scores_like_the_clean_one():
    published = run_beholder("score", SHARED / "ratings/msc_as_published.csv").stdout.splitlines()
    clean = run_beholder("score", SHARED / "ratings/msc_sample.csv").stdout.splitlines()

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

    done = run_beholder("score", votes, "-o", "votes.csv", cwd=tmp_path, check=False)

    assert "is the input" in done.stderr
    assert votes.read_text() == "rater,image,score\nx,a,4\n"
