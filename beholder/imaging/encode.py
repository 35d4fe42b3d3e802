"""Pixels to the files that Beholder keeps. None of them carries metadata."""

import io

import cv2
from PIL import Image

from beholder.imaging.pixels import Pixels, fitted_size

THUMBNAIL_BOX = (480, 320)


def encode_master(pixels: Pixels) -> bytes:
    """Lossless PNG, which edits start from."""
    # OpenCV's default PNG settings are several times faster than Pillow's fastest, at a similar size.
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_stimulus(pixels: Pixels) -> bytes:
    """JPEG at quality 95 without chroma subsampling: what is rated, measured and released."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()


def encode_thumbnail(pixels: Pixels) -> bytes:
    size = fitted_size((pixels.shape[1], pixels.shape[0]), THUMBNAIL_BOX)
    file = io.BytesIO()
    Image.fromarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)).save(file, "JPEG", quality=82)
    return file.getvalue()
