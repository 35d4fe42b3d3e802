import csv
import io

import numpy as np
import pytest
from scipy import stats

from beholder.errors import Refused
from beholder.scoring.preference import Choices, paired_difference
from beholder.scoring.preference_planning import PairedPlan
from beholder.tables.choices import read_choices
from benchmarks.hypothesis import found, likert_false_positives, simulated_choices
from tests.cli.running import run_inline

DESIGN = (30, 20, 6)


def test_about_one_study_in_twenty_finds_an_effect_that_is_not_there():
    assert sum(found(DESIGN, 0.5, 1500)) == pytest.approx(0.05, abs=0.015)
    assert likert_false_positives(DESIGN, 1000) == pytest.approx(0.05, abs=0.02)


def test_a_planted_preference_is_found_as_often_as_the_planner_promised():
    plan = PairedPlan(*DESIGN)

    assert found(DESIGN, 0.6, 1000)[0] == pytest.approx(plan.power(0.6), abs=0.04)
    assert found(DESIGN, plan.smallest_share(), 1000)[0] == pytest.approx(0.8, abs=0.04)
    assert PairedPlan(2, 100, 1).smallest_share() is None


def test_the_interval_is_that_of_really_resampling_scenes_and_raters():
    random = np.random.default_rng(1)
    choices = simulated_choices(random, (80, 20, 10), 0.55, (0.15, 0.15))

    def variance(cluster):
        wins, votes = np.bincount(cluster, choices.preferred), np.bincount(cluster)
        drawn = random.integers(len(wins), size=(4000, len(wins)))
        return (wins[drawn].sum(1) / votes[drawn].sum(1)).var()

    error = np.sqrt(variance(choices.scene) + variance(choices.rater) - variance(np.arange(1600)))
    estimate = choices.share(np.ones(1600, bool))
    assert (estimate.high - estimate.low) / 2 == pytest.approx(1.98 * error, rel=0.04)


def test_a_clean_sweep_still_has_an_interval_and_two_scenes_have_none():
    choices = Choices(np.arange(50) // 5, np.arange(50) % 5, np.ones(50, bool))

    swept = choices.share(np.ones(50, bool))
    assert (swept.value, swept.high) == pytest.approx((1, 1))
    assert 0.3 < swept.low < 0.9
    assert np.isnan(choices.share(choices.scene < 2).low)


def test_with_a_new_rater_for_every_vote_the_difference_is_a_paired_t_test():
    scores, each = np.random.default_rng(2).integers(1, 6, (24, 9)).astype(float), np.arange(12)
    images = {"scene": np.tile(each, 2), "derived": each + 12, "originals": each}

    estimate = paired_difference(np.arange(216), np.repeat(np.arange(24), 9), scores.ravel(), **images)

    reference = stats.ttest_rel(scores[12:].mean(1), scores[:12].mean(1)).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(reference))


def test_compare_reads_a_spreadsheets_file_as_it_does_a_clean_one(tmp_path):
    rows = [(f"r{r}", f"s{s}", "é", int((r + 2 * s) % 5 > 1)) for r in range(6) for s in range(5)]
    clean, messy = tmp_path / "clean.csv", tmp_path / "messy.csv"
    clean.write_text(
        "rater,scene,condition,preferred\n" + "".join(f"{r},{s},{c},{p}\n" for r, s, c, p in rows), "utf-8"
    )
    lines = "".join(f"{str(bool(p)).upper()}; {s};{r};{c}\r\n" for r, s, c, p in reversed(rows))
    messy.write_text(f"Preferred;Scene;Rater ID;Condition\r\n{lines}NA;s1;r9;é\r\n;;;\r\n", "utf-16")

    printed = run_inline("compare", clean).stdout

    (row,) = csv.DictReader(io.StringIO(printed))
    assert (list(row)[:4], row["share"], row["votes"]) == (["condition", "share", "low", "high"], "0.600000", "30")
    assert run_inline("compare", messy).stdout == printed
    assert "is an input" in run_inline("compare", clean, "-o", clean, check=False).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rater,scene,condition,preferred\na,b,c,2\n", "row 2.*must be 1 where"),
        ("rater,scene,preferred\na,b,1\n", "no column condition"),
        ("rater,scene,condition,preferred\n", "no choices"),
        ("rater,scene,condition,preferred\n,b,c,1\n", "the rater is missing"),
    ],
)
def test_a_bad_table_of_choices_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "choices.csv").write_text(text)

    with pytest.raises(Refused, match=cause):
        read_choices(path)
