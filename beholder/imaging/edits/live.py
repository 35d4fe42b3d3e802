"""Rendering for the editor, where one recipe differs from the last by a slider's position."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.render import apply_step, checked_pixels
from beholder.imaging.pixels import Pixels

Key = TypeVar("Key", bound=Hashable)
Place = tuple[Hashable, int | None]
"""A source's key, and the number of a step or None for the source itself."""

# Roughly what an entry costs besides its array, so that tiny pictures cannot pile up without limit.
_ENTRY_BYTES = 4096


class Renderer(Generic[Key]):
    """Gives exactly the pixels of `render`, and repeats as little work as it can. Threads may share one.

    `load(key)` supplies a source, which must always be the same for one key. For each source the renderer keeps the
    latest picture after each step, and each step's work that does not depend on its amount. Past `max_bytes` in all,
    what was used longest ago goes.
    """

    def __init__(self, load: Callable[[Key], Pixels], *, max_bytes: int = 256 * 2**20) -> None:
        self._load = load
        self._max_bytes = max_bytes
        self._entries: OrderedDict[tuple[Place, str], tuple[str, NDArray[Any]]] = OrderedDict()
        self._lock = threading.Lock()
        self.held_bytes = 0

    def render(self, key: Key, recipe: Recipe) -> Pixels:
        """The edited picture. It is read-only, since the cache may hold it too."""
        pixels = self._keep((key, None), "", "source", lambda: checked_pixels(self._load(key)).copy())
        frame = pixels.shape[1], pixels.shape[0]
        history = f"{recipe.version} {recipe.seed}"
        for index, step in enumerate(recipe.steps):
            keep = partial(self._keep, (key, index), _digest(history, step.model_dump_json(exclude={"amount"})))
            history = _digest(history, step.model_dump_json())
            apply = partial(apply_step, pixels, recipe, index, frame=frame, keep=keep)
            pixels = self._keep((key, index), history, "result", apply)
        return pixels

    def forget(self, key: Key) -> None:
        """Free what is kept for a source that will not be rendered again."""
        with self._lock:
            for slot in [slot for slot in self._entries if slot[0][0] == key]:
                self._drop(slot)

    def _keep(self, place: Place, inputs: str, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        # A slot holds one value, so that dragging a slider replaces its own pictures and evicts nobody else's.
        slot = place, name
        with self._lock:
            if (entry := self._entries.get(slot)) and entry[0] == inputs:
                self._entries.move_to_end(slot)
                return entry[1]
        array = compute()
        array.flags.writeable = False
        with self._lock:
            self._drop(slot)
            if array.nbytes + _ENTRY_BYTES <= self._max_bytes:
                self._entries[slot] = inputs, array
                self.held_bytes += array.nbytes + _ENTRY_BYTES
            while self.held_bytes > self._max_bytes:
                self._drop(next(iter(self._entries)))
        return array

    def _drop(self, slot: tuple[Place, str]) -> None:
        if entry := self._entries.pop(slot, None):
            self.held_bytes -= entry[1].nbytes + _ENTRY_BYTES


def _digest(history: str, step: str) -> str:
    # Holding the steps themselves would keep their palettes in memory, outside the budget.
    return hashlib.sha256((history + step).encode()).hexdigest()
