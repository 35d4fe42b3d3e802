"""ResNet-18 and VGG-16, up to the feature that the paper uses, built from tensors under their usual names."""

from collections.abc import Callable

import torch

from beholder.neural.layers import AveragePool, Chain, Convolution, FullyConnected, Layer, MaxPool, Relu, Residual
from beholder.neural.weights import Weights
from beholder.neural.windows import Window

_BATCH_NORM_EPSILON = 1e-5


def resnet18(weights: Weights, device: torch.device, dtype: torch.dtype) -> Layer:
    """To the 512 values after average pooling, with batch normalisation folded into the convolutions."""

    def convolution(source: Window, name: str, norm: str, shape: tuple[int, int, int], stride: int = 1) -> Layer:
        gain, shift, mean, variance = (
            weights.tensor(f"{norm}.{part}", shape[0]) for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain * (variance + _BATCH_NORM_EPSILON).rsqrt()
        weight = weights.tensor(f"{name}.weight", *shape, shape[-1]) * scale[:, None, None, None]
        bias = shift - mean * scale
        return Convolution(source, weight.to(device, dtype), bias.to(device, dtype), stride)

    def block(source: Window, name: str, before: int, channels: int) -> Layer:
        stride = channels // before
        first = convolution(source, f"{name}.conv1", f"{name}.bn1", (channels, before, 3), stride)
        second = convolution(first.window, f"{name}.conv2", f"{name}.bn2", (channels, channels, 3))
        shortcut: Layer = Chain(source, [])
        if stride > 1:
            shortcut = convolution(
                source, f"{name}.downsample.0", f"{name}.downsample.1", (channels, before, 1), stride
            )
        return Residual(Chain(source, [first, Relu(first.window, device), second]), shortcut, device)

    stem = convolution(Window.of_cells(), "conv1", "bn1", (64, 3, 7), 2)
    layers = [stem, Relu(stem.window, device), MaxPool(stem.window, 3, 1, device)]
    before = 64
    for stage, channels in enumerate((64, 128, 256, 512), start=1):
        for number in range(2):
            residual = block(layers[-1].window, f"layer{stage}.{number}", before, channels)
            layers += [residual, Relu(residual.window, device)]
            before = channels
    return Chain(Window.of_cells(), [*layers, AveragePool(layers[-1].window)])


def vgg16(weights: Weights, device: torch.device, dtype: torch.dtype) -> Layer:
    """To the 4096 values of the first fully connected layer, before its ReLU."""
    layers: list[Layer] = []
    window, before = Window.of_cells(), 3
    for channels, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(depth):
            weight = weights.tensor(f"features.{len(layers)}.weight", channels, before, 3, 3).to(device, dtype)
            bias = weights.tensor(f"features.{len(layers)}.bias", channels).to(device, dtype)
            convolution = Convolution(window, weight, bias)
            window, before = convolution.window, channels
            layers += [convolution, Relu(window, device)]
        layers.append(MaxPool(window, 2, 0, device))
        window = layers[-1].window
    weight = weights.tensor("pre_logits.fc1.weight", 4096, 512, 7, 7).to(device, dtype)
    head = FullyConnected(window, weight, weights.tensor("pre_logits.fc1.bias", 4096).to(device))
    return Chain(Window.of_cells(), [*layers, head])


ARCHITECTURES: dict[str, Callable[[Weights, torch.device, torch.dtype], Layer]] = {
    "resnet18": resnet18,
    "vgg16": vgg16,
}
