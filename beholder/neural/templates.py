"""Cone templates that stop at edges (Eq. 7)."""

import torch
from torch import Tensor
from torch.nn import functional

from beholder.neural.grid import SIDE

SPACING = 16
CENTRES = (SIDE // SPACING) ** 2
"""At 8, 24, …, 216 on both axes, numbered row by row."""

# The edge strength, summed along a line of sight, that leaves 1/e of a cone.
_OPACITY = 10
# A pixel that is hidden from every centre falls back on the plain cones.
_LEAK = 0.001


def build_templates(edges: Tensor, *, radius: int, binary: bool, normalised: bool) -> Tensor:
    """G ∘ M for every centre, of shape (196, 224, 224), given the edge strength (224, 224)."""
    width = 2 * radius + 1
    axis = torch.arange(-radius, radius + 1, device=edges.device)
    offsets = torch.cartesian_prod(axis, axis).float()
    distance = offsets.norm(dim=1, keepdim=True)
    # Centres lie on whole pixels, so they all share one set of lines of sight.
    along = (torch.arange(radius, device=edges.device) + 0.5) / radius
    rows, columns = ((offsets[:, part, None] * along).round().long() + radius for part in range(2))
    padded = functional.pad(edges, (radius,) * 4)[SPACING // 2 :, SPACING // 2 :]
    surroundings = padded.unfold(0, width, SPACING).unfold(1, width, SPACING).reshape(CENTRES, -1).T.contiguous()
    crossed = functional.embedding_bag(rows * width + columns, surroundings, mode="sum") * (distance / radius)
    visible = (crossed == 0).float() if binary else torch.exp(-crossed / _OPACITY)
    cones = (1 - distance / radius).clamp(min=0) * (visible + _LEAK if normalised else visible)

    templates = edges.new_zeros(CENTRES, SIDE, SIDE)
    for centre, cone in enumerate(cones.T.reshape(CENTRES, width, width)):
        top, left = (SPACING * index + SPACING // 2 - radius for index in divmod(centre, SIDE // SPACING))
        inside = cone[max(-top, 0) : SIDE - top, max(-left, 0) : SIDE - left]
        templates[centre, max(top, 0) : top + width, max(left, 0) : left + width] = inside
    return templates.div_(templates.sum(0)) if normalised else templates
