"""The report as HTML. One body serves the site and the self-contained file; only its links differ."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from beholder.reporting.analysis import Analysis
from beholder.reporting.correlations import LARGE_SHIFT, SIGN_CHANGE, UNCERTAIN
from beholder.reporting.figures import metric_figure_name, plan_figures
from beholder.reporting.formats import fixed, p_value, significant, span
from beholder.reporting.markup import Markup, join, table, tag
from beholder.reporting.statistics import MIN_SCENES, RESAMPLES

_MOST_LISTED = 200
_SECTIONS = {
    "correlations": "Correlations with beauty",
    "reliability": "How far to trust the scores",
    "scores": "Scores",
    "shape": "Inverted U",
    "edits": "What edits change",
    "ugly": "Among the ugly",
    "matrix": "Metrics with each other",
    "metrics": "Each metric",
    "record": "Record",
}


@dataclass(frozen=True)
class Page:
    analysis: Analysis
    link: Callable[[str], str]
    """The address of a file, given its path in the bundle."""
    picture: Callable[[int], str | None]
    """The address of a thumbnail, given the image's row."""

    def body(self) -> Markup:
        sections = [
            tag("section", tag("h2", title), *getattr(self, f"_{name}")(), id=name, class_="card")
            for name, title in _SECTIONS.items()
        ]
        contents = tag("nav", *(tag("a", title, href=f"#{name}") for name, title in _SECTIONS.items()), class_="row")
        return tag("div", tag("section", *self._summary(), contents, class_="card"), *sections, class_="report stack")

    def _download(self, path: str, label: str) -> Markup:
        name = "simulated-" * bool(self.analysis.warning) + path.partition("/")[2]
        return tag("a", label, href=self.link(path), download=name, class_="button small")

    def _csv(self, *names: str) -> Markup:
        links = [self._download(f"tables/{name}.csv", f"{name}.csv") for name in names if self.analysis.tables[name]]
        warning = [tag("span", "simulated", class_="badge simulated")] if self.analysis.warning else []
        return tag("div", *links, *warning, class_="row")

    def _figure(self, name: str, caption: str) -> Markup:
        if name not in plan_figures(self.analysis):
            return Markup()
        image = tag("img", src=self.link(f"figures/{name}.svg"), alt=caption)
        links = [self._download(f"figures/{name}.{kind}", kind.upper()) for kind in ("svg", "png")]
        below = tag("figcaption", tag("small", caption, class_="grow"), tag("div", *links, class_="row"), class_="row")
        return tag("figure", tag("div", image, class_="scroll"), below)

    def _summary(self) -> list[Markup]:
        analysis, about = self.analysis, self.analysis.about
        counts = {name: f"{about[name]:,}" for name in ("images", "unmodified", "scenes", "votes")}
        counts["reliability"] = fixed(analysis.tables["reliability"][0]["reliability"], 2) or "unknown"
        parts = [tag("p", analysis.warning, class_="note warning")] if analysis.warning else []
        stats = (tag("div", tag("strong", count), tag("small", name)) for name, count in counts.items())
        parts.append(tag("div", *stats, class_="stats"))
        rows = analysis.tables["correlations"]
        clear = [row for row in rows if row["all_p_holm"] < 0.05 and row["all_low"] * row["all_high"] > 0]
        strongest = sorted(clear, key=lambda row: -abs(row["all_r"]))[:3]
        named = ", ".join(f"{row['title']} (r = {fixed(row['all_r'], 2)})" for row in strongest)
        symbol = analysis.sample.symbol
        findings = [
            f"Most closely related to {symbol}: {named}." if named else f"No metric is clearly related to {symbol}."
        ]
        findings += [
            f"{row['title']} changes sign: r = {fixed(row['unmodified_r'], 2)} among unmodified images, and "
            f"{fixed(row['all_r'], 2)} among all."
            for row in rows
            if row["mark"] == SIGN_CHANGE
        ]
        if left_out := len(analysis.tables["left_out"]):
            findings.append(f"Rows or files that could not be used: {left_out:,}. They are listed under Record.")
        parts += [tag("p", finding) for finding in findings]
        if analysis.notes:
            parts.append(tag("ul", *(tag("li", note) for note in analysis.notes), class_="soft"))
        return parts

    def _correlations(self) -> list[Markup]:
        analysis, about = self.analysis, self.analysis.about
        sets = {"all": f"All images ({about['images']:,})"}
        if not analysis.sample.all_unmodified:
            sets["unmodified"] = f"Unmodified ({about['unmodified']:,})"
        if other := about["comparison"]:
            sets["comparison"] = f"{other['name']} ({other['images']:,}{', simulated' * other['simulated']})"
        rows = []
        for index, row in enumerate(analysis.tables["correlations"]):
            name = [tag("a", row["title"], href=f"#{metric_figure_name(analysis, index)}")]
            if mark := row["mark"]:
                style = {SIGN_CHANGE: "failed", UNCERTAIN: ""}.get(mark, "warning")
                name.append(tag("span", mark, class_=f"badge {style}"))
            cells: list[str] = [tag("div", *name, class_="row")]
            for key in sets:
                cells += [
                    _above(tag("b", fixed(row[f"{key}_r"])), span(row[f"{key}_low"], row[f"{key}_high"])),
                    _above(p_value(row[f"{key}_p"]), p_value(row[f"{key}_p_holm"])),
                    fixed(row[f"{key}_rho"]),
                ]
            rows.append(cells)
        header = ["Metric", *[_above("Pearson's r", "95% interval"), _above("p", "Holm's p"), "Spearman"] * len(sets)]
        return [
            _explain(
                f"Pearson's r and Spearman's ρ between each metric and {analysis.sample.symbol} (the paper's Table 5). "
                f"Below r is its 95% interval from {RESAMPLES:,} resamples of whole scenes. Trust it over p, which "
                "takes images as independent. Holm's p allows for the number of metrics. A sign change needs both "
                f"intervals clear of 0; a large shift is at least {LARGE_SHIFT}, with an interval clear of 0."
            ),
            table(header, rows, spans=[("", 1), *((label, 3) for label in sets.values())]),
            self._csv("correlations"),
            self._figure("correlations", "Each metric's correlation with beauty."),
        ]

    def _reliability(self) -> list[Markup]:
        rows = [
            [row["set"].capitalize(), f"{row['images']:,}"]
            + [fixed(row[column]) for column in ("split_half_r", "reliability", "ceiling")]
            for row in self.analysis.tables["reliability"]
        ]
        return [
            _explain(
                "Each image's votes are split in two at random, the halves are scored, and their r is averaged over "
                "the splits. Reliability is that r stepped up to all the votes (Spearman–Brown). Its square root is "
                "the ceiling: no metric can be expected to correlate more closely with these scores. Cells are empty "
                f"with fewer than {MIN_SCENES} images of two votes or more, or where the halves do not agree at all."
            ),
            table(["Set", "Images", "Split-half r", "Reliability", "Ceiling on r"], rows),
            self._csv("reliability"),
        ]

    def _scores(self) -> list[Markup]:
        return [
            self._figure("distribution", f"Images by {self.analysis.sample.symbol} and kind (the paper's Figure 5)."),
            self._figure("estimators", "μ against the median, peak and mean of the votes (the paper's Figure A1)."),
            self._csv("distribution", "estimators", "images"),
        ]

    def _shape(self) -> list[Markup]:
        found = self.analysis.tables["inverted_u"]
        found = [row for row in found if row["images"] == "all" or not self.analysis.sample.all_unmodified]
        peaked = [f"{row['title']} ({row['images']} images)" for row in found if row["inverted_u"]]
        rows = [
            [row["title"], row["images"], *(significant(row[key]) for key in ("split", "slope_below", "slope_above"))]
            + [p_value(row[key]) for key in ("p", "p_holm")]
            for row in found
        ]
        verdict = f"Beauty rises and then falls with: {', '.join(peaked)}." if peaked else "No inverted U is found."
        if all(row["inverted_u"] is None for row in found):
            verdict = f"The test needs {MIN_SCENES} scenes with varying values on each side of the peak."
        return [
            _explain(
                "One line is fitted below the likeliest peak and one above it. An inverted U needs the first to rise "
                "and the second to fall, so p is the larger of theirs (by a jackknife over scenes), or else 1."
            ),
            tag("p", verdict),
            _folded(
                table(["Metric", "Images", "Split at", "Slope below", "Slope above", "p", "Holm p"], rows, texts=2)
            ),
            self._csv("inverted_u"),
        ]

    def _edits(self) -> list[Markup]:
        if not (found := self.analysis.tables["changes"]):
            return [tag("p", "No rated image is an edit of a known source, so there are no changes to show.")]
        rows = [
            [row["title"], row["goal"], f"{row['pairs']:,}"]
            + [significant(row[key]) for key in ("source_mean", "edit_mean", "change")]
            + [fixed(row["change_in_sd"], 2), p_value(row["p"]), p_value(row["p_holm"])]
            for row in found
        ]
        return [
            _explain("Each edit against its own source, by a paired t-test in which each scene counts once."),
            self._figure("changes", "Each metric's change from source to edit, by goal."),
            _folded(
                table(["Metric", "Goal", "Pairs", "Source", "Edit", "Change", "In SDs", "p", "Holm p"], rows, texts=2)
            ),
            self._csv("changes"),
        ]

    def _ugly(self) -> list[Markup]:
        sample, found = self.analysis.sample, self.analysis.tables["ugly"]
        among = f"{sample.symbol} ≤ {sample.ugly_limit:g}"
        if not any(row["modified_n"] and row["unmodified_n"] for row in found):
            return [tag("p", f"This needs both modified and unmodified images with {among}."), self._csv("ugly")]
        rows = [
            [
                row["title"],
                *(significant(row[key]) for key in ("modified_mean", "unmodified_mean", "difference")),
                fixed(row["difference_in_sd"], 2),
                p_value(row["p"]),
                p_value(row["p_holm"]),
            ]
            for row in found
        ]
        return [
            _explain(
                f"Do images that were made ugly differ from those found so? Welch's test among those with {among}."
            ),
            self._figure("ugly", f"Modified against unmodified images with {among} (the paper's section 4)."),
            _folded(table(["Metric", "Modified", "Unmodified", "Difference", "In SDs", "p", "Holm p"], rows)),
            self._csv("ugly"),
        ]

    def _matrix(self) -> list[Markup]:
        caption = "Pearson's r between metrics, over all images (the paper's Figure A12). Each p is in the table."
        return [self._figure("matrix", caption), self._csv("metric_correlations")]

    def _metrics(self) -> list[Markup]:
        analysis, groups = self.analysis, list(self.analysis.sample.groups)
        pairs = list(combinations(groups, 2))
        rows = [
            [row["title"], *(significant(row[f"{name}_mean"]) for name in groups), significant(row["f"])]
            + [p_value(row[key]) for key in ("p", *(f"p_{a}_{b}" for a, b in pairs))]
            for row in analysis.tables["groups"]
        ]
        header = ["Metric", *groups, "F", "p", *(_above(a, f"and {b}") for a, b in pairs)]
        spans = [("", 1), ("Mean", len(groups)), ("ANOVA", 2), ("Tukey–Kramer p", len(pairs))]
        parts = [
            _explain(
                "The three panels of the paper's Figure 6. Yellow points lie where images are densest. Boxes span the "
                "quartiles, whiskers reach the last value within 1.5 boxes, and brackets give Tukey–Kramer's p. The "
                "uglified group includes the auto-uglified. An ANOVA needs two groups of two images or more."
            ),
            _folded(table(header, rows, spans=spans)),
            self._csv("groups", "extremes"),
        ]
        for index, feature in enumerate(analysis.sample.database.features):
            name = metric_figure_name(analysis, index)
            ends = tag("div", *(self._end(feature.name, end) for end in ("lowest", "highest")), class_="columns")
            figure = self._figure(name, feature.description or feature.title)
            parts.append(tag("article", tag("h3", feature.title), figure, ends, id=name, class_="stack tight"))
        return parts

    def _end(self, metric: str, end: str) -> Markup:
        tiles, sample = [], self.analysis.sample
        for row in self.analysis.tables["extremes"]:
            if (row["metric"], row["end"]) == (metric, end):
                image = [tag("img", src=address, alt="")] if (address := self.picture(row["row"])) else []
                score = f"{'μ' if sample.score == 'mu' else 'mean'} {fixed(row[sample.score], 1)}"
                lines = [tag("span", row["image"], class_="name"), tag("b", significant(row["value"]))]
                lines += [tag("small", score), tag("small", row["kind"])]
                tiles.append(tag("li", *image, tag("div", *lines, class_="caption"), class_="tile", title=row["image"]))
        return tag("div", tag("small", end.capitalize()), tag("ul", *tiles, class_="grid ends")) if tiles else Markup()

    def _record(self) -> list[Markup]:
        about, parts = self.analysis.about, []
        if left_out := self.analysis.tables["left_out"]:
            rows = [[row["name"], row["cause"], row["database"]] for row in left_out[:_MOST_LISTED]]
            title = (
                f"Left out (the first {len(rows)} of {len(left_out):,})" if len(rows) < len(left_out) else "Left out"
            )
            parts += [tag("h3", title), table(["Name", "Cause", "Database"], rows, texts=3), self._csv("left_out")]
        facts = {
            "Score": f"{self.analysis.sample.symbol}, on a scale of {about['points']} points",
            "Seed": str(about["options"]["seed"]),
            "Versions": ", ".join(f"{name} {version}" for name, version in about["versions"].items()),
            "Metrics": ", ".join(f"{name} {version}" for name, version in about["metrics"].items()),
            "The paper": "Parraga et al., “Aesthetics Without Semantics”",
        }
        return [
            *parts,
            tag("dl", *(join([tag("dt", name), tag("dd", fact)]) for name, fact in facts.items()), class_="facts"),
        ]


def _explain(text: str) -> Markup:
    return tag("p", text, class_="soft readable")


def _folded(content: Markup) -> Markup:
    return tag("details", tag("summary", "Show the table"), content)


def _above(main: str, below: str) -> Markup:
    return join([main, tag("small", below)])
