"""Where in a feature map one cell of the input can be felt, and moving values between such windows.

A layer's window has one width for all players, so every tensor has a fixed shape. Rows and columns behave alike, so
the geometry is kept for one axis: a line of map coordinates for each of the 28 cell coordinates.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from beholder.neural.grid import CELL, GRID, PLAYERS, SIDE, Integers

_OUTSIDE = 2**30


@dataclass(frozen=True)
class Window:
    """A square within a map of `size`, covering `first` to `last` inclusive. Both have shape (28,)."""

    size: int
    first: Integers
    last: Integers

    @classmethod
    def of_cells(cls) -> "Window":
        return cls(SIDE, np.arange(GRID) * CELL, np.arange(GRID) * CELL + CELL - 1)

    @property
    def width(self) -> int:
        return int((self.last - self.first).max()) + 1

    @property
    def lines(self) -> Integers:
        """Shape (28, width). At a border the window slides inwards, so it never leaves the map."""
        return np.minimum(self.first, self.size - self.width)[:, None] + np.arange(self.width)

    def whole(self) -> "Window":
        return Window(self.size, np.full(GRID, 0), np.full(GRID, self.size - 1))

    def after(self, kernel: int, stride: int, padding: int) -> "Window":
        """The outputs of a convolution or pooling that can see this window."""
        size = (self.size + 2 * padding - kernel) // stride + 1
        first = -((kernel - 1 - padding - self.first) // stride)
        return Window(size, first.clip(0, size - 1), ((self.last + padding) // stride).clip(0, size - 1))

    def inputs(self, kernel: int, stride: int, padding: int) -> Integers:
        """The lines of the map before, padding included, from which this window is computed."""
        return self.lines[:, :1] * stride - padding + np.arange((self.width - 1) * stride + kernel)


@dataclass(frozen=True)
class Pairs:
    """A batch of pairs (i, L): for each, its player, the number of its context, and its own place in the batch."""

    players: Tensor
    contexts: Tensor
    places: Tensor


@dataclass(frozen=True)
class Chosen(Pairs):
    """The pairs that are differentiated, with their places in the full batch.

    `owed` collects maps of the contexts with the gradient that each is due, for one backward pass at the end.
    """

    among_all: Tensor
    owed: list[tuple[Tensor, Tensor]] = field(default_factory=list)


class Regrid:
    """Copies values that lie on the lines `source` to the lines `target`, with zero where the source has none."""

    def __init__(self, source: Integers, target: Integers, device: torch.device) -> None:
        span, self._width = source.shape[1], target.shape[1]
        within = target - source[:, :1]
        inside = (within >= 0) & (within < span)
        rows = np.where(inside, within * span, _OUTSIDE)[:, None, :, None]
        columns = np.where(inside, within, _OUTSIDE)[None, :, None, :]
        table = np.minimum(rows + columns, _OUTSIDE).reshape(PLAYERS, -1)
        self._table = torch.tensor(table, dtype=torch.int32, device=device)
        self._area = span * span
        self._pads = not inside.all()
        self._same = np.array_equal(source, target)

    def rows(self, players: Tensor, owners: Tensor) -> Tensor:
        """Shape (pairs, width²): the row of the flattened source that each target position reads."""
        return torch.add(self._table.index_select(0, players), owners[:, None], alpha=self._area)

    def take(self, values: Tensor, rows: Tensor) -> Tensor:
        flat, rows = values.flatten(0, 2), rows.flatten()
        if self._pads:
            flat, rows = torch.cat([flat, flat.new_zeros(1, flat.shape[1])]), rows.clamp(max=len(flat))
        return flat.index_select(0, rows)

    def __call__(self, values: Tensor, pairs: Pairs) -> Tensor:
        """(pairs, span, span, channels) to (pairs, width, width, channels)."""
        if self._same:
            return values
        return self._shaped(self.take(values, self.rows(pairs.players, pairs.places)))

    def cut(self, maps: Tensor, pairs: Pairs) -> Tensor:
        """Each pair's window on its context's map. `maps` has shape (contexts, size, size, channels)."""
        return self._shaped(self.take(maps, self.rows(pairs.players, pairs.contexts)))

    def paste(self, windows: Tensor, pairs: Pairs, like: Tensor) -> Tensor:
        """The adjoint of `cut`: maps shaped as `like`, holding the sum of the windows."""
        count = len(like) * self._area
        total = windows.new_zeros(count + 1, windows.shape[-1])
        total.index_add_(0, self.rows(pairs.players, pairs.contexts).flatten().clamp(max=count), windows.flatten(0, 2))
        return total[:count].view(like.shape)

    def _shaped(self, flat: Tensor) -> Tensor:
        return flat.view(-1, self._width, self._width, flat.shape[1])
