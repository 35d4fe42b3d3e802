"""The report's figures."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from textwrap import fill, shorten

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from beholder.reporting import canvas
from beholder.reporting.analysis import FINE_BINS, Analysis, count_in_bins
from beholder.reporting.canvas import COLOURS, boxes, density_scatter, new_figure, padded, place, say, score_axis
from beholder.reporting.formats import fixed, p_statement, significant
from beholder.reporting.statistics import varies

_LABELS = {"original": "unmodified", "mu": "μ"}
_MOST_NUMBERED_METRICS = 26


def metric_figure_name(analysis: Analysis, index: int) -> str:
    """A file name that no column's name can make unsafe or the same as another's."""
    name = analysis.sample.database.features[index].name
    return f"metric_{name}" if re.fullmatch(r"[a-z0-9_]{1,50}", name) else f"metric-{index + 1}"


def plan_figures(analysis: Analysis) -> dict[str, Callable[[], Figure]]:
    plan = {"correlations": _correlations, "distribution": _distribution, "estimators": _estimators, "matrix": _matrix}
    if any(np.isfinite(row["change_in_sd"]) for row in analysis.tables["changes"]):
        plan["changes"] = _changes
    if any(np.isfinite(row["difference_in_sd"]) for row in analysis.tables["ugly"]):
        plan["ugly"] = _ugly
    return {name: partial(draw, analysis) for name, draw in plan.items()} | {
        metric_figure_name(analysis, index): partial(_panels, analysis, index)
        for index in range(len(analysis.sample.database.features))
    }


def draw_figures(analysis: Analysis) -> Iterator[tuple[str, bytes, bytes]]:
    """Each figure's name, SVG and PNG."""
    for name, draw in plan_figures(analysis).items():
        with matplotlib.style.context(["default", canvas.STYLE]), warnings.catch_warnings():
            # The SVG keeps such a character as text, so nothing is lost.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = draw()
            if analysis.warning:
                canvas.stamp(figure, analysis.warning)
            files = canvas.as_svg(figure), canvas.as_png(figure)
        yield name, *files


def _short(text: str, width: int = 34) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _panels(analysis: Analysis, index: int) -> Figure:
    """The paper's Figure 6."""
    sample, figure = analysis.sample, new_figure(2.75)
    feature, row = sample.database.features[index], analysis.tables["correlations"][index]
    low, high = padded(sample.values(feature, sample.used))
    # Tukey–Kramer's brackets need the top of the last panel.
    limits = low, high + 0.14 * (high - low) * np.isfinite(analysis.tables["groups"][index]["f"])
    panels = [place(figure, left, 0.45, width, 1.8) for left, width in ((0.68, 1.95), (2.8, 1.95), (4.92, 2.2))]
    for axes in panels:
        axes.set_ylim(limits)
        axes.tick_params(labelleft=axes is panels[0])
    panels[0].set_ylabel(fill(shorten(feature.title, 68, placeholder="…"), 36))
    for axes, letter, (name, subset) in zip(panels, "AB", sample.subsets.items(), strict=False):
        rows = subset & np.isfinite(feature.values)
        x, y, r = sample.scores[rows], feature.values[rows], row[f"{name}_r"]
        score_axis(axes, sample.database.points, sample.symbol)
        density_scatter(axes, x, y)
        finding = "r is undefined"
        if np.isfinite(r):
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, y.mean() + r * y.std() / x.std() * (ends - x.mean()), color="#c1272d", linewidth=0.9)
            finding = f"r = {fixed(r)}, {p_statement(row[f'{name}_p'])}"
        if not len(x):
            say(axes, "No images")
        axes.set_title(f"{letter}  {name.capitalize()} images (n = {len(x):,})\n{finding}")
    _groups(panels[2], analysis, index)
    return figure


def _groups(axes: Axes, analysis: Analysis, index: int) -> None:
    sample, row = analysis.sample, analysis.tables["groups"][index]
    names = list(sample.groups)
    groups = [sample.values(sample.database.features[index], group) for group in sample.groups.values()]
    boxes(axes, groups, range(len(names)), [COLOURS[name] for name in names], width=0.55, upright=True)
    labels = [f"{name}\nn = {len(values):,}" for name, values in zip(names, groups, strict=True)]
    axes.set_xticks(range(len(names)), labels, fontsize=7 if len(names) == 3 else 5)
    axes.set_xlim(-0.6, len(names) - 0.4)
    finding = f"F = {significant(row['f'])}, {p_statement(row['p'])}" if np.isfinite(row["f"]) else "No ANOVA"
    axes.set_title(f"C  Groups\n{finding}")
    for (first, a), (second, b) in combinations(enumerate(names[:3]), 2):
        if np.isfinite(p := row[f"p_{a}_{b}"]):
            height, where = 0.95 if second - first == 2 else 0.88, axes.get_xaxis_transform()
            ends = np.repeat([first + 0.04, second - 0.04], 2)
            axes.plot(ends, height - np.array([0.015, 0, 0, 0.015]), c="black", lw=0.5, transform=where)
            size = 6 if len(names) == 3 else 5
            axes.text(ends.mean(), height + 0.008, p_statement(p), transform=where, ha="center", va="bottom", size=size)


