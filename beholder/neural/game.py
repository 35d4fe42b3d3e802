"""One photo as a cooperative game: its 784 cells are the players, and a network's feature is the value."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from beholder.errors import Refused
from beholder.neural.grid import GRID, PLAYERS, SIDE, Floats, Integers
from beholder.neural.loss import evaluate_loss
from beholder.neural.network import Network
from beholder.neural.result import Loss
from beholder.neural.sampling import Coalitions, draw_coalitions
from beholder.neural.settings import MAX_SEED, PLAYERS_PER_CONTEXT, require_whole

MAX_INTERACTION = 12
"""Players in one exact interaction, which takes 2ⁿ passes."""
_MAX_SAMPLES = 100_000
_PLAYERS_AT_ONCE = 112


class Game:
    """`image` is a working image (`grid.working_image`). Cells are numbered row by row, from 0 to 783."""

    def __init__(self, network: Network, image: Floats) -> None:
        if image.shape != (SIDE, SIDE, 3) or image.dtype.kind != "f":
            raise Refused("A game is played on a working image: pass the photo through working_image first.")
        self._network = network
        self._image = torch.tensor(image, dtype=torch.float32, device=network.device)

    def values(self, coalitions: Iterable[Collection[int]]) -> Floats:
        """f(L) for each coalition, by full passes: (coalitions, features)."""

        def evaluate(batch: Sequence[NDArray[np.bool_]]) -> list[Floats]:
            present = self._tensor(np.array(batch))
            return list(self._network.features(self._images(len(batch)), present).cpu().numpy())

        return np.array(self._network.batcher.map(evaluate, [_members(coalition) for coalition in coalitions]))

    def marginals(self, context: Collection[int], players: Collection[int]) -> Floats:
        """Δf(i, L) for each player: (players, features). A member of the context is valued against the rest of it."""
        if not len(players):
            raise Refused("Name at least one player.")
        return self._marginals(Coalitions(_members(context)[None], _cells(players)[None])).squeeze(0)

    def interaction(self, coalition: Collection[int]) -> Floats:
        """I(S), exactly (Eq. 2)."""
        cells = np.flatnonzero(_members(coalition))
        if not 2 <= len(cells) <= MAX_INTERACTION:
            raise Refused(f"An exact interaction takes from 2 to {MAX_INTERACTION} cells, not {len(cells)}.")
        subsets = (np.arange(2 ** len(cells))[:, None] >> np.arange(len(cells)) & 1).astype(bool)
        signs = (-1.0) ** (~subsets).sum(1)
        return np.asarray(signs @ self.values(cells[subset] for subset in subsets), np.float32)

    def shapley_values(self, *, samples: int = 16, seed: int = 0, players: Collection[int] = range(PLAYERS)) -> Floats:
        """Unbiased estimates of Eq. 4, of shape (players, features), in the game where other cells are always absent.

        Each sample admits every player to the context with one chance p, and values all of them against that context.
        With p uniform, the coalitions occur with exactly Shapley's weights (Owen's multilinear form).
        """
        require_whole("samples", samples, 1, _MAX_SAMPLES)
        cells, random = _cells(players), _random(seed)
        chances = (np.arange(samples) + random.random(samples)) / samples
        contexts = (cells[random.random(len(cells)) < chance] for chance in chances)
        return np.asarray(sum(self.marginals(context, cells) for context in contexts) / samples, np.float32)

    def shapley_map(self, *, samples: int = 16, seed: int = 0) -> Floats:
        """Each cell's share (28, 28) of the way from f(∅) to f(N). The shares sum to 1 on average."""
        nothing, everything = self.values([(), range(PLAYERS)])
        way = everything - nothing
        shares = self.shapley_values(samples=samples, seed=seed) @ way / max(float(way @ way), 1e-12)
        return np.asarray(shares, np.float32).reshape(GRID, GRID)

    def marginal_norms(self, r: int, *, contexts: int = 4, seed: int = 0) -> Floats:
        """‖Δf(i, L)‖₂ for random pairs with |L| = r: (contexts, up to 64). A seed gives every photo the same pairs."""
        require_whole("r", r, 0, PLAYERS - 1)
        require_whole("contexts", contexts, 1, _MAX_SAMPLES)
        coalitions = draw_coalitions([r] * contexts, PLAYERS_PER_CONTEXT, _random(seed))
        return np.asarray(np.linalg.norm(self._marginals(coalitions), axis=2))

    def loss(self, groups: Sequence[Coalitions]) -> Loss:
        """Eq. 6 over groups of equal size, each with one r, such as `sampling.held_out_coalitions` gives."""
        marginals = torch.from_numpy(self._marginals(Coalitions(*map(np.concatenate, zip(*groups, strict=True)))))
        return evaluate_loss(marginals.view(len(groups), -1, marginals.shape[2]), self._network.alpha)

    def _marginals(self, coalitions: Coalitions) -> Floats:
        def evaluate(batch: Sequence[int]) -> list[Floats]:
            present, players = (self._tensor(part[batch]) for part in coalitions)
            images = self._images(len(batch))
            parts = [
                self._network.marginals(images, present, some).values
                for some in torch.split(players, _PLAYERS_AT_ONCE, dim=1)
            ]
            return list(torch.cat(parts, dim=1).cpu().numpy())

        return np.array(self._network.batcher.map(evaluate, list(range(len(coalitions.present)))))

    def _images(self, count: int) -> Tensor:
        return self._image.expand(count, -1, -1, -1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._network.device)


def _random(seed: int) -> np.random.Generator:
    require_whole("seed", seed, 0, MAX_SEED)
    return np.random.default_rng(seed)


def _cells(cells: Collection[int]) -> Integers:
    numbers = np.array(list(cells))
    if numbers.size and (numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= PLAYERS):
        raise Refused(f"Cells are whole numbers from 0 to {PLAYERS - 1}.")
    return numbers.astype(np.int64)


def _members(coalition: Collection[int]) -> NDArray[np.bool_]:
    return np.isin(np.arange(PLAYERS), _cells(coalition))
