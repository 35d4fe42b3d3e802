import base64
import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from beholder.errors import Refused
from beholder.reporting.analysis import analyse
from beholder.reporting.bundle import build_files, summary
from beholder.reporting.database import NO_SOURCE, Database, Feature, Omission
from beholder.reporting.options import Options
from tests.reporting.planted import planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

MARKUP = "<script>$\\x$</script>"


@pytest.fixture(scope="module")
def analysis():
    return analyse(planted()[0], planted(60, seed=1, votes=10, metrics=["steady"])[0])


def by_metric(analysis, table, **only):
    return {row["metric"]: row for row in analysis.tables[table] if only.items() <= row.items()}


def small(counts, kinds=None, **values):
    rows = np.arange(len(counts))
    features = [Feature(name, name, "1", "", np.array(column, dtype=float)) for name, column in values.items()]
    kinds = np.array(kinds or ["original"] * len(rows))
    return Database("small", list(map(str, rows)), np.array(counts), kinds, rows, 0 * rows + NO_SOURCE, features)


def test_a_planted_sign_change_is_found_and_marked(analysis):
    rows = by_metric(analysis, "correlations")

    assert rows["flips"]["all_high"] < -0.3 < 0.5 < rows["flips"]["unmodified_low"]
    assert (rows["flips"]["mark"], rows["shifts"]["mark"]) == ("sign change", "large shift")
    assert rows["unrelated"]["mark"] in ("", "signs differ, uncertain")
    peaks = by_metric(analysis, "inverted_u", images="unmodified")
    assert [name for name, row in peaks.items() if row["inverted_u"]] == ["peaked"]


def test_revised_and_control_images_stay_out_unless_asked_for(analysis):
    database = analysis.sample.database
    kept = ~np.isin(database.kinds, ["revised", "control"])
    expected = stats.pearsonr(database.features[0].values[kept], analysis.estimates["mu"][kept])

    row = analysis.tables["correlations"][0]
    assert (row["all_n"], row["all_r"], row["all_p"]) == pytest.approx((kept.sum(), *expected), rel=1e-6, abs=0)
    assert analyse(database, options=Options(revised=True)).tables["correlations"][0]["all_n"] == len(kept)


def test_changes_groups_and_the_ugly_are_of_the_right_images(analysis):
    database, mu = analysis.sample.database, analysis.estimates["mu"]
    values, kinds = database.features[0].values, database.kinds
    uglified = np.isin(kinds, ["uglified", "auto-uglified"])

    assert by_metric(analysis, "changes", goal="uglified")["flips"]["change"] == pytest.approx(5, abs=0.4)
    assert by_metric(analysis, "changes", goal="beautified")["flips"]["change"] == pytest.approx(0, abs=0.4)
    assert by_metric(analysis, "groups")["flips"]["uglified_mean"] == pytest.approx(values[uglified].mean())
    ugly = by_metric(analysis, "ugly")["flips"]
    assert ugly["unmodified_mean"] == pytest.approx(values[(mu <= 2.5) & (kinds == "original")].mean())
    assert ugly["modified_n"] == ((mu <= 2.5) & (kinds != "original")).sum()
    assert analysis.tables["extremes"][0]["value"] == values[np.isfinite(mu)].min()


def test_the_comparison_has_its_own_score_and_empty_cells_for_metrics_it_lacks(analysis):
    rows = by_metric(analysis, "correlations")

    assert (analysis.about["score"], analysis.about["comparison"]["score"]) == ("mu", "mean")
    assert rows["steady"]["comparison_r"] > 0.5
    assert np.isnan(rows["flips"]["comparison_r"])


def test_the_seed_settles_the_report():
    database = planted(40, metrics=["steady"])[0]
    first, again, other = (summary(analyse(database, options=Options(seed=seed))) for seed in (3, 3, 4))

    assert first == again
    assert first["about"]["options"]["seed"] == 3
    assert first["tables"]["correlations"] != other["tables"]["correlations"]


def test_the_html_file_holds_everything_says_simulated_and_keeps_text_as_text():
    database = planted(60, metrics=["flips"])[0]
    feature = database.features[0]._replace(name=f"../{MARKUP}", title=MARKUP, description=MARKUP)
    texts = {"name": MARKUP, "images": [f"={MARKUP}"] * len(database.images), "notes": [MARKUP]}
    database = replace(database, features=[feature], omissions=[Omission(MARKUP, MARKUP)], **texts)

    files = build_files(analyse(database, database), lambda row: None)

    html = files["report.html"].decode()
    assert "<script" not in html
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:href|src)="([^"]*)', html))
    assert "figures/metric-1.png" in files
    for path, content in files.items():
        assert path.startswith("report.") or base64.b64encode(content).decode() in html, path
        if path.endswith(".svg"):
            assert b"Simulated votes" in content
            assert b"<script" not in content
        elif path.endswith(".csv"):
            assert {row["simulated"] for row in csv.DictReader(io.StringIO(content.decode()))} == {"true"}
            assert b"\n=" not in content
        elif path.endswith(".png"):
            picture = Image.open(io.BytesIO(content))
            assert (picture.width, round(picture.info["dpi"][0])) == (2160, 300)
    assert 0 < float(next(csv.DictReader(io.StringIO(files["tables/correlations.csv"].decode())))["all_p"]) < 1e-6


@pytest.mark.parametrize(
    ("database", "note"),
    [
        (small([[1, 0, 0]], a=[1]), "needs at least 4 images"),
        (small(np.eye(3, dtype=int), ["original", "uglified", "beautified"], a=[1, 2, 4]), "needs at least 4 images"),
        (small([[5, 5]] * 25, a=range(25)), "the same score"),
        (small([[n, 30 - n] for n in range(25)], a=[0.1] * 25, b=[np.nan] * 25), "a is the same for every image"),
    ],
    ids=["one image", "three images", "one score", "constant and missing"],
)
def test_degenerate_input_gives_empty_cells_and_a_note(database, note):
    record = json.loads(build_files(analyse(database), lambda row: None)["report.json"])

    assert note in " ".join(record["notes"])
    for row in record["tables"]["correlations"]:
        assert {cell for column, cell in row.items() if column not in ("metric", "title") and "_n" not in column} == {
            None,
            "",
        }
    assert {row["p"] for name in ("groups", "ugly", "inverted_u") for row in record["tables"][name]} == {None}


def test_a_database_with_no_votes_is_refused():
    with pytest.raises(Refused, match="no image has a vote"):
        analyse(small([[0, 0]], a=[1]))