def _metric_rows(analysis: Analysis, label: str, legend: dict[str, str]) -> tuple[Figure, Axes]:
    """A figure with a line for each metric."""
    titles = [_short(feature.title) for feature in analysis.sample.database.features]
    height = 0.22 * len(titles) + 0.1
    figure = new_figure(height + 0.85)
    axes = place(figure, 1.95, 0.42, 5.05, height)
    axes.set_yticks(range(len(titles)), titles)
    axes.set(ylim=(len(titles) - 0.5, -0.5), xlabel=label)
    for line in range(0, len(titles), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f4f3", linewidth=0, zorder=0)
    axes.axvline(0, color="#596464", linewidth=0.6, zorder=0.5)
    handles = [Patch(color=colour, label=name) for name, colour in legend.items()]
    axes.legend(handles=handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0.2, handlelength=1)
    return figure, axes


def _dots(analysis: Analysis, label: str, series: dict[str, tuple[str, list[list[float]]]]) -> Figure:
    """For each series, its colour and each metric's value, low end and high end."""
    figure, axes = _metric_rows(analysis, label, {name: colour for name, (colour, _) in series.items()})
    for number, (colour, rows) in enumerate(series.values()):
        values, lows, highs = np.array(rows).T
        lines = np.arange(len(values)) + 0.75 * ((number + 0.5) / len(series) - 0.5)
        axes.hlines(lines, lows, highs, color=colour, linewidth=1)
        axes.plot(values, lines, "osD^v"[number], color=colour, markersize=3)
    return figure


def _correlations(analysis: Analysis) -> Figure:
    sets = {"all": ("all images", "#1d2424")}
    if not analysis.sample.all_unmodified:
        sets["unmodified"] = ("unmodified images", COLOURS["original"])
    if analysis.comparison:
        sets["comparison"] = (f"comparison: {_short(analysis.comparison.database.name)}", "#2f7fc1")
    rows = analysis.tables["correlations"]
    series = {
        label: (colour, [[row[f"{name}_{column}"] for column in ("r", "low", "high")] for row in rows])
        for name, (label, colour) in sets.items()
    }
    return _dots(analysis, f"Pearson's r with {analysis.sample.symbol}, and its 95% interval", series)


def _changes(analysis: Analysis) -> Figure:
    series: dict[str, tuple[str, list[list[float]]]] = {}
    for row in analysis.tables["changes"]:
        values = [row[column] / row["unmodified_sd"] for column in ("change", "low", "high")]
        series.setdefault(row["goal"], (COLOURS[row["goal"]], []))[1].append(values)
    return _dots(analysis, "Change from source to edit, in SDs of the unmodified images, and its 95% interval", series)


def _ugly(analysis: Analysis) -> Figure:
    sample = analysis.sample
    ugly = sample.scores <= sample.ugly_limit
    sets = {"modified": ugly & sample.modified, "unmodified": ugly & sample.groups["unmodified"]}
    label = f"Standard score among the images with {sample.symbol} ≤ {sample.ugly_limit:g}"
    figure, axes = _metric_rows(analysis, label, {f"{name} (n = {sets[name].sum():,})": COLOURS[name] for name in sets})
    axes.use_sticky_edges = False
    for offset, (name, rows) in zip((-0.2, 0.2), sets.items(), strict=True):
        groups = []
        for feature in sample.database.features:
            every = sample.values(feature, ugly)
            groups.append((sample.values(feature, rows) - every.mean()) / every.std() if varies(every) else every[:0])
        lines = [line + offset for line in range(len(groups))]
        boxes(axes, groups, lines, [COLOURS[name]] * len(groups), width=0.32, upright=False)
    return figure


def _distribution(analysis: Analysis) -> Figure:
    """The paper's Figure 5."""
    sample, figure = analysis.sample, new_figure(2.9)
    for left, letter, per_point in ((0.6, "A", 1), (4.15, "B", FINE_BINS)):
        axes = place(figure, left, 0.7, 2.9, 1.85)
        rows = [row for row in analysis.tables["distribution"] if row["bins_per_point"] == per_point]
        centres, below = [(row["from"] + row["to"]) / 2 for row in rows], np.zeros(len(rows))
        for kind in (kind for kind in rows[0] if kind in COLOURS):
            counts = [row[kind] for row in rows]
            label = _LABELS.get(kind, kind) if per_point == 1 else None
            axes.bar(centres, counts, 0.88 / per_point, below.copy(), color=COLOURS[kind], label=label)
            below += counts
        score_axis(axes, sample.database.points, sample.symbol)
        axes.set(ylabel="Images", title=f"{letter}  {len(rows)} bins", ylim=(0, 1.05 * below.max()))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="lower center", ncols=7, handlelength=1)
    return figure


