import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from beholder.cli.main import app
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import UGLIFY
from beholder.imaging.edits.live import Renderer
from beholder.imaging.edits.render import render
from tests.imaging.edits.pictures import EXAMPLES, difference, edited, recipe_of, scene, speckle
from tests.support import run_beholder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene()).save("in.png")
    (tmp_path / "recipe.json").write_text(json.dumps(recipe_of("lighter").to_data()), encoding="utf-8-sig")
    return tmp_path


def edit(arguments):
    assert CliRunner().invoke(app, ["edit", *arguments.split()], catch_exceptions=False).exit_code == 0


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_stored_recipe_gives_exactly_the_pixels_that_the_editor_showed(folder):
    recipe = recipe_of(*EXAMPLES)
    (folder / "all.json").write_text(json.dumps(recipe.to_data()))

    run_beholder("edit", "in.png", "all.json", "-o", "out.png")

    assert np.array_equal(read_image("out.png"), Renderer(read_image).render("in.png", recipe))


def test_a_bad_recipe_is_named_without_a_traceback(folder):
    (folder / "bad.json").write_text('{"version": 1, "steps": [{"op": "noise", "amount": 2}]}')

    done = run_beholder("edit", "in.png", "bad.json", "-o", "out.png", check=False)

    assert done.returncode == 1
    assert done.stderr == "Error: Recipe step 1 (noise): amount should be less than or equal to 1, not 2.\n"
    assert not (folder / "out.png").exists()


def test_a_saved_recipe_no_longer_needs_its_palette_picture(folder):
    Image.fromarray(speckle(30, 30) // 2).save("dusk.png")
    edit("in.png recipe.json --palette dusk.png --seed 3 --save-recipe saved.json -o first.png")
    (folder / "dusk.png").unlink()

    edit("in.png saved.json -o second.png")

    assert np.array_equal(read_image("first.png"), read_image("second.png"))
    assert read_image("first.png").mean() == pytest.approx(64, abs=2)


def test_a_built_in_recipe_takes_a_seed():
    edit("in.png --built-in dissolved --seed 5 -o out.png")

    assert np.array_equal(read_image("out.png"), render(scene(), UGLIFY["dissolved"].with_seed(5)))


def test_a_jpeg_name_gets_a_jpeg(folder):
    edit("in.png recipe.json -o out.JPG")

    assert (folder / "out.JPG").read_bytes().startswith(b"\xff\xd8")
    assert difference(read_image("out.JPG"), edited(scene(), "lighter")) < 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.png recipe.json -o ./in.png", "in.png is an input"),
        ("in.png recipe.json -o out.png --save-recipe recipe.json", "recipe.json is an input"),
        ("in.png recipe.json -o out.png --save-recipe out.png", "its own file"),
        ("in.png recipe.json -o out.png --save-recipe .", "is a folder"),
        ("in.png recipe.json -o out.gif", "should end in .png or .jpg"),
        ("in.png recipe.json -o new/out.png", "folder new does not exist"),
        ("in.png recipe.json -o out.png --seed -1", "seed should be greater"),
        ("in.png -o out.png", "Say what to do"),
        ("in.png recipe.json --built-in murky -o out.png", "not both"),
        ("in.png --built-in mucky -o out.png", "called 'mucky'. Uglify: murky, "),
        ("in.png --palette recipe.json -o out.png", "recipe.json: not an image"),
    ],
)
def test_a_mistake_is_refused_and_touches_no_file(folder, arguments, message):
    before = contents(folder)

    with pytest.raises(Refused, match=message):
        edit(arguments)

    assert contents(folder) == before
