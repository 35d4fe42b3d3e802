"""Pretrained weights: from the model hub at a pinned revision, or from a folder. Only safetensors files are read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from beholder.errors import Refused
from beholder.neural.settings import NETWORKS, Pretrained, require_choice

FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    name: str
    revision: str
    """The hub's commit, or `sha256:…` for a file that is not the pinned one."""
    path: Path
    tensors: dict[str, Tensor]

    def tensor(self, key: str, *shape: int) -> Tensor:
        if key not in self.tensors or self.tensors[key].shape != shape:
            raise Refused(f"{self.path} holds the weights of another network: it has no {key} of shape {shape}.")
        return self.tensors[key].float()


def load_weights(network: str, folder: Path | None = None) -> Weights:
    """Without `folder`, the pinned weights are downloaded once into the hub's cache."""
    require_choice("network", network, NETWORKS)
    pinned = NETWORKS[network]
    path = _download(pinned) if folder is None else _find(pinned, folder)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != pinned.sha256 and folder is None:
        raise Refused(f"The cached weights are damaged. Delete {path.resolve()} to download them again.")
    try:
        tensors = load_file(path)
    except SafetensorError as error:
        raise Refused(f"{path} is not a complete safetensors file ({error}). Download it again.") from None
    if digest == pinned.sha256:
        return Weights(pinned.repository, pinned.revision, path, tensors)
    return Weights(f"{network} from a folder", f"sha256:{digest}", path, tensors)


def _download(pinned: Pretrained) -> Path:
    try:
        return Path(hf_hub_download(pinned.repository, FILE, revision=pinned.revision))
    # The hub's client lets through the errors of whichever HTTP library its version uses.
    except Exception as error:
        raise Refused(
            f"The weights {pinned.repository} are not cached and could not be downloaded ({type(error).__name__}). "
            f"Connect to the model hub, or put that repository's {FILE} in a folder and name it with --weights."
        ) from error


def _find(pinned: Pretrained, folder: Path) -> Path:
    places = [folder / pinned.repository.partition("/")[2] / FILE, folder / FILE]
    for path in (*places, folder):
        if path.is_file():
            return path
    raise Refused(f"No weights at {places[0]} or {places[1]}. Put the {FILE} of {pinned.repository} there.")
