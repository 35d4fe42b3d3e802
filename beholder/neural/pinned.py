"""A model of the hub at one exact revision, so that stored results never depend on which copy made them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from beholder.errors import Refused
from beholder.neural.extra import require_extra


@dataclass(frozen=True)
class PinnedModel:
    repository: str
    revision: str
    files: tuple[str, ...]
    """The weights come last."""
    sha256: str
    variable: str
    """The environment variable in which users name a folder that holds a copy."""
    architecture: str
    """Its class in `transformers`."""

    def load(self, folder: Path, device: torch.device) -> torch.nn.Module:
        """In fp32 everywhere, so that a stored value does not depend on the machine that made it."""
        # It takes seconds, so a wrong folder is refused first.
        import transformers

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        network: torch.nn.Module = getattr(transformers, self.architecture).from_pretrained(
            folder, use_safetensors=True, local_files_only=True, dtype=torch.float32
        )
        return network.to(device).eval()

    def verified_folder(self, folder: Path | None) -> Path:
        """`folder`, or else the one that the variable names, or else the cached download, once it is checked."""
        require_extra("transformers")
        named = os.environ.get(self.variable)
        folder = folder or (Path(named).expanduser() if named else self._download())
        for name in self.files:
            if not (folder / name).is_file():
                wanted = f"the {', '.join(self.files)} of {self.repository}"
                raise Refused(f"There is no {name} in {folder}. Put {wanted} there.")
        with (weights := folder / self.files[-1]).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                fault = f"{weights.resolve()} is damaged or is not {self.repository}"
                raise Refused(f"{fault}. Delete it and download it again.")
        return folder

    def _download(self) -> Path:
        try:
            paths = [Path(hf_hub_download(self.repository, name, revision=self.revision)) for name in self.files]
        # The hub's client lets through the errors of whichever HTTP library its version uses.
        except Exception as error:
            raise Refused(
                f"{self.repository} is not cached and could not be downloaded ({type(error).__name__}). Connect to the "
                f"model hub, or put its {', '.join(self.files)} in a folder and name that in {self.variable}."
            ) from error
        return paths[0].parent
