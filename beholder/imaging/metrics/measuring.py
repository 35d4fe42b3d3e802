"""Measuring one image, or many on every core."""

import io
import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.metrics.catalogue import Metric
from beholder.imaging.metrics.picture import Picture
from beholder.imaging.metrics.registry import find_metrics
from beholder.imaging.pixels import Pixels
from beholder.parallel import CORES

Values = dict[str, float | None]
Source = Path | str | bytes

# Starting a process takes about as long as measuring this many photos.
_WORTH_PROCESSES = 8

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each plane costs fresh pages.
np.empty(32_000_000, np.uint8)


class Measured(NamedTuple):
    values: Values
    size: tuple[int, int] | None = None
    """The width and height that were measured."""
    problem: str | None = None
    """Why the file could not be read; `values` is then empty."""


def measure(pixels: Pixels, names: Iterable[str] | None = None) -> Values:
    """The named metrics, or the standard ones, of the pixels as they are. None stands for undefined.

    Only what those metrics need is computed, and a value does not depend on which others are asked for.
    """
    picture = Picture(pixels)
    return {metric.name: _value(metric, picture) for metric in find_metrics(names)}


def measure_files(
    sources: Iterable[Source], names: Iterable[str] | None = None, *, fit: tuple[int, int] | None = None
) -> Iterator[Measured]:
    """One result for each path or file content, in order. `sources` is read only a few items ahead."""
    wanted = [metric.name for metric in find_metrics(names)]
    return measure_each(((source, wanted) for source in sources), fit=fit)


def measure_each(
    requests: Iterable[tuple[Source, list[str]]], *, fit: tuple[int, int] | None = None
) -> Iterator[Measured]:
    """Like `measure_files`, with the names for each file: for filling the gaps in a table."""
    work = partial(_measure_file, fit=fit)
    remaining = iter(requests)
    first = list(islice(remaining, _WORTH_PROCESSES))
    if CORES == 1 or len(first) < _WORTH_PROCESSES:
        yield from (work(*request) for request in chain(first, remaining))
        return
    pending: deque[Future[Measured]] = deque()
    # An image takes thousands of short NumPy calls, so threads would queue for the interpreter lock.
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), _prepare_worker) as pool:
        for source, names in chain(first, remaining):
            if any(map(_stays_here, find_metrics(names))):
                pending.append(Future())
                pending[-1].set_result(work(source, names))
            else:
                pending.append(pool.submit(work, source, names))
            while pending and (pending[0].done() or len(pending) > 4 * CORES):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _stays_here(metric: Metric) -> bool:
    """A network uses every core by itself, and a worker cannot import what a notebook defined."""
    return metric.kind == "neural" or metric.compute.__module__ == "__main__"


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever once their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _measure_file(source: Source, names: list[str], *, fit: tuple[int, int] | None) -> Measured:
    try:
        pixels = read_image(io.BytesIO(source) if isinstance(source, bytes) else source, fit=fit)
    except Refused as refusal:
        return Measured({}, problem=str(refusal))
    except OSError as error:
        return Measured({}, problem=error.strerror or str(error))
    return Measured(measure(pixels, names), (pixels.shape[1], pixels.shape[0]))


def _value(metric: Metric, picture: Picture) -> float | None:
    try:
        result = metric.compute(picture)
        value = math.nan if result is None else float(result)
    except Refused:
        raise
    # A fault in a metric must not be stored as "undefined".
    except Exception as error:
        raise Refused(
            f"The metric {metric.name} failed on an image of {picture.width} × {picture.height} "
            f"({type(error).__name__}: {error})."
        ) from error
    return value if math.isfinite(value) else None
