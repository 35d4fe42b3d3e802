"""What the figures share: a journal's column widths and type sizes, density plots, boxes, and saving."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image
from scipy.ndimage import gaussian_filter, maximum_filter

from beholder.scoring.descent import Floats

WIDTH_INCHES = 7.2
DPI = 300
COLOURS = {
    **dict.fromkeys(["original", "unmodified"], "#e0b33a"),
    **dict.fromkeys(["uglified", "modified"], "#d9622b"),
    "beautified": "#2f7fc1",
    "auto-uglified": "#8a9190",
    "revised": "#1d9e77",
    "control": "#b76fa5",
    "unknown": "#3b4242",
}
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    # A fixed place spares matplotlib from measuring every tick to find one.
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 6),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "legend.frameon": False,
    # Researchers' names stay text, even with dollar signs in them.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "beholder",
}

_MOST_MARKERS = 600
_RASTER = 480
_SMOOTH = 96


def new_figure(height: float) -> Figure:
    figure = Figure((WIDTH_INCHES, height), DPI)
    FigureCanvasAgg(figure)
    return figure


def stamp(figure: Figure, warning: str) -> None:
    figure.text(0.995, 1 - 0.03 / figure.get_figheight(), warning, ha="right", va="top", c="#a12622")


def place(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """New axes, in inches."""
    wide, tall = figure.get_size_inches()
    axes = figure.add_axes((left / wide, bottom / tall, width / wide, height / tall))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


def say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color="#596464")


def padded(values: Floats) -> tuple[float, float]:
    if not len(values):
        return 0, 1
    low, high = float(values.min()), float(values.max())
    margin = 0.05 * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 0.5
    return low - margin, high + margin


def score_axis(axes: Axes, points: int, label: str) -> None:
    axes.set(xlim=(0.4, points + 0.6), xlabel=label, xticks=range(1, points + 1, 1 + points // 11))


def density_scatter(axes: Axes, x: Floats, y: Floats) -> None:
    """Points coloured by how crowded their neighbourhood is, within the axes' limits. Many become one raster."""
    if not len(x):
        return
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    shares = np.clip([(y - bottom) / (top - bottom), (x - left) / (right - left)], 0, 1 - 1e-9)
    coarse = tuple((shares * _SMOOTH).astype(int))
    crowd = np.zeros((_SMOOTH, _SMOOTH))
    np.add.at(crowd, coarse, 1)
    density = gaussian_filter(crowd, 3 if len(x) > _MOST_MARKERS else 7, mode="constant")[coarse]
    density /= density.max()
    if len(x) <= _MOST_MARKERS:
        order = np.argsort(density)
        axes.scatter(x[order], y[order], 7, density[order], cmap="viridis", vmin=0, vmax=1, linewidths=0)
        return
    raster = np.zeros((_RASTER, _RASTER), np.float32)
    raster[tuple((shares * _RASTER).astype(int))] = density
    raster = maximum_filter(raster, footprint=np.hypot(*np.ogrid[-2:3, -2:3]) < 2.5)
    colours = colormaps["viridis"](raster, bytes=True)
    colours[raster == 0] = 255
    axes.imshow(colours, origin="lower", extent=(left, right, bottom, top), aspect="auto", interpolation="none")


def boxes(
    axes: Axes, groups: Sequence[Floats], at: Sequence[float], colours: Sequence[str], *, width: float, upright: bool
) -> None:
    """Quartiles, with whiskers to the last values within 1.5 times the box's length."""
    along, across = (axes.vlines, axes.hlines) if upright else (axes.hlines, axes.vlines)
    found = []
    for values, position in zip(groups, at, strict=True):
        if len(values):
            low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
            near = values[(values >= low - 1.5 * (high - low)) & (values <= high + 1.5 * (high - low))]
            found.append((position, near.min(), low, median, high, near.max()))
    if not found:
        return
    centres, least, lows, medians, highs, most = np.array(found).T
    filled = [colour for colour, values in zip(colours, groups, strict=True) if len(values)]
    along(centres, least, most, color="black", linewidth=0.6, zorder=1)
    bar = axes.bar if upright else axes.barh
    bar(centres, highs - lows, width, lows, color=filled, edgecolor="black", linewidth=0.5, zorder=2)
    across(medians, centres - width / 2, centres + width / 2, color="black", linewidth=1.1, zorder=3)


def as_svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def as_png(figure: Figure) -> bytes:
    canvas = figure.canvas
    assert isinstance(canvas, FigureCanvasAgg)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    Image.frombytes("RGB", size, pixels, "raw", "RGBX").save(file, "PNG", dpi=(DPI, DPI), compress_level=3)
    return file.getvalue()
