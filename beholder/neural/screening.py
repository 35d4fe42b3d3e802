"""Zero-shot content screening with SigLIP (Zhai et al. 2023). Its verdicts are a model's, and only suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer

from beholder.imaging.pixels import Pixels
from beholder.neural.devices import Batcher, choose_device, true_fp32
from beholder.neural.pinned import PinnedModel

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
MODEL = f"{REPOSITORY}@{REVISION[:12]}"
FOLDER_VARIABLE = "BEHOLDER_SCREENING_MODEL"

PROMPT_VERSION = 1
"""Raise it with any change to the prompts or the views, so that stored verdicts are made again."""
SUBJECTS = {
    "people": ("a person", "a group of people", "a face", "a child", "a hiker"),
    "animals": ("an animal", "a bird", "a mammal", "a fish", "a sea creature", "an insect", "a reptile", "livestock"),
    "man-made objects": (
        *("a building", "a house", "a city", "a street", "a road", "a bridge", "a tower", "a fence", "a car"),
        *("a train", "a boat", "an aircraft", "a machine", "furniture", "a room", "a sign", "a man-made object"),
    ),
    "artwork": ("a painting", "a drawing", "a sculpture"),
}
NATURE = (
    *("a natural landscape", "a forest", "trees", "leaves", "a plant", "flowers", "grass", "moss", "mushrooms"),
    *("berries", "tree bark", "mountains", "rocks", "a desert", "sand", "a field", "the sea", "a beach", "a lake"),
    *("a river", "a waterfall", "water drops", "snow", "ice", "clouds", "a sunset", "the night sky"),
)

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_SHA256 = "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
_PINNED = PinnedModel(REPOSITORY, REVISION, _FILES, _SHA256, FOLDER_VARIABLE, "SiglipModel")
_INPUT = (224, 224)
_TOKENS = 64
_CROP = 0.6
_LABELS = [(category, subject) for category, subjects in SUBJECTS.items() for subject in subjects]


@dataclass(frozen=True)
class Verdict:
    margin: float
    """The best subject's logit less the best of nature's. Above 0, the subject fits better."""
    category: str
    subject: str


def views(pixels: Pixels, *, crops: bool = False) -> list[Pixels]:
    """What the network is shown: the whole image, and with `crops` four overlapping corners of it as well."""
    height, width = pixels.shape[:2]
    tall, wide = max(1, round(height * _CROP)), max(1, round(width * _CROP))
    corners = [pixels[y : y + tall, x : x + wide] for y in (0, height - tall) for x in (0, width - wide)]
    return [
        np.asarray(Image.fromarray(part).resize(_INPUT, Image.Resampling.BICUBIC))
        for part in [pixels, *(corners if crops else [])]
    ]


class Screener:
    """The pinned model, from the model hub or from a folder that holds a copy of it."""

    def __init__(self, folder: Path | None = None, device: str | None = None) -> None:
        self.device = choose_device(device)
        folder = _PINNED.verified_folder(folder)
        network = _PINNED.load(folder, self.device)
        parts = dict(network.named_children())
        self._vision, self._batcher = parts["vision_model"], Batcher(64 if self.device.type == "cuda" else 8)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # The text tower reads its last position, and was trained on prompts padded to full length.
        tokenizer.enable_padding(length=_TOKENS, pad_id=tokenizer.token_to_id("</s>"), pad_token="</s>")
        prompts = [f"a photo of {subject}" for subject in (*(subject for _, subject in _LABELS), *NATURE)]
        tokens = torch.tensor([encoded.ids for encoded in tokenizer.encode_batch(prompts)], device=self.device)
        with torch.inference_mode():
            texts = torch.nn.functional.normalize(parts["text_model"](input_ids=tokens).pooler_output)
            self._prompts = (texts * network.get_parameter("logit_scale").exp()).cpu()

    def embed(self, shown: Sequence[Pixels]) -> torch.Tensor:
        """A unit vector for each of `views`' results."""

        def embed_batch(batch: Sequence[Pixels]) -> list[torch.Tensor]:
            with torch.inference_mode(), true_fp32():
                values = torch.from_numpy(np.stack(batch)).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
                return list(torch.nn.functional.normalize(self._vision(pixel_values=values).pooler_output).cpu())

        return torch.stack(self._batcher.map(embed_batch, shown))

    def judge(self, embeddings: torch.Tensor) -> Verdict:
        """The verdict on one image, from whichever of its views looks least like plain nature."""
        logits = embeddings @ self._prompts.T
        margins = logits[:, : len(_LABELS)] - logits[:, len(_LABELS) :].amax(dim=1, keepdim=True)
        return Verdict(float(margins.max()), *_LABELS[int(margins.amax(dim=0).argmax())])

    def screen(self, images: Sequence[Sequence[Pixels]]) -> list[Verdict]:
        """A verdict for each image, given as its `views`."""
        if not images:
            return []
        embeddings = self.embed([view for shown in images for view in shown])
        return [self.judge(part) for part in torch.split(embeddings, [len(shown) for shown in images])]


@cache
def default_screener() -> Screener:
    """Loaded once a process."""
    return Screener()
