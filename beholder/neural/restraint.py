"""What keeps the `natural` preset from damaging a photo. The paper has none of this.

Eq. 6 rewards any edit that excites the network, blotches included. The penalties here are quadratic in the template
weights k, so each step applies them exactly with one matrix product. As terms of the loss they would be lost in the
gradient's noise.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from beholder.neural.edges import colour_gradient
from beholder.neural.grid import SIDE, Floats
from beholder.neural.templates import CENTRES, SPACING

RATE = 0.45
"""Adam's rate. It can be high because the penalties and the averaging of the last steps remove the noise."""
AVERAGING = 0.92
"""The result is a running mean of k, which forgets at this rate."""
POOLING = 0.7
"""The share of Adam's second moment that all centres have in common, so that those with no signal stay put."""
BUDGET = 0.115
"""The most that colours may move: the root mean square change of RGB values from 0 to 1."""
ENOUGH = 0.18
"""An edit that lowers the loss by more than this share is weakened in proportion, down to half."""
SOFTENING = 0.3
"""The share of the blur operator's range that may be used. A blurred patch looks like a smudge."""

# The weight of each penalty for hue, saturation, brightness and blur. Chosen from contact sheets.
_WEIGHTS = {
    "alike": (3, 0.8, 0.25, 0.2),
    "alike_and_plain": (4, 4, 5, 0),
    "slope": (8, 6, 8, 0),
    "speck": (0.7, 0.7, 0.7, 0.7),
    "size": (0.05, 0.03, 0.03, 0.02),
}
# Pixels are alike within about this far in CIELAB and in working pixels.
_COLOUR_REACH, _SPATIAL_REACH = 12, 60
_STRIDE = 4
# Colour gradients, in CIELAB units per pixel, beyond which texture hides an uneven edit.
_PLAIN, _FLAT = 1.5, 1.0
# Smaller exponents give subnormal numbers, which are slow on many processors.
_FLOOR = -20


def restraint_matrices(image: Floats, templates: Tensor) -> Tensor:
    """(4, 196, 196): for each operator, the proximal step that follows each step of Adam."""
    device = templates.device
    lab = cv2.cvtColor(cv2.GaussianBlur(image, (0, 0), 1), cv2.COLOR_RGB2Lab)
    features = np.dstack([lab / _COLOUR_REACH, *np.indices((SIDE, SIDE)) / _SPATIAL_REACH])
    texture = torch.tensor(colour_gradient(image), device=device)
    samples = _sampled(templates)
    affinity = _affinity(_sampled(torch.tensor(features, dtype=torch.float32, device=device).permute(2, 0, 1)).T)
    plain = _sampled(_root_of_calm(texture, _PLAIN))
    identity = torch.eye(CENTRES, device=device)
    penalties = {
        "alike": _disagreement(samples, affinity, torch.ones_like(plain)),
        "alike_and_plain": _disagreement(samples, affinity, plain),
        "slope": _slope(templates, _root_of_calm(texture, _FLAT)),
        "speck": _speck(templates, samples, identity),
        "size": identity,
    }
    total = sum(identity.new_tensor(_WEIGHTS[name])[:, None, None] * matrix for name, matrix in penalties.items())
    inverse: Tensor = torch.linalg.inv(identity + RATE * total)
    return inverse


def weakening(fall: float) -> float:
    """The factor for fields that lower the loss by the share `fall`: a responsive photo needs only a light touch."""
    return max(0.5, ENOUGH / max(fall, ENOUGH))


def _sampled(maps: Tensor) -> Tensor:
    return maps[..., _STRIDE // 2 :: _STRIDE, _STRIDE // 2 :: _STRIDE].flatten(-2)


def _root_of_calm(texture: Tensor, scale: float) -> Tensor:
    """Near 1 in a clear sky, and near 0 on edges and texture."""
    return (-0.5 * (texture / scale).square()).clamp(min=_FLOOR / 2).exp()


def _affinity(points: Tensor) -> Tensor:
    """How alike each two points are, scaled so that a small object holds together as firmly as a large one."""
    affinity = torch.cdist(points, points).square_().mul_(-0.5).clamp_(min=_FLOOR).exp_()
    scale = affinity.sum(1).rsqrt()
    return affinity.mul_(scale).mul_(scale[:, None])


def _disagreement(samples: Tensor, affinity: Tensor, weight: Tensor) -> Tensor:
    """Pixels that look alike get the same edit, even across an edge: fur is one colour, and so is sky between twigs."""
    weighted = samples * weight
    laplacian = (weighted * (affinity @ weight)) @ samples.T - weighted @ affinity @ weighted.T
    return laplacian * (_STRIDE / SPACING) ** 2


def _slope(templates: Tensor, weight: Tensor) -> Tensor:
    """Where the photo is flat, so is the edit: the sum of |weight · ∇(Σ k·W)|² over the pixels."""
    total = templates.new_zeros(CENTRES, CENTRES)
    for axis in (0, 1):
        between = torch.minimum(weight.narrow(axis, 0, SIDE - 1), weight.narrow(axis, 1, SIDE - 1))
        slopes = templates.diff(dim=axis + 1).mul_(between).flatten(1)
        total += slopes @ slopes.T
    return total


def _speck(templates: Tensor, samples: Tensor, identity: Tensor) -> Tensor:
    """A centre on an edge governs a few pixels, too few for the other penalties to see. It follows its neighbours."""
    overlap = (samples @ samples.T) * (1 - identity)
    departure = identity - overlap / overlap.sum(1, keepdim=True)
    smallness = (SPACING**2 / templates.sum((1, 2)) - 1).clamp(0, 20)
    return departure.T @ (smallness[:, None] * departure)
