"""The geometry of the small SVG charts on pages. Plain arithmetic, so that web processes load no plotting library."""

from dataclasses import dataclass
from math import ceil, floor, log10
from statistics import NormalDist

from beholder.analytics.models.scores import Scored
from beholder.analytics.results import Distribution


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    width: float
    height: float
    title: str
    kind: str = ""


@dataclass(frozen=True)
class Tick:
    at: float
    label: int


@dataclass(frozen=True)
class Chart:
    """Positions are percentages of the plotting area, from its top left."""

    bars: list[Bar]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    curve: str = ""


def _answers(points: int) -> list[Tick]:
    return [Tick(round(100 * (answer - 0.5) / points, 2), answer) for answer in range(1, points + 1)]


def _bar(slot: int, slots: int, low: float, high: float, title: str, kind: str = "") -> Bar:
    """`low` and `high` are shares of the height."""
    x, y, width, height = (slot + 0.06) / slots, 1 - high, 0.88 / slots, high - low
    return Bar(round(100 * x, 2), round(100 * y, 2), round(100 * width, 2), round(100 * height, 2), title, kind)


def histogram_chart(score: Scored) -> Chart:
    """An image's votes with the fitted truncated Gaussian, both as shares of the votes (the paper's Figure 4)."""
    points = len(score.counts)
    shares = [count / max(score.n, 1) for count in score.counts]
    density: list[float] = []
    if score.mu is not None and score.sd is not None:
        normal = NormalDist(score.mu, score.sd)
        within = normal.cdf(points + 0.5) - normal.cdf(0.5)
        density = [normal.pdf(0.5 + points * step / 50) / within for step in range(51)]
    top = 1.05 * max(0.4, *shares, *density)
    bars = [
        _bar(slot, points, 0, share / top, f"{score.counts[slot]} votes for {slot + 1}")
        for slot, share in enumerate(shares)
    ]
    curve = " ".join(f"{2 * step},{100 * (1 - value / top):.1f}" for step, value in enumerate(density))
    return Chart(bars, _answers(points), [], curve)


def distribution_chart(distribution: Distribution) -> Chart:
    """Images in each bin, stacked by kind (the paper's Figure 5)."""
    edges, slots = distribution.edges, len(distribution.edges) - 1
    tallest = max(map(sum, zip(*distribution.images.values(), strict=True)), default=1)
    magnitude = 10 ** floor(log10(max(tallest / 4, 1)))
    step = next(factor * magnitude for factor in (1, 2, 5, 10) if 4 * factor * magnitude >= tallest)
    top = step * ceil(tallest / step)
    bars, below = [], [0] * slots
    for kind, counts in distribution.images.items():
        for slot, count in enumerate(counts):
            if count:
                title = f"{count:,} {kind} from {edges[slot]:g} to {edges[slot + 1]:g}"
                bars.append(_bar(slot, slots, below[slot] / top, (below[slot] + count) / top, title, kind))
                below[slot] += count
    y_ticks = [Tick(round(100 * (1 - count / top), 2), count) for count in range(0, top + 1, step)]
    return Chart(bars, _answers(round(edges[-1] - edges[0])), y_ticks)
