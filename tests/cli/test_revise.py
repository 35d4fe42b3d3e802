import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from beholder.cli.revise import revise
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from benchmarks.revision import synthetic_photo
from tests.neural.brief import check_on_few_coalitions
from tests.support import run_beholder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos" / "trip").mkdir(parents=True)
    Image.fromarray(synthetic_photo(150, 100)).save(tmp_path / "photos" / "trip" / "[a].b.png")
    return tmp_path / "photos"


def test_a_photo_is_revised_at_its_upright_size_with_a_report(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(synthetic_photo(300, 200)).save(tmp_path / "in.jpg", exif=exif)

    done = run_beholder(
        "revise", "in.jpg", "-o", "out.png", "--seed", 3, "--steps", 5, "--report", "out.json", cwd=tmp_path
    )

    report = json.loads((tmp_path / "out.json").read_text())
    assert read_image(tmp_path / "out.png").shape == (300, 200, 3)
    assert report["held_out_loss_after"] < report["held_out_loss_before"] < 0
    assert (report["preset"], report["seed"], report["weights"]) == ("natural", 3, "timm/resnet18.tv_in1k")
    assert done.stdout == ""


def test_a_folder_keeps_its_layout_and_a_bad_file_stops_no_other(folder, tmp_path, capsys, monkeypatch):
    check_on_few_coalitions(monkeypatch)
    (folder / "z.txt").write_text("notes")

    with pytest.raises(Refused, match="1 of 2 files were skipped"):
        revise(folder, tmp_path / "out", steps=1, strength=0, batch=4, report=tmp_path / "r.json", heatmaps=tmp_path)

    assert np.array_equal(read_image(tmp_path / "out/trip/[a].b.png"), read_image(folder / "trip/[a].b.png"))
    assert read_image(tmp_path / "trip/[a].b.blur.png").shape == (100, 150, 3)
    [report] = json.loads((tmp_path / "r.json").read_text())
    assert (report["image"], report["held_out_loss_change"]) == ("trip/[a].b.png", 0)
    assert "Skipped z.txt: not an image" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("image", "output", "options", "cause"),
    [
        ("photos/trip/[a].b.png", "photos/../photos/trip/[a].b.png", {}, "is an input"),
        ("photos/trip/[a].b.png", "o.png", {"report": "photos/trip/[a].b.png"}, "is an input"),
        ("photos/trip/[a].b.png", "o.png", {"report": "o.png"}, "Both"),
        ("photos/trip/[a].b.png", "o.png", {"report": "photos"}, "is a folder"),
        ("photos/trip/[a].b.png", "photos/trip/[a].b.png/o.png", {}, "is a file"),
        ("photos/trip/[a].b.png", "o.jpg", {}, "must end in .png"),
        ("photos/trip/[a].b.png", "o.png", {"weights": "photos"}, "No weights"),
        ("missing.jpg", "o.png", {}, "not a file or folder"),
        ("photos", "o.png", {}, "must name a folder"),
        ("photos", "photos/out", {}, "is within"),
        ("photos", "out", {"edges": "photos/trip"}, "one edge map"),
    ],
)
def test_what_would_fail_or_lose_a_file_is_refused_before_any_work(folder, tmp_path, image, output, options, cause):
    with pytest.raises(Refused, match=cause):
        revise(tmp_path / image, tmp_path / output, **{name: tmp_path / path for name, path in options.items()})

    assert list(tmp_path.iterdir()) == [folder]


def test_two_photos_that_would_share_a_result_are_refused(folder, tmp_path):
    (folder / "trip" / "[a].b.jpg").touch()

    with pytest.raises(Refused, match="Rename one"):
        revise(folder, tmp_path / "out")


def test_without_torch_the_command_names_the_extra(folder):
    code = "import sys; sys.modules['torch'] = None; from beholder.cli.main import main; main()"

    done = subprocess.run([sys.executable, "-c", code, "revise", folder, "-o", "out"], capture_output=True, text=True)

    assert done.returncode == 1
    assert "neural extra" in done.stderr


def test_weights_that_cannot_be_fetched_are_an_error_with_a_remedy(folder, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}

    done = run_beholder("revise", folder, "-o", "out", env=offline, check=False)

    assert done.returncode == 1
    assert "timm/resnet18.tv_in1k" in done.stderr
    assert "--weights" in done.stderr
