import json
import subprocess
import sys

import pytest

from beholder.errors import Refused
from beholder.imaging.edits.recipe import MAX_BYTES, MAX_STEPS, parse_recipe, recipe_from_data
from beholder.imaging.edits.steps import MODULES, STEPS, PhaseNoise
from tests.imaging.edits.pictures import EXAMPLES, recipe_of

TEXT = '{"version": 1, "seed": 7, "steps": [{"op": "phase_noise", "amount": 0.5}]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_reads_the_same_however_an_editor_saved_it(encoding):
    recipe = parse_recipe(f"{TEXT}\r\n".encode(encoding))

    assert (recipe.version, recipe.seed, recipe.steps) == (1, 7, (PhaseNoise(amount=0.5),))
    assert recipe.to_data() == json.loads(TEXT)


def test_every_kind_of_step_survives_a_trip_through_json():
    recipe = recipe_of(*EXAMPLES)

    assert {step.op for step in recipe.steps} == set(STEPS)
    assert parse_recipe(json.dumps(recipe.to_data()).encode()) == recipe


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('{"op": "swirl"}', "step 2: unknown op 'swirl'; choose from lightness, contrast"),
        ('{"op": ["noise"]}', "step 2: unknown op"),
        ('{"amount": 1}', "step 2: op is missing"),
        ("3", "step 2: should be an object in braces, not 3"),
        ('{"op": "noise"}', "step 2 (noise): amount is missing"),
        ('{"op": "noise", "amuont": 1}', "step 2 (noise): unknown field 'amuont'; the fields are"),
        ('{"op": "noise", "amount": -0.1}', "(noise): amount should be greater than or equal to 0, not -0.1"),
        ('{"op": "contrast", "amount": 1.5}', "(contrast): amount should be less than or equal to 1, not 1.5"),
        ('{"op": "noise", "amount": NaN}', "amount should be a finite number, not nan"),
        ('{"op": "noise", "amount": 1e999}', "amount should be a finite number, not inf"),
        ('{"op": "noise", "amount": true}', "amount should be a valid number, not True"),
        ('{"op": "noise", "amount": "0.5"}', "amount should be a valid number, not '0.5'"),
        ('{"op": "noise", "amount": 0, "amount": 1}', "gives 'amount' twice"),
        ('{"op": "invert", "amount": 1, "axis": "up"}', "axis should be 'all', 'red_green'"),
        ('{"op": "channels", "disable": "red"}', "disable should be a list, not 'red'"),
        ('{"op": "channels", "disable": ["pink"]}', "disable should be 'red', 'green' or 'blue', not 'pink'"),
        ('{"op": "palette"}', "(palette): give either a name (reddish, bluish, greenish, whitish) or a list"),
        ('{"op": "palette", "name": "bluish", "colours": ["#000000"]}', "give either a name"),
        ('{"op": "palette", "colours": []}', "colours is empty"),
        ('{"op": "palette", "colours": ["red"]}', "colours should be written like '#a0522d', not 'red'"),
        ('{"op": "palette", "name": "bluish", "source": "\\ud800"}', "source should be a valid string"),
        ('{"op": "palette", "name": "bluish", "source": "a\\u0000"}', "source should hold no control characters"),
        ('{"op": "crop", "left": 0.6, "width": 0.5}', "(crop): left + width is 1.1"),
        ('{"op": "crop", "height": 0}', "height should be greater than or equal to 0.05"),
    ],
)
def test_a_bad_step_is_refused_by_name(step, message):
    with pytest.raises(Refused) as refusal:
        parse_recipe(f'{{"version": 1, "steps": [{{"op": "crop"}}, {step}]}}'.encode())

    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"\x89PNG\r\n", "not valid JSON"),
        (b'{"version": 1,\n"steps": [,]}', "line 2 column 11"),
        (b"[]", "should be an object in braces"),
        (b'{"steps": []}', "version is missing"),
        (b'{"version": true, "steps": []}', "version should be a valid integer"),
        (b'{"version": 2, "layers": []}', "reads version 1, not 2"),
        (b'{"version": 1, "steps": [], "sead": 1}', "unknown field 'sead'"),
        (b'{"version": 1, "steps": [], "seed": -1}', "seed should be greater"),
        (b'{"version": 1, "steps": [], "seed": 1.5}', "seed should be a valid integer"),
        (b'{"version": 1, "steps": {}}', "steps should be a list"),
        pytest.param(b'{"version": 1, "steps": [], "%s": 1}' % (b"x" * 9999), "unknown field 'xx", id="long name"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (MAX_BYTES + 1), "larger than the limit of 2 MB", id="large"),
    ],
)
def test_a_bad_file_is_refused_briefly_with_its_cause(content, message):
    with pytest.raises(Refused, match=message) as refusal:
        parse_recipe(content)

    assert len(str(refusal.value)) < 200


def test_one_step_too_many_is_refused():
    full = recipe_of(*["noise"] * MAX_STEPS)

    with pytest.raises(Refused, match="too many steps; the limit is 64"):
        full.with_step(full.steps[0])


def test_the_largest_recipe_fits_the_size_limit():
    step = {"op": "palette", "colours": ["#123456"] * 1024}
    recipe = recipe_from_data({"version": 1, "steps": [step] * MAX_STEPS})

    assert parse_recipe(json.dumps(recipe.to_data(), indent=4).encode()) == recipe


def test_steps_report_their_module_and_strength():
    steps = recipe_of("darker", "noise", "soften", "crop", "channels", {"op": "channels", "red": -0.2}).steps

    assert [(step.module, step.strength) for step in steps] == [
        ("Lightness", 0.7),
        ("Artifacts", 0.5),
        ("Artifacts", 0.4),
        ("Cropping and positioning", 0.7),
        ("Colour manipulation", 1),
        ("Colour manipulation", 0.2),
    ]
    assert len(MODULES) == 8


def test_recipes_load_neither_numpy_nor_opencv():
    code = "import sys, beholder.imaging.edits.builtin; print({'numpy', 'cv2', 'PIL'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
