import csv
import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from beholder.errors import Refused
from beholder.imaging import decode
from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_master, encode_stimulus
from tests.support import SHARED, needs_shared

FORMATS = SHARED / "formats"
MANIFEST = list(csv.DictReader((FORMATS / "manifest.csv").read_text().splitlines())) if FORMATS.is_dir() else []
NOISE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), dtype=np.uint8)


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return io.BytesIO(file.getvalue())


@needs_shared
@pytest.mark.parametrize("row", MANIFEST, ids=lambda row: row["file"])
def test_an_awkward_file_decodes_upright_in_srgb(row):
    pixels = read_image(FORMATS / row["file"])

    assert pixels.shape == (int(row["height"]), int(row["width"]), 3)
    assert pixels.mean(axis=(0, 1)) == pytest.approx(np.array(row["mean_srgb_on_white"].split(), float), abs=0.7)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("fit", "shape"), [(None, (600, 300, 3)), ((120, 80), (80, 40, 3))])
def test_a_sideways_file_is_turned_before_it_is_fitted(format, fit, shape):
    stored = np.zeros((300, 600, 3), np.uint8)
    stored[:, :300] = 255
    exif = Image.Exif()
    exif[0x0112] = 6

    pixels = read_image(saved(Image.fromarray(stored), format, exif=exif), fit=fit)

    assert pixels.shape == shape
    assert pixels[:30].min() > 250
    assert pixels[-30:].max() < 5


def test_a_small_image_is_not_enlarged_and_a_master_is_lossless():
    assert np.array_equal(read_image(io.BytesIO(encode_master(NOISE)), fit=(1200, 800)), NOISE)


def test_a_stimulus_keeps_full_colour_resolution():
    stimulus = Image.open(io.BytesIO(encode_stimulus(NOISE)))

    assert [layer[1:3] for layer in stimulus.layer] == [(1, 1)] * 3


def png_header(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"name,score\n", "not an image"),
        (encode_stimulus(NOISE)[:-900], "damaged"),
        (encode_master(NOISE)[:-900], "damaged"),
        (png_header(30_000, 30_000), "over the limit of 120 megapixels"),
        (saved(Image.new("F", (4, 4)), "TIFF").read(), "8 or 16 bits"),
        (saved(Image.new("RGB", (4, 4)), "TIFF", tiffinfo={254: 1}).read(), "camera raw"),
        (saved(Image.new("RGB", (4, 4)), "JPEG", icc_profile=bytes(16) + b"RGB " + bytes(200)).read(), "profile"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        read_image(io.BytesIO(content))


def test_heic_without_the_extra_names_the_extra(monkeypatch):
    heic = saved(Image.fromarray(NOISE), "HEIF")
    monkeypatch.setattr(decode, "FORMATS", [name for name in decode.FORMATS if name != "HEIF"])

    with pytest.raises(Refused, match=r"\[heic\]"):
        read_image(heic)
