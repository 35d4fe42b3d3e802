"""Simulated observers, who use the editor's API as its page does."""

import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import httpx

from beholder.imaging.edits.builtin import BEAUTIFY, UGLIFY

# As many as the server lets wait on the renderer: two previews and a save.
AT_ONCE = 3
PATIENCE_SECONDS = 120


def edit_everything(url, links):
    """Finish the assignments behind these links, and return the number of saved edits."""
    with ThreadPoolExecutor(AT_ONCE) as threads:
        return sum(threads.map(lambda link: _observe(url, link.rstrip("/").rpartition("/")[2]), links))


def _observe(url, key):
    saved, headers = 0, {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=f"{url}/api/v1/editor/", headers=headers, timeout=120, verify=False) as editor:
        while task := editor.get("current").raise_for_status().json()["assignment"]:
            recipes = list((BEAUTIFY if task["goal"] == "beautify" else UGLIFY).values())
            Random(task["id"]).shuffle(recipes)
            # A gentle recipe can leave a picture looking as it did, which the editor refuses to save.
            tries = (recipe.to_data()["steps"] for recipe in [*recipes, UGLIFY["washed-out"], UGLIFY["static"]])
            assert any(_edit(editor, task["id"], attempt, steps) for attempt, steps in enumerate(tries)), task
            saved += 1
    return saved


def _edit(editor, assignment, attempt, steps):
    """Log a move for each step, look at one preview, and save."""
    path, now = f"assignments/{assignment}", int(1000 * time.time())
    script = [("reset" if attempt else "open", "", [])]
    script += [("set", step["op"], steps[: number + 1]) for number, step in enumerate(steps)]
    moves = [
        {"key": f"{attempt}-{number}", "at_ms": now, "verb": verb, "control": control, "steps": then}
        for number, (verb, control, then) in enumerate(script)
    ]
    _post(editor, f"{path}/actions", {"actions": moves}).raise_for_status()
    _post(editor, f"{path}/preview", {"steps": steps}).raise_for_status()
    answer = _post(editor, f"{path}/save", {"key": f"{attempt}-save", "at_ms": now, "steps": steps})
    return "still looks like" not in answer.text and answer.raise_for_status().is_success


def _post(editor, path, body):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (answer := editor.post(path, json=body)).status_code == 429 and time.monotonic() < deadline:
        time.sleep(0.02)
    return answer
