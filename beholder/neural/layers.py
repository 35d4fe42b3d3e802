"""Layers that carry, beside a context's feature map, the difference that one more cell makes to it.

The difference δ = a(L ∪ {i}) − a(L) is zero outside a small window, so a player costs a fraction of a full pass and
the result is still exact. Maps have shape (contexts, size, size, channels) and differences (pairs, width, width,
channels). Autograd follows the maps. The differences are differentiated by hand, because only the pairs chosen after
the forward pass need a backward one.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from beholder.neural.windows import Chosen, Pairs, Regrid, Window
from beholder.neural.winograd import Winograd

Pullback = Callable[[Tensor, Chosen], Tensor]
"""From the gradient of the chosen pairs' outgoing differences to that of their incoming ones."""

# With fewer channels the transforms cost what they save.
_WINOGRAD_CHANNELS = 256


class Layer(Protocol):
    window: Window
    """Where the outgoing difference lies."""

    def __call__(self, maps: Tensor) -> Tensor: ...

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]: ...


def _planar(operation: Callable[..., Tensor], values: Tensor, *arguments: object) -> Tensor:
    """Apply one of torch's (batch, channel, row, column) functions to channels-last values, without a copy."""
    return operation(values.permute(0, 3, 1, 2), *arguments).permute(0, 2, 3, 1)


def _where_positive(values: Tensor, test: Tensor) -> Tensor:
    # One vectorised pass; a comparison followed by `where` takes five times as long on a CPU.
    kept: Tensor = torch.ops.aten.threshold_backward(values, test, 0)
    return kept


_Move = Callable[[Tensor, Pairs], Tensor]


