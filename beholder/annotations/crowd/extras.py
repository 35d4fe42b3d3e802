"""Where a visit's instructed checks and planned repeats go among its images."""

from collections import defaultdict
from random import Random

from beholder.annotations.models import Standing

Planned = tuple[int | None, Standing, int | None]
"""A trial's image, its standing, and the answer that it asks for."""


def extra_count(length: int, *, checks: int, repeats: int) -> int:
    return min(checks, length) + min(repeats, length // 2)


def with_extras(
    images: list[tuple[int, Standing]],
    *,
    earlier: list[int],
    length: int,
    checks: int,
    repeats: int,
    points: int,
    key: str,
) -> list[Planned]:
    """The trials for a batch of `images`, which follow the `earlier` ones in a visit of `length` images.

    The plan comes from the visit's `key`, so every batch sees the same one. A repeat comes in the visit's second half
    and shows an image of the first.
    """
    if not checks and not repeats:
        return [(image, standing, None) for image, standing in images]
    random, half = Random(key), length // 2
    shown = earlier + [image for image, _ in images]
    after: defaultdict[int, list[Planned]] = defaultdict(list)
    # Different answers, so that holding one key down cannot pass two checks.
    answers = random.sample(range(1, points + 1), points)
    for number, place in enumerate(random.sample(range(length), min(checks, length))):
        after[place].append((None, Standing.CHECK, answers[number % points]))
    firsts, seconds = (sorted(random.sample(part, min(repeats, half))) for part in (range(half), range(half, length)))
    for first, place in zip(firsts, seconds, strict=True):
        if place < len(shown):
            after[place].append((shown[first], Standing.REPEAT, None))
    return [
        trial
        for place, (image, standing) in enumerate(images, len(earlier))
        for trial in [(image, standing, None), *after[place]]
    ]
