"""Descent to the nearest minimum, for many functions of two bounded variables at once.

Every operation is elementwise and each problem stops by its own test, so a result never depends on the problems that
were solved beside it, not even in its last bit.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# From data (any, n) and points (2, n) to six rows: the value, d/dx, d/dy, d²/dx², d²/dxdy and d²/dy².
Objective = Callable[[Floats, Floats], Floats]

# Short steps keep the descent in the valley where it starts.
FIRST_RADIUS = 0.1
MAX_RADIUS = 0.2
TOLERANCE = 1e-5
MAX_STEPS = 300


def descend(objective: Objective, data: Floats, start: Floats, *, low: Floats, high: Floats) -> Floats:
    """The local minima, shape (2, n), that a trust-region Newton method reaches from `start`.

    Column i of `data` defines problem i. The bounds `low` and `high` have shape (2, 1).
    """
    point = np.clip(start, low, high)
    result = np.empty_like(point)
    running = np.arange(point.shape[1])
    radius = np.full(len(running), FIRST_RADIUS)
    here = objective(data, point)
    for _ in range(MAX_STEPS):
        step = _newton_step(here, radius, at_low=point <= low, at_high=point >= high)
        length = np.maximum(abs(step[0]), abs(step[1]))
        trial = _stop_at_bounds(point, step, low, high)
        done = length < TOLERANCE
        if done.any():
            result[:, running[done]] = trial[:, done]
            keep = np.flatnonzero(~done)
            running = running[keep]
            data, point, trial, here, radius, length = (
                array.take(keep, axis=-1) for array in (data, point, trial, here, radius, length)
            )
        if not len(running):
            break
        there = objective(data, trial)
        better = there[0] <= here[0]
        point, here = np.where(better, trial, point), np.where(better, there, here)
        radius = np.where(better, np.minimum(np.maximum(radius, 1.5 * length), MAX_RADIUS), length / 4)
    result[:, running] = point
    return result


def _newton_step(here: Floats, radius: Floats, *, at_low: NDArray[np.bool_], at_high: NDArray[np.bool_]) -> Floats:
    """The least of the quadratic model within `radius` along each of its two principal axes."""
    gradient = here[1:3]
    free = ~((at_low & (gradient >= 0)) | (at_high & (gradient <= 0)))
    gx, gy = gradient * free
    xx, yy = np.where(free, here[3::2], 1.0)
    xy = here[4] * (free[0] & free[1])

    middle, half = (xx + yy) / 2, (xx - yy) / 2
    spread = np.sqrt(half * half + xy * xy)
    longer = abs(half) + spread + 1e-100
    ux, uy = np.where(half >= 0, longer, xy), np.where(half >= 0, xy, longer)
    norm = np.sqrt(ux * ux + uy * uy)
    ux, uy = ux / norm, uy / norm

    along = _axis_step(gx * ux + gy * uy, middle + spread, radius)
    across = _axis_step(gy * ux - gx * uy, middle - spread, radius)
    step = np.array([along * ux - across * uy, along * uy + across * ux])
    blocked = (at_low & (step < 0)) | (at_high & (step > 0))
    return np.where(blocked, 0.0, step)


def _axis_step(slope: Floats, curvature: Floats, radius: Floats) -> Floats:
    # Without upward curvature the step is the whole radius, which also leaves a saddle.
    size = np.where(curvature > 0, np.minimum(abs(slope) / np.maximum(curvature, 1e-100), radius), radius)
    return np.copysign(size, -slope)


def _stop_at_bounds(point: Floats, step: Floats, low: Floats, high: Floats) -> Floats:
    """Shorten each step to end on the first bound in its way: clipping alone could turn it uphill."""
    room = np.where(step < 0, point - low, high - point)
    share = np.divide(room, abs(step), out=np.ones_like(step), where=abs(step) > room)
    # The small excess makes sure that rounding leaves the point on the bound and not just short of it.
    end: Floats = np.clip(point + step * (np.minimum(share[0], share[1]) + 1e-9), low, high)
    return end
