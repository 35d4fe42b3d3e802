from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beholder.imaging.edits import palettes, phase
from beholder.imaging.edits.live import Renderer
from beholder.imaging.edits.render import render
from tests.imaging.edits.pictures import EXAMPLES, recipe_of, scene, speckle

SOURCES = {"scene": scene(61, 40), "speckle": speckle(61, 40)}
moves = st.tuples(st.integers(0, 3), st.sampled_from(list(EXAMPLES)), st.sampled_from([None, 0, 0.3, 1]))


@given(
    st.lists(st.tuples(moves, st.sampled_from(list(SOURCES)), st.integers(0, 1)), max_size=8), st.integers(0, 300_000)
)
def test_any_editing_history_gives_the_pixels_of_a_fresh_render_in_bounded_memory(history, max_bytes):
    renderer, steps = Renderer(SOURCES.get, max_bytes=max_bytes), ["phase", "noise", "sharpen"]
    for (place, name, amount), key, seed in history:
        moved = {} if amount is None or name in ("crop", "channels") else {"amount": amount}
        steps[place : place + 1] = [EXAMPLES[name] | moved]
        recipe = recipe_of(*steps, seed=seed)

        assert np.array_equal(renderer.render(key, recipe), render(SOURCES[key], recipe))
        assert renderer.held_bytes <= max_bytes


@pytest.mark.parametrize("name", [name for name, step in EXAMPLES.items() if step["op"] not in ("crop", "channels")])
def test_dragging_a_slider_gives_the_pixels_of_a_fresh_render(name):
    renderer = Renderer(SOURCES.get)
    for amount in (0.2, 0, 0.9, 0.2):
        recipe = recipe_of("crop", EXAMPLES[name] | {"amount": amount}, "sharpen")

        assert np.array_equal(renderer.render("scene", recipe), render(SOURCES["scene"], recipe))


def test_dragging_repeats_no_expensive_work_and_takes_no_more_memory(monkeypatch):
    calls, held = [], set()

    def counted(function):
        return lambda *arguments: calls.append(function.__name__) or function(*arguments)

    monkeypatch.setattr(palettes, "transfer_colours", counted(palettes.transfer_colours))
    monkeypatch.setattr(phase, "phase_field", counted(phase.phase_field))
    renderer = Renderer(counted(SOURCES.get))
    for amount in (0.2, 0.4, 0.6):
        renderer.render("scene", recipe_of(EXAMPLES["reddish"] | {"amount": amount}))
    for amount in (0.2, 0.4, 0.6):
        renderer.render("scene", recipe_of("reddish", EXAMPLES["phase"] | {"amount": amount}))
        held.add(renderer.held_bytes)

    assert calls == ["get", "transfer_colours", "phase_field"]
    assert len(held) == 1


def test_threads_can_share_a_renderer():
    renderer = Renderer(SOURCES.get, max_bytes=150_000)
    recipes = [
        recipe_of({"op": "noise", "amount": n % 3 / 4}, {"op": "phase_noise", "amount": n / 40}) for n in range(40)
    ]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda recipe: renderer.render("scene", recipe), recipes))

    assert all(
        np.array_equal(result, render(SOURCES["scene"], recipe))
        for result, recipe in zip(results, recipes, strict=True)
    )


def test_a_caller_cannot_spoil_the_cache_and_keeps_its_own_array():
    result = Renderer(SOURCES.get).render("scene", recipe_of())

    assert not result.flags.writeable
    assert SOURCES["scene"].flags.writeable


def test_a_forgotten_source_frees_its_own_pictures_alone():
    renderer = Renderer(lambda key: SOURCES["scene"])
    renderer.render("kept", recipe_of("reddish"))
    held = renderer.held_bytes
    renderer.render(("kept", 0), recipe_of("reddish", "phase"))

    renderer.forget(("kept", 0))

    assert renderer.held_bytes == held
