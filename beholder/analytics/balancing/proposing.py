"""The job that makes a plan's proposal from the pilot's votes."""

import numpy as np

from beholder.analytics.balancing.models import BalancePlan
from beholder.analytics.balancing.plans import recipes_for, sources
from beholder.annotations.models import Design, Standing
from beholder.annotations.progress import histograms
from beholder.annotations.studies import images_to_rate
from beholder.platform.jobs.running import Run
from beholder.reporting.database import score_of
from beholder.reporting.options import FEW_VOTES
from beholder.scoring.balance import bin_counts, largest_quotas, scarcest_bin
from beholder.scoring.balance_plan import UGLIFIED, plan_balance
from beholder.scoring.balance_target import Target

METHOD_VERSION = 1


def propose(run: Run) -> None:
    row = BalancePlan.objects.select_related("study__pool").get(pk=run.job.subject_id)
    pilot, target = row.study, Target(tuple(row.shares))
    candidates = dict(images_to_rate(pilot).order_by("pk").values_list("pk", "kind"))
    ids, kinds = np.array(list(candidates)), np.array(list(candidates.values()))
    # An image that joined the pool after the pilot opened has no votes, and is judged by its kind.
    found = histograms(pilot, Standing.PLACED)
    counts = np.array([found.get(image, [0] * pilot.points) for image in candidates], int).reshape(-1, pilot.points)
    able = {kind: np.isin(ids, list(rows.values_list("pk", flat=True))) for kind, rows in sources(pilot.pool).items()}
    size = len(ids) if row.size is None else row.size
    plan = plan_balance(counts, kinds, target, sources=able, size=size, votes=row.votes_per_image, seed=row.seed)

    n, expected = counts.sum(axis=1), np.sum(list(plan.expected.values()), axis=0)
    measure = "mean" if n[n > 0].mean() < FEW_VOTES else "mu"
    observed = bin_counts(score_of(counts, measure), target, points=pilot.points)
    images, whole = int(plan.keep.sum()) + sum(plan.add.values()), np.rint(expected).astype(np.int64)
    votes = images * row.votes_per_image
    notes = list(plan.notes)
    if plan.add.get(UGLIFIED) and recipes_for(pilot)["built_in"]:
        notes.append("New images are uglified with the built-in recipes, which no observer recorded.")
    if pilot.precision:
        notes.append("Images stop once they are precise enough, so the votes are the most that the study can take.")
    if pilot.design == Design.CLASS:
        notes.append("The class design has no quota, so the votes are what you would have to gather.")
    amounts = {"observed": observed, "unchanged": plan.unchanged, "expected": expected}
    row.proposal = {
        "method_version": METHOD_VERSION,
        "simulated": pilot.simulated,
        "bins": target.labels(pilot.points),
        "measure": measure,
        "shares": {name: (values / values.sum()).round(4).tolist() for name, values in amounts.items()},
        "distance": {name: round(target.distance(values.tolist()), 4) for name, values in amounts.items()},
        "expected_by_kind": {kind: values.round(1).tolist() for kind, values in plan.expected.items()},
        "keep": int(plan.keep.sum()),
        "drop": int((~plan.keep).sum()),
        "add": plan.add,
        "images": images,
        "balanced_export": min(int(largest_quotas(whole, target).sum()), images),
        "limiting_bin": target.labels(pilot.points)[scarcest_bin(whole, target)],
        "pilot_votes": int(n.sum()),
        "votes": votes,
        "votes_if_carried": votes - int(np.minimum(n[plan.keep], row.votes_per_image).sum()),
        "notes": notes,
    }
    row.kept, row.dropped = ids[plan.keep].tolist(), ids[~plan.keep].tolist()
    with run.checkpoint():
        row.job = run.job
        row.save(update_fields=["job", "proposal", "kept", "dropped"])
