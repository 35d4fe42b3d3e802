"""Any common image file to upright 8-bit sRGB pixels."""

import io
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from beholder.errors import Refused
from beholder.imaging.pixels import Pixels, fitted_size

with suppress(ImportError):
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

MAX_PIXELS = 120_000_000
# MAX_PIXELS is checked from the header, with a clearer message than Pillow's own limit gives.
Image.MAX_IMAGE_PIXELS = None
Image.init()
# Pillow reads more, but some of its plug-ins start other programs.
FORMATS = sorted({"JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "BMP"} & set(Image.OPEN))

_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_SRGB = ImageCms.createProfile("sRGB")


def read_image(source: Path | str | IO[bytes], *, fit: tuple[int, int] | None = None) -> Pixels:
    """Decode the first picture of a file, shrunk to lie within `fit` (width, height) if that is given.

    The orientation tag and colour profile are applied, and transparency is laid on white. Raises `Refused`, with the
    cause, for a file that is damaged, too large or no image.
    """
    if isinstance(source, Path | str):
        with Path(source).open("rb") as file:
            return read_image(file, fit=fit)
    head = source.read(12)
    source.seek(0)
    try:
        with Image.open(source, formats=FORMATS) as picture:
            return _decode(picture, fit)
    except Refused:
        raise
    except UnidentifiedImageError:
        raise Refused(_why_unidentified(head)) from None
    except ImageCms.PyCMSError as error:
        raise Refused(f"its colour profile is damaged ({error})") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise Refused(f"the file is damaged ({error})") from None


def read_named(path: Path) -> Pixels:
    """Like `read_image`, with the path in front of a refusal's cause."""
    try:
        return read_image(path)
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


def _why_unidentified(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head[4:8] == b"ftyp" and head[8:12] in _HEIC_BRANDS and "HEIF" not in FORMATS:
        return "HEIC files need the heic extra: in Beholder's folder, run pip install '.[heic]'"
    return "not an image that Beholder reads (JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF or BMP)"


def _decode(picture: Image.Image, fit: tuple[int, int] | None) -> Pixels:
    if picture.width * picture.height > MAX_PIXELS:
        raise Refused(f"{picture.width} × {picture.height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    _refuse_undeveloped(picture)
    profile = picture.info.get("icc_profile")
    # Pillow reports the upright size of a TIFF, and the stored size of the other formats.
    sideways = picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    size = (picture.height, picture.width) if sideways else picture.size
    if fit:
        size = fitted_size(size, fit)
        # JPEG can decode at a fraction of its size; twice the target leaves the final filter enough to work on.
        width, height = size[::-1] if sideways else size
        picture.draft(None, (2 * width, 2 * height))
    ImageOps.exif_transpose(picture, in_place=True)
    picture = _eight_bit(picture).resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    alpha = picture.getchannel("A") if picture.mode in ("RGBA", "LA") else None
    picture = _srgb(picture.convert(picture.mode.removesuffix("A")), profile)
    if alpha:
        picture = Image.composite(picture, Image.new("RGB", size, "white"), alpha)
    return np.array(picture)


def _refuse_undeveloped(picture: Image.Image) -> None:
    """Refuse files that Pillow would decode to something other than the photo."""
    tags = picture.getexif()
    # A raw file is a TIFF whose first picture is a small preview.
    if picture.format == "TIFF" and (tags.get(ExifTags.Base.NewSubfileType, 0) & 1 or ExifTags.Base.DNGVersion in tags):
        raise Refused("a camera raw file; export it as JPEG or TIFF first")
    # Transfer characteristics 16 and 18 are PQ and HLG (ITU-T H.273).
    if picture.info.get("nclx_profile", {}).get("transfer_characteristics") in (16, 18):
        raise Refused("a high-dynamic-range picture; export it as sRGB first")
    if picture.mode in ("I", "F"):
        raise Refused("signed or 32-bit samples have no defined white; save it with 8 or 16 bits")


def _eight_bit(picture: Image.Image) -> Image.Image:
    """The picture in mode L, RGB or CMYK, or LA or RGBA where it has transparency."""
    if picture.mode.startswith("I;16"):
        bits = np.max(picture.getexif().get(ExifTags.Base.BitsPerSample, 16))
        return Image.fromarray(np.rint(np.asarray(picture) * np.float32(255 / (2 ** int(bits) - 1))).astype(np.uint8))
    if picture.mode == "CMYK":
        return picture
    mode = ("L" if picture.mode in ("1", "L", "LA") else "RGB") + ("A" if picture.has_transparency_data else "")
    return picture if picture.mode == mode else picture.convert(mode)


def _srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    space = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}.get(profile[16:20]) if profile else None
    # Editors leave an RGB profile on a picture that they turned grey. Any other mismatch describes other pixels.
    if profile and (space == picture.mode or (space, picture.mode) == ("RGB", "L")):
        return _transform(profile, space).apply(picture.convert(space))
    return picture.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    # Without NOCACHE, threads that share a transform would share its last-pixel cache.
    return ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
