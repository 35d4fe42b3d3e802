"""A frozen network as the value function f of the game, with exact marginals and their gradient."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from beholder.neural.architectures import ARCHITECTURES
from beholder.neural.devices import Batcher, choose_device, fastest_dtype, true_fp32
from beholder.neural.grid import CELL, GRID, SIDE
from beholder.neural.settings import NETWORKS, require_choice
from beholder.neural.weights import Weights, load_weights
from beholder.neural.windows import Chosen, Pairs, Regrid, Window

MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Marginals:
    values: Tensor
    """Δf, in fp32, of shape (contexts, players, features)."""
    backward: Callable[[Tensor, Tensor], None]
    """Takes `picks` (contexts, n), which index each context's players, and the loss's gradient (contexts, n, features)
    for those pairs. It sends that gradient on through autograd to whatever the images were computed from."""


class Network:
    """Images are (contexts, 224, 224, 3) from 0 to 1, and `present` (contexts, 784) is true for the cells in L.

    Absent cells take ImageNet's mean colour. `dtype` is fp32 unless given; None takes the device's fastest.
    """

    def __init__(
        self,
        name: str = "resnet18",
        *,
        weights: Weights | None = None,
        device: str | torch.device | None = None,
        dtype: torch.dtype | None = torch.float32,
    ) -> None:
        require_choice("network", name, NETWORKS)
        self.device = choose_device(device)
        self.dtype = dtype or fastest_dtype(self.device)
        weights = weights or load_weights(name)
        self.alpha = NETWORKS[name].alpha
        self.batcher = Batcher(1 if self.device.type == "cpu" else 32)
        """For callers that have many contexts to evaluate. A CPU is fastest while the work fits its cache."""
        self._layers = ARCHITECTURES[name](weights, self.device, self.dtype)
        self._mean, self._deviation = torch.tensor([MEAN, DEVIATION], device=self.device)
        self._cells = Regrid(Window.of_cells().whole().lines, Window.of_cells().lines, self.device)

    def _normalised(self, images: Tensor) -> Tensor:
        return images.sub(self._mean).div(self._deviation).to(self.dtype).contiguous()

    def features(self, images: Tensor, present: Tensor) -> Tensor:
        """f(L) by a full pass, of shape (contexts, features)."""
        with true_fp32():
            return self._layers(_masked(self._normalised(images), present))

    def marginals(self, images: Tensor, present: Tensor, players: Tensor) -> Marginals:
        """Δf(i, L) = f(L ∪ {i}) − f(L ∖ {i}) for `players` (contexts, count), each against its own context."""
        contexts, count = players.shape
        places = torch.arange(contexts * count, device=self.device)
        pairs = Pairs(players.flatten(), places // count, places)
        inputs = self._normalised(images)
        # A player that is already in the context is taken out of it.
        signs = 1 - 2 * present.gather(1, players).to(self.dtype).view(-1, 1, 1, 1)
        with true_fp32():
            cells = self._cells.cut(inputs.detach(), pairs) * signs
            _, differences, pullback = self._layers.differ(_masked(inputs, present), cells, pairs)

        def backward(picks: Tensor, gradient: Tensor) -> None:
            among_all = (picks + places[::count, None]).flatten()
            chosen = Chosen(pairs.players[among_all], pairs.contexts[among_all], places[: len(among_all)], among_all)
            with true_fp32():
                to_cells = pullback(gradient.flatten(0, 1) * signs[among_all, 0, 0], chosen) * signs[among_all]
                chosen.owed.append((inputs, self._cells.paste(to_cells, chosen, like=inputs)))
                maps, gradients = zip(*chosen.owed, strict=True)
                torch.autograd.backward(maps, gradients)

        return Marginals((differences * signs[:, 0, 0]).view(contexts, count, -1), backward)


def _masked(inputs: Tensor, present: Tensor) -> Tensor:
    cells = inputs.view(-1, GRID, CELL, GRID, CELL * 3) * present.view(-1, GRID, 1, GRID, 1)
    return cells.view(-1, SIDE, SIDE, 3)
