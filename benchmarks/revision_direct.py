"""The networks as plain dense torch code with unfolded batch normalisation: the reference for tests and benchmarks."""

import torch
from torch.nn import functional

from beholder.neural.devices import true_fp32


def _resnet18(w, x):
    def unit(x, convolution, norm, stride=1):
        weight = w[f"{convolution}.weight"]
        x = functional.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2)
        parts = (w[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(x, *parts)

    x = functional.max_pool2d(unit(x, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in (1, 2, 3, 4) for block in (0, 1)):
        shrinks = f"{name}.downsample.0.weight" in w
        main = unit(x, f"{name}.conv1", f"{name}.bn1", 2 if shrinks else 1).relu_()
        shortcut = unit(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if shrinks else x
        x = unit(main, f"{name}.conv2", f"{name}.bn2").add_(shortcut).relu_()
    return x.mean((2, 3))


def _vgg16(w, x):
    for stage in ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)):
        for index in stage:
            x = functional.conv2d(x, w[f"features.{index}.weight"], w[f"features.{index}.bias"], padding=1).relu_()
        x = functional.max_pool2d(x, 2)
    return functional.linear(x.flatten(1), w["pre_logits.fc1.weight"].flatten(1), w["pre_logits.fc1.bias"])


def direct_features(name, tensors, image, present):
    """f(L) for one image (224, 224, 3) and coalitions (n, 784)."""
    normalised = (image - image.new_tensor([0.485, 0.456, 0.406])) / image.new_tensor([0.229, 0.224, 0.225])
    mask = present.view(-1, 1, 28, 28).repeat_interleave(8, 2).repeat_interleave(8, 3)
    return {"resnet18": _resnet18, "vgg16": _vgg16}[name](tensors, (normalised.permute(2, 0, 1) * mask).contiguous())


def direct_marginals(name, tensors, image, context, players):
    """Δf(i, L) for one context (784,), from one full pass with each player and one without."""
    present = context.repeat(len(players) + 1, 1)
    present[torch.arange(len(players)), players] = True
    features = direct_features(name, tensors, image, present)
    return features[:-1] - features[-1]


def direct_step(name, tensors, image, pairs, alpha):
    """One step of the direct method: each pair has a context of its own, and takes two full passes, there and back."""
    orders = torch.rand(pairs, 784, device=image.device).argsort(1)
    image = image.detach().requires_grad_()
    differences = direct_features(name, tensors, image, orders <= 196) - direct_features(
        name, tensors, image, orders < 196
    )
    sizes = differences.abs().sum(1)[differences.norm(dim=1).argsort()]
    (sizes[: round(0.6 * pairs)].mean() - alpha * sizes[-max(1, round(0.15 * pairs)) :].mean()).backward()
    return image.grad


def agreement(name, tensors, network, image, context, players):
    """The incremental evaluation against full passes: the worst relative error in Δf, and the gradients' cosine."""
    dense_image, our_image = (image.clone().requires_grad_() for _ in range(2))
    with true_fp32():
        expected = direct_marginals(name, tensors, dense_image, context, players)
        upstream = expected.detach().sign()
        expected.backward(upstream)
    marginals = network.marginals(our_image[None], context[None], players[None])
    marginals.backward(torch.arange(len(players), device=image.device)[None], upstream[None])
    errors = (marginals.values[0] - expected).norm(dim=1) / expected.norm(dim=1)
    return errors.max().item(), torch.cosine_similarity(dense_image.grad.flatten(), our_image.grad.flatten(), 0).item()
