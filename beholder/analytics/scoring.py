"""The job that brings a study's stored scores, flags and stopped images up to date."""

from datetime import timedelta
from typing import Any

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from beholder.analytics.answers import Answers, read_answers
from beholder.analytics.assessing import QUALITY, assess_raters, store_assessments
from beholder.analytics.hypothesis.judging import store_verdict
from beholder.analytics.models import Score, ScoreWithExcluded, Scoring
from beholder.annotations.leases import active_visits
from beholder.annotations.models import Standing, Study
from beholder.annotations.sql import update_rows
from beholder.annotations.stopping import stop_precise_images
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.scoring.crowd import MODEL_VERSION, fit_crowd
from beholder.scoring.scores import METHOD_VERSION, score_counts
from beholder.scoring.votes import RaterFit

# While people vote, scoring rests this many times as long as it ran.
REST = 30


def score_study(run: Run) -> None:
    update_scores(run, run.job.subject_id)


def update_scores(run: Run, study_id: int) -> None:
    began = timezone.now()
    study = Study.objects.get(pk=study_id)
    # An active visit votes without raising the revision. Any other change raises it, after it was read above.
    settled = not active_visits(study.pk).exists()
    with run.checkpoint():
        scoring = Scoring.objects.get_or_create(study=study)[0]
        if scoring.method_version != METHOD_VERSION:
            for model in (Score, ScoreWithExcluded):
                model.objects.filter(study=study).delete()
    answers = read_answers(study)
    fit, reliability, with_excluded = (None, None, None) if study.paired else _score(run, study, scoring, answers)
    store_verdict(run, study, answers)
    store_assessments(run, study, answers.rater_ids.tolist(), *assess_raters(study, answers, fit))

    now = timezone.now()
    with run.checkpoint():
        if not answers.having(Standing.EXCLUDED).any():
            ScoreWithExcluded.objects.filter(study=study).delete()
        Scoring.objects.filter(study=study).update(
            revision=study.revision if settled else None,
            method_version=METHOD_VERSION,
            model_version=MODEL_VERSION,
            reliability=reliability,
            reliability_with_excluded=with_excluded,
            scored_at=began,
            not_before=now + min(REST * (now - began), timedelta(minutes=10)),
        )


def _score(run: Run, study: Study, scoring: Scoring, answers: Answers) -> tuple[RaterFit, float | None, float | None]:
    """Store the images' scores. Returns the rater model, and the reliability without and with excluded votes."""
    images, counts = answers.image_ids.tolist(), answers.histograms(Standing.PLACED)
    stop_precise_images(study, dict(zip(images, counts.tolist(), strict=True)))
    fit = fit_crowd(answers.votes(Standing.PLACED))
    _store(run, Score, scoring, images, counts, fit)

    with_excluded = None
    if answers.having(Standing.EXCLUDED).any():
        both = Standing.PLACED, Standing.EXCLUDED
        with_excluded = answers.histograms(*both)
        _store(run, ScoreWithExcluded, scoring, images, with_excluded, fit_crowd(answers.votes(*both)))
    return fit, _reliability(counts), None if with_excluded is None else _reliability(with_excluded)


def _store(
    run: Run,
    model: type[Score | ScoreWithExcluded],
    scoring: Scoring,
    images: list[int],
    counts: NDArray[np.int64],
    fit: RaterFit,
) -> None:
    """Fit only the histograms that changed. Every image's quality moves with every vote."""
    rows = model.objects.filter(study=scoring.study_id)
    stored = dict(rows.values_list("image", "counts"))
    changed = [row for row, histogram in enumerate(counts.tolist()) if stored.get(images[row]) != histogram]
    for batch in in_batches(changed, 500):
        columns = score_counts(counts[batch], seed=scoring.seed) | {"counts": counts[batch]}
        names = ["counts", *Score.FITTED]
        scores: Any = [
            model(study_id=scoring.study_id, image_id=images[row], **dict(zip(names, values, strict=True)))
            for row, values in zip(batch, _rows([columns[name] for name in names]), strict=True)
        ]
        with run.checkpoint():
            rows.bulk_create(scores, update_conflicts=True, unique_fields=["study", "image"], update_fields=names)
    keys = dict(rows.values_list("image", "pk"))
    qualities = zip((keys[image] for image in images), _rows([getattr(fit, name) for name in QUALITY]), strict=True)
    for changes in in_batches(qualities, 1000):
        with run.checkpoint():
            update_rows(model, QUALITY, changes)


def _rows(columns: list[NDArray[Any]]) -> list[list[Any]]:
    """With None for NaN."""
    return [
        [cell if cell == cell else None for cell in row] for row in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _reliability(counts: NDArray[np.int64]) -> float | None:
    """The share of the variance among the images' means that is not sampling error."""
    counts = counts[counts.sum(axis=1) >= 2]
    n, answers = counts.sum(axis=1), np.arange(counts.shape[1])
    means = counts @ answers / n
    if len(means) < 5 or not (spread := means.var(ddof=1)):
        return None
    errors = (counts @ answers**2 / n - means**2) / (n - 1)
    return float(max(0, 1 - errors.mean() / spread))
