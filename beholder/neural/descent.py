"""Gradient descent on the template weights k, for a batch of photos.

Every tensor has a fixed shape and place, and a step reads nothing back to the host, so that CUDA can record it as a
graph. A counter on the device picks each step's coalitions.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from beholder.neural import restraint
from beholder.neural.devices import record_graph
from beholder.neural.edges import edge_strength
from beholder.neural.grid import SIDE, Floats
from beholder.neural.loss import ranked, thinned_loss
from beholder.neural.network import Network
from beholder.neural.operators import apply_operators, to_hsv
from beholder.neural.sampling import training_coalitions, training_random
from beholder.neural.settings import PLAYERS_PER_CONTEXT, PRESETS, Betas, Settings
from beholder.neural.templates import CENTRES, build_templates

_PLAIN_RATE = 0.1
_MOMENTS = 0.9, 0.99
_EPSILON = 1e-8
_OPERATORS = len(Betas._fields)


def blur(planes: Tensor) -> Tensor:
    """(1, 4, 6, 4, 1) / 16 along both axes of (photos, 224, 224), with reflected borders."""
    planes = functional.pad(planes, (2, 2, 2, 2), mode="reflect")
    for axis in (1, 2):
        taps = [planes.narrow(axis, shift, SIDE) for shift in range(5)]
        planes = (taps[0] + taps[4] + 4 * (taps[1] + taps[3]) + 6 * taps[2]) / 16
    return planes


class Descent:
    """Optimises `photos` working images at a time, and can be run again and again."""

    def __init__(self, network: Network, settings: Settings, photos: int) -> None:
        self.settings, self.photos = settings, photos
        self._network, self._preset = network, PRESETS[settings.preset]
        device = network.device

        random = training_random(settings)
        coalitions = training_coalitions(settings, random)
        ranks, weights = thinned_loss(PLAYERS_PER_CONTEXT, network.alpha, len(coalitions.players), random)
        self._schedule = [
            torch.tensor(part, device=device).view(settings.steps, settings.contexts, -1)
            for part in (*coalitions, ranks)
        ]
        self._weights = torch.tensor(weights / settings.contexts, device=device)[:, None]

        self._originals = torch.zeros(photos, SIDE, SIDE, 3, device=device)
        self._hsv = torch.zeros(3, photos, SIDE, SIDE, device=device)
        self._templates = torch.zeros(photos, CENTRES, SIDE * SIDE, device=device)
        self._restraint = torch.zeros(photos, _OPERATORS, CENTRES, CENTRES, device=device)
        self._state = torch.zeros(4, photos, _OPERATORS, CENTRES, device=device)
        self._k, self._mean, self._square, self._average = self._state.unbind()
        self._count = torch.zeros(1, dtype=torch.int64, device=device)
        unused = 1 - restraint.SOFTENING if self._preset.restrained else 0
        self._unused_blur = torch.tensor([0, 0, 0, unused], dtype=torch.float32, device=device)[:, None]
        self._graph = record_graph(self.step, device) if device.type == "cuda" else None

    def run(self, images: Sequence[Floats], drawn: Sequence[Floats | None], on_step: Callable[[int], None]) -> Floats:
        """The fields (photos, 4, 224, 224) for working images and their users' edge maps."""
        self.load(images, drawn)
        for step in range(self.settings.steps):
            self.advance()
            on_step(step + 1)
        return self.fields()

    def load(self, images: Sequence[Floats], drawn: Sequence[Floats | None]) -> None:
        preset, mask = self._preset, self.settings.mask or self._preset.mask
        self._state.zero_()
        self._count.zero_()
        for index, (image, edge_map) in enumerate(zip(images, drawn, strict=True)):
            self._originals[index] = torch.tensor(image)
            self._hsv[:, index] = torch.tensor(np.array(to_hsv(image)))
            edges = torch.tensor(edge_strength(image, mask, edge_map), device=self._network.device)
            templates = build_templates(
                edges, radius=preset.radius, binary=mask == "binary", normalised=preset.restrained
            )
            self._templates[index] = templates.flatten(1)
            if preset.restrained:
                self._restraint[index] = restraint.restraint_matrices(image, templates)

    def advance(self) -> None:
        """One step, from the recorded graph if there is one."""
        (self._graph or self.step)()

    def fields(self) -> Floats:
        k = self._unbiased(self._average, restraint.AVERAGING) if self._preset.restrained else self._k
        return self._fields(k).cpu().numpy()

    def step(self) -> None:
        # Recording a graph runs a few steps, which may be more than the schedule has.
        row = self._count % self.settings.steps
        present, players, ranks = (part.index_select(0, row)[0].repeat(self.photos, 1) for part in self._schedule)
        with torch.enable_grad():
            k = self._k.detach().requires_grad_()
            fields = self._fields(k).unbind(1)
            planes = apply_operators(self._hsv.unbind(), fields, self._preset.betas, exp=torch.exp, blur=blur)
            revised = torch.stack(planes, dim=3)
            images = revised[:, None].expand(-1, self.settings.contexts, -1, -1, -1).flatten(0, 1)
            marginals = self._network.marginals(images, present, players)
            picks = ranked(marginals.values).gather(1, ranks)
            picked = marginals.values.gather(1, picks[:, :, None].expand(-1, -1, marginals.values.shape[2]))
            marginals.backward(picks, picked.sign() * self._weights)
        assert k.grad is not None
        self._update(k.grad, revised.detach())

    def _fields(self, k: Tensor) -> Tensor:
        fields = torch.bmm(k, self._templates).tanh()
        return (fields - self._unused_blur * fields.relu()).view(self.photos, _OPERATORS, SIDE, SIDE)

    def _update(self, gradient: Tensor, revised: Tensor) -> None:
        self._count += 1
        self._mean.lerp_(gradient, 1 - _MOMENTS[0])
        self._square.lerp_(gradient.square(), 1 - _MOMENTS[1])
        mean, square = self._unbiased(self._mean, _MOMENTS[0]), self._unbiased(self._square, _MOMENTS[1])
        if not self._preset.restrained:
            self._k -= _PLAIN_RATE * mean / (square.sqrt() + _EPSILON)
            return
        change = (revised - self._originals).square().mean((1, 2, 3)).sqrt()
        self._k[:, :3].mul_((restraint.BUDGET / change).clamp(max=1)[:, None, None])
        square = square.lerp(square.mean(2, keepdim=True), restraint.POOLING)
        moved = self._k - restraint.RATE * mean / (square.sqrt() + _EPSILON)
        self._k.copy_((self._restraint @ moved[..., None])[..., 0])
        self._average.lerp_(self._k, 1 - restraint.AVERAGING)

    def _unbiased(self, running_mean: Tensor, decay: float) -> Tensor:
        # `decay ** count` would copy a number from the host in some versions of torch, which a graph cannot record.
        return running_mean / -torch.expm1(self._count * math.log(decay))