def _estimators(analysis: Analysis) -> Figure:
    """The paper's Figure A1."""
    points, used, figure = analysis.sample.database.points, analysis.sample.used, new_figure(5.1)
    axes = place(figure, 0.6, 2.9, 2.9, 1.85)
    colours = ["#2f7fc1", "#d9622b", "#8a9190", "#e0b33a"]
    for number, (name, values) in enumerate(analysis.estimates.items()):
        centres = np.arange(1, points + 1) + 0.21 * (number - 1.5)
        axes.bar(centres, count_in_bins(values, points, 1), 0.2, color=colours[number], label=_LABELS.get(name, name))
    score_axis(axes, points, "Score")
    axes.set(ylabel="Images", title="A  Images by each score")
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.margins(y=0.2)
    axes.legend(ncols=4, loc="upper center", handlelength=1, columnspacing=1, borderaxespad=0)
    fits = {row["estimator"]: row["r_squared_with_mu"] for row in analysis.tables["estimators"]}
    for letter, name, left, bottom in (("B", "median", 4.15, 2.9), ("C", "peak", 0.6, 0.45), ("D", "mean", 4.15, 0.45)):
        axes = place(figure, left, bottom, 2.9, 1.85)
        score_axis(axes, points, "μ")
        fit = f", R² = {fixed(fits[name])}" if np.isfinite(fits[name]) else ""
        axes.set(ylim=axes.get_xlim(), ylabel=name.capitalize(), title=f"{letter}  {name.capitalize()} against μ{fit}")
        axes.set_yticks(axes.get_xticks())
        density_scatter(axes, analysis.estimates["mu"][used], analysis.estimates[name][used])
        axes.axline((1, 1), slope=1, color="#8a9190", linewidth=0.5, linestyle="--")
    return figure


def _matrix(analysis: Analysis) -> Figure:
    """The paper's Figure A12."""
    features = analysis.sample.database.features
    titles, position = (
        [_short(found.title) for found in features],
        {found.name: at for at, found in enumerate(features)},
    )
    scores = {"all": analysis.sample.symbol}
    if other := analysis.comparison:
        scores["comparison"] = _short(f"{other.symbol} in {other.database.name}")
    r, p = np.full((2, len(titles) + len(scores), len(titles)), np.nan)
    for row in analysis.tables["metric_correlations"]:
        cell = position[row["other"]], position[row["metric"]]
        r[cell], p[cell] = row["r"], row["p"]
    for line, name in enumerate(scores, start=len(titles)):
        r[line], p[line] = np.array([[row[f"{name}_r"], row[f"{name}_p"]] for row in analysis.tables["correlations"]]).T
    r, p = r[1:], p[1:]
    side = min(0.45, 5.1 / len(titles))
    figure = new_figure(side * len(r) + 1.7)
    axes = place(figure, 1.95, 1.45, side * len(titles), side * len(r))
    mesh = axes.pcolormesh(np.ma.masked_invalid(r), cmap="RdBu_r", vmin=-1, vmax=1, edgecolors="white", linewidth=0.4)
    size = min(7.0, 45 * side)
    axes.set_xticks(np.arange(len(titles)) + 0.5, titles, rotation=45, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(np.arange(len(r)) + 0.5, [*titles[1:], *scores.values()], size=size)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    if len(titles) <= _MOST_NUMBERED_METRICS:
        for line, column in np.argwhere(np.isfinite(r)).tolist():
            text, colour = fixed(r[line, column], 2).replace("0.", "."), "white" if abs(r[line, column]) > 0.6 else "k"
            axes.text(column + 0.5, line + 0.5, text, ha="center", va="center", size=min(7, 21 * side), color=colour)
    lines, columns = np.nonzero(p >= 0.05)
    axes.scatter(columns + 0.5, lines + 0.5, (62 * side) ** 2, "none", marker="s", edgecolors="black", linewidths=0.5)
    scale = figure.colorbar(
        mesh, place(figure, 5.8, figure.get_figheight() - 0.4, 1.2, 0.08), orientation="horizontal", ticks=[-1, 0, 1]
    )
    scale.set_label("r; boxed if p ≥ 0.05")
    return figure
