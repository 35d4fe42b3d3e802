"""Slider to painted picture in Chromium at 1200 × 800, and votes while a room of observers drags sliders.

python -m benchmarks.editor [PHOTO] [--moves 40] [--observers 40] [--seconds 8]

The browser's time runs from the slider's input event to the end of the frame that shows the result, through a real
`beholder serve`. Each slider follows two other steps, and is timed as in a drag, where the editor asks for
lighter JPEGs. The direct version only renders the three steps: it sends and
paints nothing.
"""

import argparse
import asyncio
import csv
import io
import json
import random
import shutil
import time
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_master
from benchmarks.edits import generated_photo, milliseconds, recipe_of
from benchmarks.edits_baseline import render_directly
from benchmarks.load import run_load, whole_visits
from tests.browser import launch_chromium, press
from tests.installation import Installation

# Each slider's name in the editor, its step in the baseline, its range here, and its target in ms.
SLIDERS = [
    ("lightness", "lightness", (5, 60), 50),
    ("contrast", "contrast", (5, 60), 50),
    ("invert.all", "invert", (40, 100), 50),
    ("phase_noise", "phase", (10, 70), 150),
    ("channels.red", "channels", (5, 60), 50),
    ("noise", "noise", (5, 60), 50),
    ("sharpness", "blur", (-70, -10), 50),
    ("sharpness", "sharpen", (10, 70), 50),
    ("palette", "palette", (40, 99), 150),
    ("crop.size", "crop", (40, 95), 50),
]
MOVE = """async ([name, values]) => {
  const input = document.querySelector(`[name="${name}"]`), canvas = document.getElementById("edited"), times = [];
  for (const value of values) {
    const painted = new Promise((resolve) => canvas.addEventListener("painted", resolve, { once: true }));
    const start = performance.now();
    if (input.type === "radio") document.querySelector(`[value="${value}"]`).click();
    else Object.assign(input, { value }).dispatchEvent(new Event("input", { bubbles: true }));
    await painted;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  input.dispatchEvent(new Event("change", { bubbles: true }));
  while (canvas.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve, 10));
  return times;
}"""


def sliders(link, pixels, moves):
    print(f"{'Slider to painted picture, ms':30} direct   first  median     p95  target")
    with launch_chromium(shutil.which("chromium") or shutil.which("google-chrome")) as browser:
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(link)
        press(page, "Start editing")
        for name, step, (low, high), target in SLIDERS:
            page.locator("#edited[aria-busy=false]").wait_for()
            page.evaluate(MOVE, ["invert.red_green", [20]])
            page.evaluate(MOVE, ["invert.yellow_blue", [20]])
            chosen = page.evaluate(MOVE, ["palette.choice", ["greenish"]]) if name == "palette" else []
            times = chosen + page.evaluate(MOVE, [name, np.linspace(low, high, moves).round().tolist()])
            (direct,) = milliseconds(
                time.perf_counter, [partial(render_directly, pixels, recipe_of(f"invert invert {step}"))]
            )
            median, p95 = np.percentile(times, [50, 95])
            print(f"{step:30} {direct:6.0f} {times[0]:7.0f} {median:7.0f} {p95:7.0f} {target:7}")
            press(page, "Reset")


def dragging(key, served):
    """An observer who never lets go of a slider, and who waits after a refusal as the editor does."""

    async def client(connection):
        task = json.loads(await connection.send("GET", "/api/v1/editor/current", token=key))["assignment"]
        op, failures = random.choice(["lightness", "contrast", "noise", "phase_noise", "sharpness"]), 0
        while True:
            body = json.dumps({"steps": [{"op": op, "amount": random.uniform(0.1, 0.7)}], "quick": True})
            try:
                await connection.send("POST", f"/api/v1/editor/assignments/{task['id']}/preview", body, key)
                served.append(key)
                failures = 0
            except RuntimeError as error:
                if ": 429 " not in str(error):
                    raise
                await asyncio.sleep(min(0.4, 0.025 * 2**failures) * random.uniform(0.5, 1.5))
                failures += 1

    return client


def votes(port, keys, seconds):
    print(f"\n{'8 raters voting flat out':30} votes/s  median ms  p95 ms  previews/s  observers served")
    for observers in ([], keys):
        served, turn, rater = [], count(), whole_visits("s")
        draggers = [dragging(key, served) for key in observers]

        def client(connection, timed, turn=turn, draggers=draggers, rater=rater):
            return draggers[n](connection) if (n := next(turn)) < len(draggers) else rater(connection, timed)

        times = 1000 * np.array(run_load(port, client, clients=8 + len(draggers), seconds=seconds))
        median, p95 = np.percentile(times, [50, 95])
        print(f"{f'{len(observers)} observers dragging':30} {len(times) / seconds:7.0f} {median:10.1f}", end="")
        print(f" {p95:7.1f} {len(served) / seconds:11.0f} {len(set(served)):17}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path)
    parser.add_argument("--moves", type=int, default=40)
    parser.add_argument("--observers", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=8)
    options = parser.parse_args()
    pixels = cv2.resize(read_image(options.photo), (1200, 800)) if options.photo else generated_photo()
    with TemporaryDirectory() as name:
        installation, people = Installation(Path(name)), options.observers
        (photos := Path(name, "photos")).mkdir()
        for number in range(14):
            (photos / f"{number}.png").write_bytes(encode_master(np.roll(pixels, number, axis=1)))
        installation.run("import", "pool", photos)
        installation.run("study", "create", "s", "--pool", "pool", "--training", 0, "--votes", 10_000)
        installation.run("study", "open", "s")
        deal = ["--pool", "pool", "--observers", people, "--uglify", people, "--reuse-originals"]
        table = installation.run("campaign", "create", "c", *deal).stdout
        keys = [row["link"].split("/")[-2] for row in csv.DictReader(io.StringIO(table))]
        with installation.serving():
            sliders(f"{installation.url}/edit/{keys[0]}/", pixels, options.moves)
            votes(installation.port, keys, options.seconds)


if __name__ == "__main__":
    main()
