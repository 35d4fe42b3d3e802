"""A finished revision: enough to render it again at any strength and size. Needs no torch."""

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from beholder.errors import Refused
from beholder.imaging.pixels import Pixels
from beholder.neural.grid import SIDE, Floats
from beholder.neural.render import render_fields
from beholder.neural.settings import Betas, Settings

_MAGIC = b"beholder revision 1\n"
_SHAPE = (len(Betas._fields), SIDE, SIDE)
_FIELD_BYTES = 2 * int(np.prod(_SHAPE))
_MAX_HEADER_BYTES = 10_000
# One step moves the paper's widest operator, hue, by a quarter of a degree.
_STEPS = 512


class Loss(NamedTuple):
    """Eq. 6 and its terms, which are means of ‖Δf‖₁. It is no score of beauty: garish edits lower it most."""

    loss: float
    salient: float
    inessential: float

    @property
    def ratio(self) -> float | None:
        return self.salient / self.inessential if self.inessential else None

    def change_from(self, before: "Loss") -> float:
        """As a share of the loss before: −0.15 is a fall of 15%."""
        return (self.loss - before.loss) / abs(before.loss) if before.loss else 0.0


def quantised(fields: Floats) -> Floats:
    """Fields as they are stored, so that a loaded revision renders the very same pixels."""
    return np.asarray(np.rint(fields * _STEPS) / _STEPS, np.float32)


def edge_map_digest(drawn: Floats | None) -> str | None:
    return None if drawn is None else hashlib.sha256(drawn.tobytes()).hexdigest()


@dataclass(frozen=True, eq=False, kw_only=True)
class Revision:
    fields: Floats
    """Δ for hue, saturation, brightness and blur, of shape (4, 224, 224), from −1 to 1. Negative blur sharpens."""
    betas: Betas
    """Kept here so that a later change to a preset leaves this revision as it was."""
    settings: Settings
    before: Loss | None
    after: Loss | None
    """On held-out coalitions, for the photo as delivered at `settings.strength`. None if that check was left out."""
    method_version: int
    weights: str
    weights_revision: str
    device: str
    precision: str
    edge_map_sha256: str | None = None
    """Of the user's edge map at the working size, if there was one."""

    @property
    def loss_change(self) -> float | None:
        return self.after.change_from(self.before) if self.before and self.after else None

    def render(self, pixels: Pixels, strength: float | None = None) -> Pixels:
        """Revise the original photo, or a copy of another size. Strength 0 gives it back unchanged."""
        return render_fields(pixels, self.fields, self.betas, self.settings.strength if strength is None else strength)

    def report(self) -> dict[str, Any]:
        """Everything but the fields, as flat JSON."""
        figures = {
            f"held_out_{name}_{moment}": getattr(getattr(self, moment), name, None)
            for name in (*Loss._fields, "ratio")
            for moment in ("before", "after")
        }
        origin = ("method_version", "weights", "weights_revision", "device", "precision", "edge_map_sha256")
        return (
            figures
            | {"held_out_loss_change": self.loss_change}
            | asdict(self.settings)
            | {"betas": self.betas._asdict()}
            | {name: getattr(self, name) for name in origin}
        )

    def to_bytes(self) -> bytes:
        header = json.dumps({name: value for name, value in asdict(self).items() if name != "fields"})
        levels = np.rint(self.fields * _STEPS).astype(np.int16)
        # Smooth fields have tiny second differences, which compress well.
        differences = np.diff(np.diff(levels, axis=1, prepend=0), axis=2, prepend=0).astype("<i2")
        return _MAGIC + zlib.compress(differences.tobytes() + header.encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Revision":
        if not data.startswith(_MAGIC):
            raise Refused("This is not a saved revision, or it comes from a later version of Beholder.")
        try:
            stream = zlib.decompressobj()
            body = stream.decompress(data[len(_MAGIC) :], _FIELD_BYTES + _MAX_HEADER_BYTES)
            if not stream.eof:
                raise ValueError("it is incomplete")
            levels = np.frombuffer(body[:_FIELD_BYTES], "<i2").reshape(_SHAPE).cumsum(1).cumsum(2)
            header = json.loads(body[_FIELD_BYTES:])
            parts = {
                "fields": (levels / _STEPS).astype(np.float32),
                "betas": Betas(*header["betas"]),
                "settings": Settings.from_dict(header["settings"]),
                "before": header["before"] and Loss(*header["before"]),
                "after": header["after"] and Loss(*header["after"]),
            }
            return cls(**header | parts)
        except (zlib.error, ValueError, KeyError, TypeError) as error:
            raise Refused(f"The saved revision is damaged ({error}).") from None
