"""Mean depth with a dense prediction transformer (Ranftl et al. 2021)."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn.functional import interpolate

from beholder.imaging.pixels import Pixels, fitted_size
from beholder.neural.devices import choose_device, true_fp32
from beholder.neural.pinned import PinnedModel

REPOSITORY = "Intel/dpt-large"
REVISION = "bc15f29aa3a80d532f2ed650b5e16ac48d8958f9"
FOLDER_VARIABLE = "BEHOLDER_DEPTH_MODEL"

_FILES = ("config.json", "model.safetensors")
_SHA256 = "c173e7fd575c4d6c2164621063fed3a0e7e2eb6adbfb7c1845b364bc0fed9ce8"
_PINNED = PinnedModel(REPOSITORY, REVISION, _FILES, _SHA256, FOLDER_VARIABLE, "DPTForDepthEstimation")
_PAPER_BOX = (150, 150)
_INPUT = (384, 384)


class DepthModel:
    """Intel/dpt-large, from the model hub or from a folder that holds a copy of it."""

    def __init__(self, folder: Path | None = None, device: str | None = None) -> None:
        self.device = choose_device(device)
        self._network = _PINNED.load(_PINNED.verified_folder(folder), self.device)

    def nearness(self, pixels: Pixels) -> NDArray[np.float32]:
        """Relative inverse depth, for the image shrunk to the paper's 150 pixels."""
        size = fitted_size((pixels.shape[1], pixels.shape[0]), _PAPER_BOX)
        small = np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        with torch.inference_mode(), true_fp32():
            batch = torch.from_numpy(small).to(self.device).permute(2, 0, 1)[None] / 127.5 - 1
            predicted = self._network(interpolate(batch, _INPUT, mode="bicubic")).predicted_depth
            return np.asarray(interpolate(predicted[None], size[::-1], mode="bicubic")[0, 0].cpu().numpy())

    def mean_depth(self, pixels: Pixels) -> float:
        """Mean nearness, from 0 for the picture's farthest point to 255 for its nearest. NaN for a flat picture."""
        # The network would invent a scene for it.
        if (pixels == pixels[0, 0]).all():
            return np.nan
        nearness = self.nearness(pixels).astype(np.float64)
        return float(255 * (nearness.mean() - nearness.min()) / np.ptp(nearness)) if np.ptp(nearness) else np.nan


@cache
def default_model() -> DepthModel:
    """Loaded once a process."""
    return DepthModel()
