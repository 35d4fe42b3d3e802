"""Grid pages of a large pool over HTTP, beside a plain ORM page, and bulk actions with their undoing.

python -m benchmarks.curation [--images 100000] [--postgresql] [--cpu]

Every image has a score, a model's label and four metrics. The plain page sorts and skips whole rows, and is timed
without HTTP or a template. `--cpu` gives this process's CPU time without a server, for a busy machine and SQLite.
"""

import argparse
import os
import statistics
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from beholder.config.installation import open_installation
from benchmarks.votes import page_ms, signed_in
from tests.installation import Installation
from tests.servers import postgresql, redis_server

METRICS = ("focus", "gcf", "colourfulness", "lightness")
QUERIES = (
    *("", "sort=added", "sort=name", "sort=-score", "metric=focus&sort=metric", "kind=uglified", "state=included"),
    *("reason=people", "licence=unknown", "name=77", "flag=suggested", "flag=border", "flag=duplicate", "flag=size"),
    "flag=source-excluded",
    *("score_min=2&score_max=4.5&sort=score", "metric=gcf&metric_min=0.1", "kind=original&state=included&sort=-score"),
    "kind=original&state=included&licence=publishable&score_min=1.5&metric=gcf&metric_min=0.1&sort=-metric",
)


def fill(count):
    from django.db import connection, transaction

    from beholder.analytics.curation.checks import checking_subject
    from beholder.analytics.curation.models import Border, Duplicate, Screening
    from beholder.analytics.models import Measurement, Score
    from beholder.annotations.models import Study
    from beholder.imaging.scenery import landscape
    from beholder.platform.images import store_pixels
    from beholder.platform.jobs.queueing import create_job
    from beholder.platform.models import Image, Job, PoolEntry, Scene
    from beholder.platform.pools import pool_to_fill

    random, pixels = np.random.default_rng(0), asdict(store_pixels(landscape(0)))

    def drawn(choices, shares):
        return random.choice(choices, count, p=shares).tolist()

    def add(model, rows):
        return model.objects.bulk_create(rows, batch_size=2000)

    with transaction.atomic():
        pool = pool_to_fill("large", None)
        scenes = add(Scene, [Scene(project_id=pool.project_id) for _ in range(count)])
        names = [f"{number}.jpg" for number in random.permutation(count)]
        columns = {
            "scene": scenes,
            "name": names,
            "folded_name": names,
            "kind": drawn(["original", "uglified"], [0.7, 0.3]),
            "licence": drawn(["CC0-1.0", "CC-BY-SA-4.0", ""], [0.4, 0.4, 0.2]),
            "width": drawn([1200, 300], [0.98, 0.02]),
        }
        common = {"project_id": pool.project_id, "provenance": {"method": "import", "version": 1}, **pixels}
        rows = (Image(**common | dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))
        ids = [image.pk for image in add(Image, rows)]

        def each(values):
            return zip(ids, values, strict=True)

        reasons = drawn(["", "people", "animals"], [0.8, 0.1, 0.1])
        add(PoolEntry, (PoolEntry(pool=pool, image_id=pk, excluded_because=reason) for pk, reason in each(reasons)))
        study = Study.objects.create(project_id=pool.project_id, pool=pool, name="s")
        means = each(random.uniform(1, 5, count))
        add(Score, (Score(study=study, image_id=pk, counts=[2] * 5, n=10, mean=mean) for pk, mean in means))
        values = ((pk, name, random.random()) for pk in ids for name in METRICS)
        add(Measurement, (Measurement(image_id=pk, metric=name, version="1", value=x) for pk, name, x in values))
        label = {"model": "made up", "prompt_version": 1, "crops": False, "category": "people", "subject": "a person"}
        add(Screening, (Screening(image_id=pk, margin=x, **label) for pk, x in each(random.normal(-3, 4, count))))
        add(Border, (Border(image_id=pk, left=9, top=9, width=200, height=200) for pk in ids[::50]))
        pairs = ((pk + offset, pk) for pk in ids[:-1:100] for offset in (0, 1))
        add(Duplicate, (Duplicate(pool=pool, image_id=pk, group=group) for pk, group in pairs))
        for kind in ("screen", "inspect"):
            create_job(kind=kind, subject=checking_subject(pool))
        Job.objects.update(state="done")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")
    return pool


def timed_ms(work, clock, repeats=3):
    def once():
        start = clock()
        work()
        return 1000 * (clock() - start)

    return statistics.median(once() for _ in range(repeats))


def plain_page(pool, query):
    from beholder.analytics.curation.selection import select
    from beholder.analytics.measurements import with_metric
    from beholder.platform.models import Image

    filters = dict(part.split("=") for part in query.split("&") if part)
    images = Image.objects.filter(pk__in=select(pool, filters).entries.values("image"))
    by = filters.get("sort", "screening").lstrip("-")
    order = {"added": "pk", "score": "scores__mean", "metric": "metric_value", "screening": "screening__margin"}
    images = with_metric(images, filters["metric"]) if by == "metric" else images
    middle = images.count() // 2
    return list(images.order_by(order.get(by, by), "pk")[middle : middle + 60])


def report_pages(pool, served_ms, clock):
    from beholder.analytics.curation.selection import select

    print(f"{'ms':>6} {'first':>6} {'middle':>6} {'last':>6} {'plain':>6}  filter")
    slowest = 0
    for query in QUERIES:
        pages = select(pool, dict(part.split("=") for part in query.split("&") if part)).entries.count() // 60 + 1
        times = [served_ms(f"/pools/{pool.pk}/?{query}&page={page}") for page in (1, pages // 2 or 1, pages)]
        plain = timed_ms(lambda query=query: plain_page(pool, query), clock, 1)
        print(" " * 6, *(f"{ms:6.0f}" for ms in (*times, plain)), "", query or "(none)", flush=True)
        slowest = max(slowest, *times)
    print(f"Slowest page: {slowest:.0f} ms")


def report_bulk_actions(pool, clock):
    from beholder.analytics.curation.actions import act
    from beholder.analytics.curation.undoing import undo_change

    for action in ({"action": "exclude", "reason": "artwork"}, {"action": "credit", "credit": {"licence": "own work"}}):
        start = clock()
        change = act(pool=pool, entries=pool.entries.all(), **action)
        done = clock()
        undo_change(change=change)
        print(f"{change}: {done - start:.1f} s, undone in {clock() - done:.1f} s")


def main(options):
    with ExitStack() as stack:
        servers = {"database_server": "", "broker": ""}
        if options.postgresql:
            servers = {
                "database_server": stack.enter_context(postgresql()),
                "broker": stack.enter_context(redis_server()),
            }
        installation = Installation(Path(stack.enter_context(TemporaryDirectory())), **servers)
        installation.add_researcher()
        os.environ.update(installation.env)
        open_installation()
        from django.db import connection
        from django.test import Client

        from beholder.platform.models import User

        stack.callback(connection.close)
        pool, clock = fill(options.images), time.process_time if options.cpu else time.perf_counter
        if options.cpu:
            client = Client(headers={"host": "localhost"})
            client.force_login(User.objects.get())
            report_pages(pool, lambda path: timed_ms(lambda: client.get(path).text.index("data-image"), clock), clock)
        else:
            with installation.serving():
                client = signed_in(installation)
                report_pages(pool, lambda path: page_ms(client, path, 3), clock)
        report_bulk_actions(pool, clock)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--cpu", action="store_true")
    main(parser.parse_args())
