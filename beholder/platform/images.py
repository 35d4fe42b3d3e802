"""Turning pixels into stored images. Only workers and commands import this: it loads NumPy and OpenCV."""

import hashlib
import io
import re
import unicodedata
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import Any

import cv2

from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_master, encode_stimulus, encode_thumbnail
from beholder.imaging.pixels import Pixels
from beholder.platform.models import Image, Kind, Scene
from beholder.platform.storage import image_key, load, store

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class StoredPixels:
    digest: str
    width: int
    height: int
    look: list[float]


def store_pixels(pixels: Pixels) -> StoredPixels:
    """Write the master, stimulus and thumbnail. Touches no database, so it runs in any thread."""
    height, width = pixels.shape[:2]
    digest = hashlib.sha256(f"{width}x{height}".encode() + pixels.tobytes()).hexdigest()
    for form, encode in (("master", encode_master), ("stimulus", encode_stimulus), ("thumbnail", encode_thumbnail)):
        store(image_key(form, digest), encode(pixels))
    contrast = cv2.meanStdDev(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))[1].item()
    return StoredPixels(digest, width, height, [round(value, 1) for value in (*cv2.mean(pixels)[:3], contrast)])


def load_master(image: Image) -> Pixels:
    return read_image(io.BytesIO(load(image.key("master"))))


def add_original(*, project_id: int, stored: StoredPixels, name: str, **fields: Any) -> Image:
    """Record an imported photo as a new scene. The caller holds the project's lock."""
    scene = Scene.objects.create(project_id=project_id)
    return _add(project_id, stored, name, scene=scene, kind=Kind.ORIGINAL, **fields)


def add_derived(
    *, source: Image, stored: StoredPixels, kind: Kind, provenance: dict[str, Any], label: str = ""
) -> Image:
    """Record an image made from `source`, in its scene and with its credit. The caller holds the project's lock."""
    name = f"{PurePosixPath(source.name).stem}-{label or kind}.jpg"
    # A curator may have credited or merged the source since the caller read it.
    inherited = Image.objects.values("scene_id", *Image.CREDIT).get(pk=source.pk)
    return _add(source.project_id, stored, name, source=source, kind=kind, provenance=provenance, **inherited)


def _add(project_id: int, stored: StoredPixels, wanted: str, **fields: Any) -> Image:
    name = _free_name(project_id, wanted, stored.digest)
    return Image.objects.create(
        project_id=project_id, name=name, folded_name=name.casefold(), **asdict(stored), **fields
    )


def _free_name(project_id: int, wanted: str, digest: str) -> str:
    """A JPEG file name close to `wanted` that is valid on every system and that the project does not use yet."""
    path = PurePosixPath(unicodedata.normalize("NFC", wanted).replace("\\", "/"))
    suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg") else ".jpg"
    stem = _UNSAFE_IN_FILE_NAMES.sub("_", path.stem).encode()[:160].decode(errors="ignore").strip(". ") or "image"
    stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
    taken = Image.objects.filter(project=project_id)
    # The digest settles nearly every clash at the first try, however many cameras wrote an IMG_0001.
    names = (stem + ("" if n == 0 else f"-{digest[:6]}" + ("" if n == 1 else f"-{n}")) + suffix for n in count())
    return next(name for name in names if not taken.filter(folded_name=name.casefold()).exists())
