"""Revisions with planted fields, for tests that are not about the network."""

import numpy as np
from django.db import transaction
from scipy.ndimage import gaussian_filter

from beholder.neural import result
from beholder.neural.settings import PRESETS, Settings


def planted_fields(seed):
    noise = np.random.default_rng(seed).normal(size=(4, 224, 224))
    return result.quantised(np.tanh(30 * gaussian_filter(noise, (0, 16, 16))))


def planted_revision(seed):
    losses = dict.fromkeys(["before", "after"], result.Loss(-1, 1, 1))
    origin = dict.fromkeys(["weights", "weights_revision", "device", "precision"], "planted")
    betas = PRESETS["natural"].betas
    return result.Revision(
        fields=planted_fields(seed), betas=betas, settings=Settings(), method_version=1, **losses, **origin
    )


@transaction.atomic
def revise_all(pool):
    from beholder.platform.images import store_pixels
    from beholder.platform.storage import store
    from beholder.revision.models import Revision
    from beholder.revision.rendering import admit, render

    for image in list(pool.included_images()):
        found = planted_revision(image.pk)
        revision = Revision.objects.create(
            project=pool.project, source=image, digest=image.digest, report=found.report()
        )
        store(revision.fields_key, found.to_bytes())
        admit(revision, 1.0, store_pixels(render(revision, 1.0)), pool.pk)
    return pool
