"""Revising photos: the library's front door."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from beholder.errors import Refused
from beholder.imaging.pixels import Pixels
from beholder.neural.descent import Descent
from beholder.neural.devices import Batcher, choose_device
from beholder.neural.edges import shrink_edge_map
from beholder.neural.game import Game
from beholder.neural.grid import Floats, working_image
from beholder.neural.network import Network
from beholder.neural.render import render_fields
from beholder.neural.restraint import weakening
from beholder.neural.result import Revision, edge_map_digest, quantised
from beholder.neural.sampling import held_out_coalitions, trial_coalitions
from beholder.neural.settings import METHOD_VERSION, PRESETS, Settings, require_whole
from beholder.neural.weights import load_weights

Progress = Callable[[int, int], None]
"""Told the steps done and the steps in all, summed over the photos. Whatever it raises cancels the work."""

_GPU_BATCH = 16
MAX_BATCH = 256
_ONE_COLOUR = 1e-5


class Revised(NamedTuple):
    pixels: Pixels
    revision: Revision


class Reviser:
    """Holds one network on one device. Loading takes a while, so keep it for many photos; use it from one thread.

    `weights` is a folder to read instead of the model hub. `batch` is how many photos are optimised together.
    """

    def __init__(
        self,
        network: str = "resnet18",
        *,
        device: str | torch.device | None = None,
        weights: Path | None = None,
        fp32: bool = False,
        batch: int | None = None,
    ) -> None:
        device = choose_device(device)
        if batch is None:
            batch = _GPU_BATCH if device.type == "cuda" else 1
        require_whole("batch", batch, 1, MAX_BATCH)
        loaded = load_weights(network, weights)
        self._name, self._weights, self._weights_revision = network, loaded.name, loaded.revision
        self.network = Network(network, weights=loaded, device=device, dtype=torch.float32 if fp32 else None)
        exact = self.network.dtype == torch.float32
        self.exact_network = self.network if exact else Network(network, weights=loaded, device=device)
        """In fp32, for figures that are reported."""
        self._batcher = Batcher(batch)
        self._descent: Descent | None = None

    @property
    def batch(self) -> int:
        """How many photos are worth passing to `revise` at once."""
        return self._batcher.size

    def revise(
        self,
        photos: Sequence[Pixels],
        settings: Settings,
        *,
        edge_maps: Sequence[Pixels | None] | None = None,
        progress: Progress = lambda done, total: None,
        check: bool = True,
    ) -> list[Revised]:
        """Each photo revised at its own size. All photos meet the same coalitions, whatever the batch.

        `check` measures the held-out loss, which changes no pixel and is a third of the work on a CPU.
        """
        if settings.network != self._name:
            raise Refused(f"These settings are for {settings.network}, but this reviser holds {self._name}.")
        if edge_maps is None:
            edge_maps = [None] * len(photos)
        if len(edge_maps) != len(photos):
            raise Refused(f"There are {len(photos)} photos but {len(edge_maps)} edge maps.")
        images = [working_image(photo) for photo in photos]
        drawn = [
            None if edges is None else shrink_edge_map(edges, photo)
            for edges, photo in zip(edge_maps, photos, strict=True)
        ]

        def work(batch: Sequence[int]) -> list[Revised]:
            def on_step(step: int) -> None:
                progress(batch[0] * settings.steps + len(batch) * step, len(photos) * settings.steps)

            fields = self._optimise([images[i] for i in batch], [drawn[i] for i in batch], settings, on_step)
            return [
                self._finish(photos[i], images[i], drawn[i], four, settings, check)
                for i, four in zip(batch, fields, strict=True)
            ]

        return self._batcher.map(work, range(len(photos)))

    def _optimise(
        self, images: list[Floats], drawn: list[Floats | None], settings: Settings, on_step: Callable[[int], None]
    ) -> Floats:
        # Held only here while it runs, so that running out of memory frees it.
        descent, self._descent = self._descent, None
        if descent is None or (descent.settings, descent.photos) != (settings, len(images)):
            del descent
            descent = Descent(self.network, settings, len(images))
        fields = descent.run(images, drawn, on_step)
        if not np.isfinite(fields).all():
            raise Refused("The network gave values that are not finite. Check the weights, or compute in fp32.")
        self._descent = descent
        return fields

    def _weakened(self, image: Floats, fields: Floats, settings: Settings) -> Floats:
        small, trial = np.rint(255 * image).astype(np.uint8), trial_coalitions(settings)
        revised = render_fields(small, fields, PRESETS[settings.preset].betas)
        before, after = (Game(self.network, working_image(pixels)).loss(trial) for pixels in (small, revised))
        return fields * weakening(-after.change_from(before))

    def _finish(
        self, photo: Pixels, image: Floats, drawn: Floats | None, fields: Floats, settings: Settings, check: bool
    ) -> Revised:
        betas, held_out = PRESETS[settings.preset].betas, held_out_coalitions(settings)
        # A picture of one colour has no concepts: the loss would only push it away from the masking colour.
        if np.ptp(image, axis=(0, 1)).max() < _ONE_COLOUR:
            fields = np.zeros_like(fields)
        fields = quantised(self._weakened(image, fields, settings) if PRESETS[settings.preset].restrained else fields)
        pixels = render_fields(photo, fields, betas, settings.strength)
        revision = Revision(
            fields=fields,
            betas=betas,
            settings=settings,
            before=Game(self.exact_network, image).loss(held_out) if check else None,
            after=Game(self.exact_network, working_image(pixels)).loss(held_out) if check else None,
            method_version=METHOD_VERSION,
            weights=self._weights,
            weights_revision=self._weights_revision,
            device=self.network.device.type,
            precision=str(self.network.dtype).removeprefix("torch."),
            edge_map_sha256=edge_map_digest(drawn),
        )
        return Revised(pixels, revision)