def _convolver(weight: Tensor, stride: int, source: Window, target: Window) -> _Move:
    kernel = weight.shape[-1]
    on_cpu = weight.device.type == "cpu" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if on_cpu and (kernel, stride) == (3, 1) and min(weight.shape[:2]) >= _WINOGRAD_CHANNELS:
        return Winograd(weight, source, target)
    weight = weight.contiguous(memory_format=torch.channels_last)
    if (source.width, target.width) == (source.size, target.size):
        return lambda values, _: _planar(functional.conv2d, values, weight, None, stride, kernel // 2)
    gather = Regrid(source.lines, target.inputs(kernel, stride, kernel // 2), weight.device)
    return lambda values, pairs: _planar(functional.conv2d, gather(values, pairs), weight, None, stride)


class Convolution:
    """Padded by half its kernel, as every convolution of both networks is."""

    def __init__(self, source: Window, weight: Tensor, bias: Tensor, stride: int = 1) -> None:
        self._weight = weight.contiguous(memory_format=torch.channels_last)
        self._bias, self._stride, self._padding = bias, stride, weight.shape[-1] // 2
        geometry = weight.shape[-1], stride, self._padding
        self.window = source.after(*geometry)
        self._forward = _convolver(self._weight, stride, source, self.window)
        if stride == 1:
            self._backward = _convolver(weight.transpose(0, 1).flip(2, 3), 1, self.window, source)
        else:
            crop = Regrid(self.window.inputs(*geometry), source.lines, weight.device)
            self._backward = lambda gradient, pairs: crop(
                _planar(functional.conv_transpose2d, gradient, self._weight, None, stride), pairs
            )

    def __call__(self, maps: Tensor) -> Tensor:
        return _planar(functional.conv2d, maps, self._weight, self._bias, self._stride, self._padding)

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        return self(maps), self._forward(delta, pairs), self._backward


class Relu:
    def __init__(self, source: Window, device: torch.device) -> None:
        self.window = source
        self._context = Regrid(source.whole().lines, source.lines, device)

    def __call__(self, maps: Tensor) -> Tensor:
        return maps.relu()

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        """Overwrites `delta`."""
        outputs = self(maps)
        active = outputs.detach()
        # relu(z + δ) − relu(z) = max(δ + min(z, 0), −relu(z)), which subtracts no large numbers.
        delta += self._context.cut(maps.detach().clamp(max=0), pairs)
        delta.clamp_(min=self._context.cut(-active, pairs))

        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            before = self._context.cut(active, chosen)
            through = _where_positive(gradient, delta.index_select(0, chosen.among_all).add_(before))
            # Where the player switches a unit on or off, the difference depends on the context too.
            switched = through - _where_positive(gradient, before)
            chosen.owed.append((maps, self._context.paste(switched, chosen, like=maps)))
            return through

        return outputs, delta, pullback


class MaxPool:
    """Follows a ReLU, so padding with zero is the same as padding with −∞."""

    def __init__(self, source: Window, kernel: int, padding: int, device: torch.device) -> None:
        self._kernel, self._padding = kernel, padding
        self.window = source.after(kernel, 2, padding)
        patch = self.window.inputs(kernel, 2, padding)
        self._context = Regrid(source.whole().lines, patch, device)
        self._pooled = Regrid(self.window.whole().lines, self.window.lines, device)
        self._spread = Regrid(source.lines, patch, device)
        self._crop = Regrid(patch, source.lines, device)

    def __call__(self, maps: Tensor) -> Tensor:
        return _planar(functional.max_pool2d, maps, self._kernel, 2, self._padding)

    def _pool(self, patches: Tensor) -> Tensor:
        return _planar(functional.max_pool2d, patches, self._kernel, 2)

    def _unpool(self, gradient: Tensor, patches: Tensor) -> Tensor:
        return torch.autograd.grad(self._pool(patches.requires_grad_()), patches, gradient)[0]

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        outputs = self(maps)
        # In fp32, since bf16 would round a small difference away.
        joined = self._context.cut(maps.detach(), pairs).float().add_(self._spread(delta, pairs))
        difference = self._pool(joined).sub_(self._pooled.cut(outputs.detach(), pairs))

        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            through = self._unpool(gradient.float(), joined.index_select(0, chosen.among_all)).to(gradient.dtype)
            switched = through - self._unpool(gradient, self._context.cut(maps.detach(), chosen))
            chosen.owed.append((maps, self._context.paste(switched, chosen, like=maps)))
            return self._crop(through, chosen)

        return outputs, difference.to(delta.dtype), pullback


class Chain:
    """Layers in order. With none, it passes everything on unchanged."""

    def __init__(self, source: Window, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self.window = layers[-1].window if layers else source

    def __call__(self, maps: Tensor) -> Tensor:
        for layer in self._layers:
            maps = layer(maps)
        return maps

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        pullbacks = []
        for layer in self._layers:
            maps, delta, back = layer.differ(maps, delta, pairs)
            pullbacks.append(back)

        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            for back in reversed(pullbacks):
                gradient = back(gradient, chosen)
            return gradient

        return maps, delta, pullback


class Residual:
    def __init__(self, main: Layer, shortcut: Layer, device: torch.device) -> None:
        self._main, self._shortcut = main, shortcut
        self.window = main.window
        self._spread = Regrid(shortcut.window.lines, main.window.lines, device)
        self._crop = Regrid(main.window.lines, shortcut.window.lines, device)

    def __call__(self, maps: Tensor) -> Tensor:
        return self._main(maps) + self._shortcut(maps)

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        main_maps, main_delta, main_back = self._main.differ(maps, delta, pairs)
        short_maps, short_delta, short_back = self._shortcut.differ(maps, delta, pairs)

        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            return main_back(gradient, chosen).add_(short_back(self._crop(gradient, chosen), chosen))

        return main_maps + short_maps, main_delta.add_(self._spread(short_delta, pairs)), pullback


class AveragePool:
    """A last layer: maps to fp32 feature vectors."""

    def __init__(self, source: Window) -> None:
        self.window = source

    def __call__(self, maps: Tensor) -> Tensor:
        return maps.sum((1, 2), dtype=torch.float32) / self.window.size**2

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            spread = (gradient / self.window.size**2).to(delta.dtype)
            return spread[:, None, None].expand(-1, *delta.shape[1:]).contiguous()

        return maps, self(delta), pullback


class FullyConnected:
    """A last layer, for a window that has grown to the whole map. `weight` is (features, channels, size, size)."""

    def __init__(self, source: Window, weight: Tensor, bias: Tensor) -> None:
        self.window = source
        self._weight, self._bias = weight.flatten(1), bias

    def _project(self, values: Tensor) -> Tensor:
        return functional.linear(values.permute(0, 3, 1, 2).flatten(1), self._weight).float()

    def __call__(self, maps: Tensor) -> Tensor:
        return self._project(maps) + self._bias

    def differ(self, maps: Tensor, delta: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Pullback]:
        def pullback(gradient: Tensor, chosen: Chosen) -> Tensor:
            planes = (gradient.to(delta.dtype) @ self._weight).view(len(gradient), -1, *delta.shape[1:3])
            return planes.permute(0, 2, 3, 1).contiguous()

        return maps, self._project(delta), pullback
