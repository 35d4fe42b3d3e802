"""Stopping images whose mean is precise enough."""

from django.db import transaction

from beholder.annotations.models import Study
from beholder.annotations.places import lock_study
from beholder.parallel import in_batches
from beholder.scoring.stopping import StoppingRule


def stop_precise_images(study: Study, counts: dict[int, list[int]]) -> None:
    """Set each image's flag from its counted votes. An exclusion can widen an interval, and so start an image again."""
    if not study.precision:
        return
    rule = StoppingRule(study.precision, study.least_votes, study.votes_per_image)
    verdicts = zip(counts, rule.stops(list(counts.values())), strict=True)
    # At its target an image is full, not stopped: a place that comes free there is offered at once.
    precise = {image for image, stops in verdicts if stops and sum(counts[image]) < rule.most}
    stopped = set(study.quotas.filter(stopped=True).values_list("image", flat=True))
    for flag, images in ((True, precise - stopped), (False, stopped - precise)):
        for batch in in_batches(images, 500):
            with transaction.atomic():
                lock_study(study.pk)
                study.quotas.filter(image__in=batch).update(stopped=flag)
