"""The time and memory of each stage, over this process and all that it started. It reads Linux's /proc."""

import re
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HEADER = f"{'Stage':24}{'Seconds':>8}{'CPU s':>8}{'Peak MB':>9}  Outcome"
_GONE = (psutil.Error, OSError, TypeError)


@dataclass
class Stage:
    name: str
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0
    outcome: str = ""
    failed: bool = False

    def __str__(self):
        return f"{self.name:24}{self.seconds:8,.0f}{self.cpu_seconds:8,.0f}{self.megabytes:9,.0f}  {self.outcome}"


def _family():
    return [me := psutil.Process(), *me.children(recursive=True)]


def _cpu_seconds():
    total = 0
    for process in _family():
        with suppress(*_GONE):
            # Its own, and that of its children that have ended.
            total += sum(process.cpu_times()[:4])
    return total


def _peak_megabytes():
    """The kernel's high-water mark, so that a peak between two looks is not missed."""
    peak = 0
    for process in _family():
        with suppress(*_GONE):
            peak = max(peak, int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]))
    return peak * 1024 / 1e6


def _forget_peaks():
    for process in _family():
        with suppress(*_GONE):
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")


class Meter:
    def __init__(self):
        self.stages = []

    @contextmanager
    def stage(self, name):
        """A failed assertion is recorded and the run goes on, since a run is too long to learn one fault from."""
        stage, ended = Stage(name), threading.Event()

        def watch():
            while not ended.wait(0.4):
                stage.megabytes = max(stage.megabytes, _peak_megabytes())

        _forget_peaks()
        began, cpu = time.perf_counter(), _cpu_seconds()
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield stage
        except BaseException as error:
            stage.failed, stage.outcome = True, f"FAILED. {stage.outcome}"
            if not isinstance(error, AssertionError):
                raise
            traceback.print_exc()
        finally:
            stage.seconds, stage.cpu_seconds = time.perf_counter() - began, _cpu_seconds() - cpu
            ended.set()
            watcher.join()
            stage.megabytes = max(stage.megabytes, _peak_megabytes())
            self.stages.append(stage)
            print(stage, flush=True)

    def total(self):
        return Stage(
            "In all",
            sum(stage.seconds for stage in self.stages),
            sum(stage.cpu_seconds for stage in self.stages),
            max((stage.megabytes for stage in self.stages), default=0),
            failed=any(stage.failed for stage in self.stages),
        )
