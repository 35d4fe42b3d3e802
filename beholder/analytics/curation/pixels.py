"""Reading many stored images in a job, where one that is damaged must not stop the rest."""

import io
from collections.abc import Callable, Iterator
from typing import TypeVar

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.pixels import Pixels
from beholder.parallel import in_batches, map_in_threads
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Problem
from beholder.platform.storage import load

Result = TypeVar("Result")


def each_image(
    run: Run, images: list[int], form: str, work: Callable[[Image, Pixels], Result], *, batch: int
) -> Iterator[list[tuple[Image, Result]]]:
    """Do `work` on every core, and yield its results in batches. The caller counts those as done."""

    def read(image: Image) -> tuple[Image, Result] | Problem:
        try:
            pixels = read_image(io.BytesIO(load(image.key(form))))
        except (FileNotFoundError, Refused):
            return Problem(job=run.job, name=image.name, cause=f"its stored {form} is missing or damaged")
        return image, work(image, pixels)

    with run.checkpoint():
        run.job.problems.all().delete()
    found = Image.objects.select_related("border").order_by("pk")
    rows = (image for some in in_batches(images, 200) for image in list(found.filter(pk__in=some)))
    for results in in_batches(map_in_threads(read, rows), batch):
        if problems := [result for result in results if isinstance(result, Problem)]:
            with run.checkpoint():
                run.job.done += len(Problem.objects.bulk_create(problems))
        yield [result for result in results if not isinstance(result, Problem)]
