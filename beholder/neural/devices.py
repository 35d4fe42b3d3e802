"""Choosing a device and a precision, and making the most of a GPU."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch

from beholder.errors import Refused

Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named torch device; without a name, or with `auto`, CUDA where there is one and otherwise the CPU."""
    if name is None or name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    # Each backend has its own way of saying that it is absent.
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise Refused(f"The device {str(name)!r} cannot be used ({cause}). Try auto or cpu.") from None
    return probe.device


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it; emulated, it is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8 and not torch.version.hip
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def true_fp32() -> Iterator[None]:
    """Stop cuDNN from cutting fp32 to TF32's 10 bits, which it does by default."""
    allowed, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = allowed


def record_graph(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """`step` as a CUDA graph, whose hundreds of kernels start with one launch.

    `step` may only read and write tensors that stay in place, and recording runs it, so reset its state afterwards.
    """
    with torch.cuda.device(device):
        # cuDNN and cuBLAS plan and allocate on first use, which cannot be recorded.
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            step()

    def replay() -> None:
        with torch.cuda.device(device):
            graph.replay()
            # Without waiting, progress would run ahead of the work and a cancellation would come too late.
            torch.cuda.current_stream().synchronize()

    return replay


class _DeviceFull(Refused, torch.OutOfMemoryError):
    """A message for the user, unless a batch further out can still be halved."""


class Batcher:
    """Does work in batches, and halves the batch for good whenever the device runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
        """`work` gives one result for each item of a batch."""
        results: list[Result] = []
        while batch := items[len(results) : len(results) + self.size]:
            try:
                results += work(batch)
                continue
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise _DeviceFull("The GPU is out of memory. Free some, or use the CPU.") from None
            # Only here has the exception let go of the tensors in its frames.
            self.size = len(batch) // 2
            torch.cuda.empty_cache()
        return results
