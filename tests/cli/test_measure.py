import csv
import os

import numpy as np
import pytest

from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_master
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.scenery import landscape
from tests.cli.running import run_inline
from tests.support import run_beholder

HEADER = (
    "image,c_lab,c_l,c_ab,gcf,gamut,colourfulness,saturation,mean_l,focus,alpha_traditional,alpha_octave,residual_1f,"
    "contrast_energy,spatial_coherence,symmetry_lr,symmetry_ud,depth"
)
PLUGIN = """
from beholder.imaging.metrics.registry import metric

@metric("thinness", version=3, title="Thinness", description="A very small number.")
def thinness(picture):
    return 1e-9 * picture.width
"""


def save(path, size=(60, 40)):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_master(landscape(1, size)))
    return path


def table(text):
    return {row.pop("image"): row for row in csv.DictReader(text.splitlines())}


def test_a_folder_gives_the_papers_columns_and_names_what_it_cannot_read(tmp_path):
    photo = save(tmp_path / "deep" / "tré.png")
    (tmp_path / "[cut].png").write_bytes(photo.read_bytes()[:200])

    done = run_inline("measure", tmp_path)

    assert done.stdout.splitlines()[0] == HEADER
    ((name, row),) = table(done.stdout).items()
    assert (name, row.pop("depth")) == ("tré.png", "")
    assert {column: float(cell) for column, cell in row.items()} == pytest.approx(measure(read_image(photo)), rel=1e-6)
    assert "Skipped [cut].png: the file is damaged" in done.stderr


def test_namesakes_keep_their_folders_and_a_file_named_twice_has_one_row(tmp_path):
    for name in ("a/x/1.png", "b/x/1.png", "b/y/1.png", "b/2.png"):
        save(tmp_path / name)

    done = run_inline("measure", "a", "b", "a/../b/2.png", "--only", "gcf", cwd=tmp_path)

    assert [line.split(",")[0] for line in done.stdout.split()] == [
        "image",
        "a/x/1.png",
        "2.png",
        "b/x/1.png",
        "y/1.png",
    ]


def test_additions_reach_the_worker_processes(tmp_path):
    for number in range(9):
        save(tmp_path / "photos" / f"{number}.png", (60 + number, 40))
    (tmp_path / "mine.py").write_text(PLUGIN)
    np.savez(tmp_path / "conv1.npz", np.random.default_rng(0).normal(size=(96, 3, 11, 11)), np.zeros(96))

    done = run_beholder(
        "measure", "photos", "--plugin", "mine.py", "--alexnet", "conv1.npz", "--variants", cwd=tmp_path
    )

    rows = list(table(done.stdout).values())
    assert done.stdout.startswith(f"{HEADER},gcf_article,")
    assert [float(row["thinness"]) * 1e9 for row in rows] == pytest.approx(range(60, 69))
    assert all(0 < float(row["symmetry_lr_alexnet"]) < 1 for row in rows)


def test_an_installed_package_adds_its_metrics_to_the_list(tmp_path):
    (tmp_path / "lab_metrics.py").write_text(PLUGIN)
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info" / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (tmp_path / "lab-1.dist-info" / "entry_points.txt").write_text("[beholder.metrics]\nlab = lab_metrics\n")

    done = run_beholder("measure", "--list", env=os.environ | {"PYTHONPATH": str(tmp_path)})

    assert done.stdout.splitlines()[-1] == "thinness,3,standard,Thinness,A very small number."


def test_a_large_image_is_measured_as_it_is_with_a_note_or_shrunk_on_request(tmp_path):
    photo = save(tmp_path / "wide.png", (1500, 90))

    whole = run_inline("measure", photo, "--only", "focus")
    shrunk = run_inline("measure", photo, "--only", "focus", "--fit", "1200x800")

    assert "--fit 1200x800" in whole.stderr
    assert shrunk.stderr == ""
    for done, fit in ((whole, None), (shrunk, (1200, 800))):
        assert float(table(done.stdout)["wide.png"]["focus"]) == pytest.approx(
            measure(read_image(photo, fit=fit))["focus"]
        )


def test_an_earlier_table_is_replaced_but_an_image_never_is(tmp_path):
    photo = save(tmp_path / "1.png")
    before = photo.read_bytes()
    (tmp_path / "out.csv").write_text("old")

    assert run_inline("measure", tmp_path, "--only", "gcf", "-o", tmp_path / "out.csv").stderr == ""
    refused = run_inline("measure", tmp_path, "-o", photo, check=False)

    assert list(table((tmp_path / "out.csv").read_text())) == ["1.png"]
    assert "is an input" in refused.stderr
    assert photo.read_bytes() == before


def test_without_one_readable_image_nothing_is_written(tmp_path):
    (tmp_path / "notes.txt").write_text("words")

    done = run_inline("measure", tmp_path, "-o", tmp_path / "out.csv", check=False)

    assert done.returncode == 1
    assert "None of the files" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
