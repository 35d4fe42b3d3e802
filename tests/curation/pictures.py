"""Pools with a planted frame and a planted copy."""

import numpy as np

from beholder.imaging.scenery import landscape
from beholder.platform.images import add_original, store_pixels
from beholder.platform.pools import add_to_pool
from benchmarks.curation_accuracy import copied
from tests.factories import make_pool


def add(pool, name, pixels, file=None):
    stored = store_pixels(pixels)
    image = add_original(project_id=pool.project_id, stored=stored, name=name, provenance={"file": file or name})
    add_to_pool(pool=pool, images=[image])
    return image


def in_white(pixels, depth=20):
    return np.pad(pixels, ((depth, depth), (depth, depth), (0, 0)), constant_values=255)


def planted_pool(project=None):
    pool, pictures = make_pool(0, project=project), [landscape(seed, (480, 320)) for seed in range(3)]
    add(pool, "plain.jpg", pictures[0])
    add(pool, "framed.jpg", in_white(pictures[1]))
    add(pool, "large.jpg", pictures[2])
    add(pool, "small.jpg", copied(pictures[2], "all three", np.random.default_rng(1)))
    return pool
