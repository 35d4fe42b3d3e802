"""3 × 3 convolution from window to window with a quarter of the multiplications.

This is Winograd's F(4 × 4, 3 × 3): each 6 × 6 tile is transformed, mixed across channels by 36 matrix products, and
transformed back to 4 × 4 outputs. cuDNN picks such algorithms itself; torch on a CPU does not.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from beholder.neural.windows import Pairs, Regrid, Window

_OUT, _IN = 4, 6
# Pairs go through in chunks of at most this many bytes, which stay in the cache from one stage to the next.
_CHUNK_BYTES = 5_000_000
# These points round less than the usual 0, ±1, ±2, and every entry of both data transforms is exact in bf16.
_POINTS = np.array([0, 1, -1, 0.5, -2])


def _transforms() -> tuple[Tensor, ...]:
    """The two-dimensional transforms of a tile (36, 36), a kernel (36, 9) and the products (16, 36)."""
    others = [np.delete(_POINTS, index) for index in range(len(_POINTS))]
    tile = np.array([*(np.append(np.poly(roots)[::-1], 0) for roots in others), np.poly(_POINTS)[::-1]])
    scales = np.array([np.prod(point - roots) for point, roots in zip(_POINTS, others, strict=True)])
    kernel = np.vstack([np.vander(_POINTS, 3, increasing=True) / scales[:, None], np.eye(3)[-1]])
    products = np.vstack([np.vander(_POINTS, _OUT, increasing=True), np.eye(_OUT)[-1]]).T
    return tuple(torch.tensor(np.kron(matrix, matrix), dtype=torch.float32) for matrix in (tile, kernel, products))


def _mixer(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """Multiplies (36, rows, channels in) by `weight`, which is (36, channels out, channels in)."""
    if weight.dtype != torch.float32:
        return lambda spectra: torch.bmm(spectra, weight.mT)
    # In fp32, `bmm` goes to MKL, which takes over twice as long as oneDNN on AMD processors.
    onednn = torch.ops.mkldnn
    packed = [onednn._reorder_linear_weight(matrix, 256) for matrix in weight]
    return lambda spectra: torch.stack(
        [onednn._linear_pointwise(x, matrix, None, "none", [], "") for x, matrix in zip(spectra, packed, strict=True)]
    )


class Winograd:
    """Convolves values on `source` with `weight`, at stride 1 and padding 1, and gives the values on `target`."""

    def __init__(self, weight: Tensor, source: Window, target: Window) -> None:
        tile, kernel, products = _transforms()
        self._into, self._back = tile.to(weight.dtype), products.to(weight.dtype)
        taps = weight.permute(2, 3, 0, 1).flatten(0, 1)
        self._mix = _mixer((kernel @ taps.flatten(1).float()).to(weight.dtype).view(-1, *taps.shape[1:]))
        self._width, self._channels = target.width, len(weight)
        self._tiles = -(-target.width // _OUT)
        offsets = np.add.outer(np.arange(self._tiles) * _OUT, np.arange(_IN)).ravel()
        self._gather = Regrid(source.lines, target.lines[:, :1] - 1 + offsets, weight.device)
        self._pair_bytes = (self._tiles * _IN) ** 2 * max(weight.shape[:2]) * weight.element_size()

    def __call__(self, values: Tensor, pairs: Pairs) -> Tensor:
        outputs = values.new_empty(len(values), self._width, self._width, self._channels)
        chunks = -(-len(values) * self._pair_bytes // _CHUNK_BYTES)
        for part, players, into in zip(
            *(whole.chunk(chunks) for whole in (values, pairs.players, outputs)), strict=True
        ):
            self._convolve(part, self._gather.rows(players, pairs.places[: len(part)]), into)
        return outputs

    def _convolve(self, values: Tensor, rows: Tensor, into: Tensor) -> None:
        count, tiles, width = len(values), self._tiles, self._width
        rows = rows.view(count, tiles, _IN, tiles, _IN).permute(2, 4, 0, 1, 3)
        spectra = self._into @ self._gather.take(values, rows).view(_IN**2, -1)
        spectra = self._mix(spectra.view(_IN**2, count * tiles**2, -1))
        outputs = (self._back @ spectra.flatten(1)).view(-1, self._channels)
        order = torch.arange(len(outputs)).view(_OUT, _OUT, count, tiles, tiles).permute(2, 3, 0, 4, 1)
        order = order.reshape(count, tiles * _OUT, tiles * _OUT)[:, :width, :width]
        torch.index_select(outputs, 0, order.flatten(), out=into.flatten(0, 2))
