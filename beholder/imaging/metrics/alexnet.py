"""The first layer of BVLC AlexNet from a user's file, for symmetry as the Aesthetics Toolbox computes it."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from beholder.errors import Refused
from beholder.imaging.metrics.symmetry import Bank, Filters

_MEAN_BGR = (104.00698793, 116.66876762, 122.67891434)
_WEIGHTS, _BIAS = (96, 3, 11, 11), (96,)


def read_alexnet(path: Path) -> Bank:
    """Read Caffe's conv1 (BGR, 0..255). Its two arrays are found by their shapes, whatever they are called."""
    arrays = _arrays(path)
    weights, bias = ([array for array in arrays if array.shape == shape] for shape in (_WEIGHTS, _BIAS))
    if len(weights) != 1 or len(bias) != 1:
        raise Refused(f"{path} must hold one array of shape {_WEIGHTS} and one of shape {_BIAS}: BVLC AlexNet's conv1.")
    if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array in (*weights, *bias)):
        raise Refused(f"{path} holds weights that are not finite floating-point numbers.")
    filters = weights[0].astype(np.float64)
    centred = bias[0] - filters.sum(axis=(2, 3)) @ _MEAN_BGR
    to_bgr = np.eye(3, dtype=np.float32)[::-1].copy()
    return (Filters(to_bgr, filters.transpose(0, 2, 1, 3).astype(np.float32), centred.astype(np.float32)),)


def _arrays(path: Path) -> list[NDArray[np.floating]]:
    if not path.is_file():
        raise Refused(f"There is no AlexNet file at {path}.")
    if path.suffix.lower() == ".safetensors":
        return _safetensors(path)
    if path.suffix.lower() != ".npz":
        raise Refused(f"{path} is not a .safetensors or .npz file. Other formats can run code when they are loaded.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return [np.asarray(array) for array in archive.values()]
    except (ValueError, BadZipFile, EOFError) as error:
        raise Refused(f"{path} is not an .npz file of plain arrays ({error}).") from None


def _safetensors(path: Path) -> list[NDArray[np.floating]]:
    try:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file
    except ImportError:
        raise Refused(f"Reading {path} needs safetensors: run pip install safetensors, or save it as .npz.") from None
    try:
        return list(load_file(path).values())
    except (SafetensorError, TypeError) as error:
        raise Refused(f"{path} is not a complete safetensors file of NumPy types ({error}).") from None
