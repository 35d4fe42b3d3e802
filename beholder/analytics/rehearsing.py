"""The rehearsal's job."""

from collections import Counter

from beholder.analytics.scoring import update_scores
from beholder.annotations.models import Study
from beholder.annotations.progress import real_visits, study_progress
from beholder.annotations.simulation import Mix, manner_of, simulated_visits
from beholder.annotations.studies import close_study
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run


def rehearse(run: Run) -> None:
    study = Study.objects.get(pk=run.job.subject_id)
    mix, seed = Mix(**run.job.arguments["mix"]), run.job.arguments["seed"]
    # An exclusion by rule frees places, which further raters fill.
    for turn in range(20):
        if study.closed_at:
            break
        arrivals = 0
        for visits in in_batches(simulated_visits(study, mix, seed=seed), 100):
            arrivals += len(visits)
            progress = study_progress(study)
            run.report(progress.counted_votes, max(progress.target_votes or 0, progress.counted_votes))
        update_scores(run, study.pk)
        # A resumed job finds the study full, though the scoring just above may have freed places.
        if turn and not arrivals:
            break
    close_study(study=study)
    update_scores(run, study.pk)

    outcomes: Counter[str] = Counter()
    rows = real_visits(study).order_by("pk").values_list("rater__flagged", "excluded_because")
    for number, (flagged, excluded) in enumerate(rows):
        manner = manner_of(mix, seed=seed, number=number)
        outcomes.update(
            {f"{manner}_raters": 1, f"{manner}_flagged": int(flagged), f"{manner}_excluded": bool(excluded)}
        )
    progress = study_progress(study)
    with run.checkpoint():
        run.job.result = {
            "counted_votes": progress.counted_votes,
            "surplus_votes": progress.surplus_votes,
            "images_short": progress.images_short or 0,
            "images_stopped_early": progress.images_stopped,
            "visits_to_pay": study.visits.filter(outcome="completed").count(),
            **{name: int(number) for name, number in outcomes.items()},
        }
