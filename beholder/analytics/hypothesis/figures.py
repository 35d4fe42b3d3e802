"""The figures of the analyses in the network (the paper's Figures 3 and 5)."""

from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beholder.neural.analyses_options import SCALES, SIZES
from beholder.neural.analyses_statistics import Row
from beholder.reporting.canvas import COLOURS, STYLE, as_png, as_svg, new_figure, place, stamp

_MEASURES = {"tau": "τ: high less low scores", "kappa": "κ: blurred less original"}
_GREY = COLOURS["auto-uglified"]


def concepts_figure(bins: list[Row], *, simulated: bool) -> dict[str, bytes]:
    with rc_context(STYLE):
        figure = new_figure(4.0)
        for line, (measure, label) in enumerate(_MEASURES.items()):
            for column, r in enumerate(SIZES):
                axes = place(figure, 0.62 + 2.27 * column, 2.42 - 2 * line, 1.8, 1.35)
                rows = [row for row in bins if (row["measure"], row["r"]) == (measure, r)]
                centres = np.sqrt(_column(rows, "from") * _column(rows, "to"))
                _band(axes, centres, rows, "difference")
                axes.axhline(0, color=_GREY, linewidth=0.6)
                axes.set(xscale="log", xlabel="‖Δf‖", title=f"r = {r}", ylabel="" if column else label)
                ticks = np.geomspace(centres[0], centres[-1], 4)
                axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
                axes.minorticks_off()
        if simulated:
            stamp(figure, "Simulated votes")
        return _files(figure)


def foreground_figure(bins: list[Row], prior: float) -> dict[str, bytes]:
    with rc_context(STYLE):
        figure = new_figure(2.6)
        for column, (scale, (low, high)) in enumerate(SCALES.items()):
            axes = place(figure, 0.55 + 3.45 * column, 0.42, 3.0, 1.9)
            rows = [row for row in bins if row["scale"] == scale]
            _band(axes, (_column(rows, "from") + _column(rows, "to")) / 2, rows, "chance")
            axes.axhline(prior, color=_GREY, linewidth=0.6, linestyle="--", label="Foreground's share of all pixels")
            axes.set(xlim=(-1, 1), ylim=(0, 1), title=f"{scale.capitalize()}: {low} to {high} cells")
            axes.set(xlabel="Δ, from sharpened to blurred", ylabel="" if column else "P(foreground | Δ)")
        axes.legend()
        return _files(figure)


def _column(rows: list[Row], name: str) -> Any:
    return np.array([row[name] for row in rows], dtype=float)


def _band(axes: Axes, centres: Any, rows: list[Row], name: str) -> None:
    colour = COLOURS["revised"]
    axes.fill_between(centres, _column(rows, "low"), _column(rows, "high"), color=colour, alpha=0.2, linewidth=0)
    axes.plot(centres, _column(rows, name), color=colour, linewidth=1, marker="o", markersize=2)


def _files(figure: Figure) -> dict[str, bytes]:
    return {"figure.svg": as_svg(figure), "figure.png": as_png(figure)}
