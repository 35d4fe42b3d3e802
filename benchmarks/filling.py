"""Fills the installation in BEHOLDER_HOME with an open study of any size. Its images share one set of files.

python -m benchmarks.filling NAME IMAGES STORED_VOTES_AN_IMAGE TARGET
"""

import sys
from dataclasses import asdict

import numpy as np

from beholder.config.installation import open_installation

PER_VISIT = 14


def fill(name, images, stored, target):
    from django.db import connection, transaction
    from django.utils import timezone

    from beholder.annotations import sql
    from beholder.annotations.models import Rater, Visit
    from beholder.annotations.studies import create_study, open_study
    from beholder.imaging.scenery import landscape
    from beholder.parallel import in_batches
    from beholder.platform.images import store_pixels
    from beholder.platform.jobs.running import run_here
    from beholder.platform.models import Image, Scene
    from beholder.platform.pools import add_to_pool, pool_to_fill

    random, pixels = np.random.default_rng(0), asdict(store_pixels(landscape(0)))
    with transaction.atomic():
        pool = pool_to_fill(name, None)
        scenes = Scene.objects.bulk_create([Scene(project=pool.project) for _ in range(images)], batch_size=2000)
        common = {"project": pool.project, "kind": "original", "provenance": {}, **pixels}
        rows = [Image(scene=s, name=f"{s.pk}.jpg", folded_name=f"{s.pk}.jpg", **common) for s in scenes]
        add_to_pool(pool=pool, images=Image.objects.bulk_create(rows, batch_size=2000))
        study = create_study(name=name, pool=pool, training=0, votes_per_image=target, per_visit=PER_VISIT)
        open_study(study=study)

        order = np.concatenate([random.permutation(images) for _ in range(stored)] or [[]]).astype(int)
        scores = np.clip(np.rint(random.uniform(1, 5, images)[order] + random.normal(0, 1.1, len(order))), 1, 5)
        visits = -(-len(order) // PER_VISIT)
        raters = Rater.objects.bulk_create([Rater(study=study) for _ in range(visits)], batch_size=5000)
        now = timezone.now()
        done = {"study": study, "length": PER_VISIT, "outcome": "completed", "created_at": now, "finished_at": now}
        visits = Visit.objects.bulk_create([Visit(rater=rater, **done) for rater in raters], batch_size=2000)
        votes = (
            f"({study.pk}, {visits[n // PER_VISIT].pk}, {rows[image].pk}, 'placed', {score:.0f},"
            f" {900 + n * 7919 % 2000}, 1200, 800, 1, CURRENT_TIMESTAMP, CURRENT_TIMESTAMP)"
            for n, (image, score) in enumerate(zip(order.tolist(), scores.tolist(), strict=True))
        )
        for batch in in_batches(votes, 2000):
            sql.execute(
                "INSERT INTO annotations_trial (study_id, visit_id, image_id, standing, score, response_ms,"
                f" shown_width, shown_height, pixel_ratio, answered_at, updated_at) VALUES {', '.join(batch)}"
            )
        study.quotas.update(taken=stored)
    if connection.vendor == "postgresql" and stored:
        # What autovacuum and the checkpointer would have done in the days that such a study takes.
        sql.execute("VACUUM ANALYZE")
        sql.execute("CHECKPOINT")
    run_here(kind="score", subject=study)


if __name__ == "__main__":
    open_installation()
    fill(sys.argv[1], *map(int, sys.argv[2:]))
