"""What the analyses of sections 4.1 and 4.3 ask of the network, one image at a time."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from beholder.neural.analyses_options import PLAYERS_PER_DRAW, SIZES, ConceptOptions
from beholder.neural.descent import Descent, blur
from beholder.neural.game import Game
from beholder.neural.grid import Floats
from beholder.neural.network import Network
from beholder.neural.sampling import draw_coalitions
from beholder.neural.settings import METHOD_VERSION, Betas, Settings
from beholder.neural.weights import load_weights


class Cache(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, content: bytes) -> None: ...


class Analyst:
    """Holds one network. Images are working images, and whatever is computed for one is kept in `cache`."""

    def __init__(
        self, network: str, cache: Cache, *, exact: bool, device: str | None = None, weights: Path | None = None
    ) -> None:
        loaded = load_weights(network, weights)
        self._network = Network(network, weights=loaded, device=device, dtype=torch.float32 if exact else None)
        self._cache = cache
        self.origin = {
            "weights": loaded.name,
            "weights_revision": loaded.revision,
            "precision": str(self._network.dtype).removeprefix("torch."),
            "method_version": METHOD_VERSION,
        }

    def norms(self, image: Floats, options: ConceptOptions, *, draw: int, blurred: bool = False) -> Floats:
        """‖Δf‖₂ of shape (sizes, pairs). Images with the same `draw` meet the same contexts and players."""
        if blurred:
            image = blur(torch.tensor(image).permute(2, 0, 1)).permute(1, 2, 0).contiguous().numpy()
        game = Game(self._network, image)

        def of_context(context: int) -> Floats:
            def compute() -> Floats:
                random = np.random.default_rng([options.seed, draw, context])
                drawn = zip(*draw_coalitions(SIZES, PLAYERS_PER_DRAW, random), strict=True)
                marginals = [game.marginals(np.flatnonzero(present), players) for present, players in drawn]
                return np.asarray(np.linalg.norm(marginals, axis=2))

            return self._kept(image, (SIZES, PLAYERS_PER_DRAW, options.seed, draw, context), compute)

        return np.hstack([of_context(context) for context in range(options.contexts)])

    def blur_field(self, image: Floats, settings: Settings) -> Floats:
        """Δ of the blur operator (224, 224), after optimising all four. Negative values sharpen."""

        def compute() -> Floats:
            fields = Descent(self._network, settings, 1).run([image], [None], lambda step: None)
            return np.asarray(fields[0, Betas._fields.index("blur")])

        return self._kept(image, asdict(settings), compute)

    def _kept(self, image: Floats, question: object, compute: Callable[[], Floats]) -> Floats:
        key = hashlib.sha256(image.tobytes() + repr((self.origin, question)).encode()).hexdigest()
        if (content := self._cache.get(key)) is None:
            np.save(file := io.BytesIO(), compute())
            self._cache.put(key, content := file.getvalue())
        return np.asarray(np.load(io.BytesIO(content)), np.float32)
