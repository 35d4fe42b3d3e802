"""What to fill into each route, and what to send to those that write."""

from django.forms import model_to_dict

from beholder.annotations.crowd.plates import PLATES
from beholder.annotations.models import Study, Visit
from beholder.platform.storage import load
from benchmarks.timings_world import photo, submissions
from tests.annotations.editing import INVERT, deed
from tests.installation import PASSWORD


def parameters(w, template):
    """A `pk` is of whatever the word before it names."""
    rows = {
        "projects": w.project,
        "pools": w.pool,
        "images": w.task.source if template.startswith("/edit/") else w.image,
        "palettes": w.palette,
        "results": w.scored,
        "jobs": w.export,
        "campaigns": w.campaign,
        "assignments": w.edit,
        "replays": w.replay,
        "revisions": w.rendering.revision,
        "renderings": w.rendering,
        "payments": w.payout,
        "reports": w.report,
        "outside-ratings": w.ratings,
        "balance-plans": w.plan,
        "releases": w.release,
        "release-imports": w.imported,
        "analyses": w.analysis,
        "tokens": w.token_row,
    }
    owner = template.partition("/{pk}")[0].rpartition("/")[2]
    return ({"pk": rows[owner].pk} if owner in rows else {}) | {
        "name": "hue" if "revisions/{pk}" in template else w.study.name,
        "key": w.voter.ticket.key if "/visit/" in template else w.edit.observer.key,
        "form": "stimulus",
        "image": w.image.pk,
        "trial": w.voter.trials[0],
        "rater": w.visit.rater_id,
        "visit": w.visit.pk,
        "payout": w.payout.pk,
        "number": 1,
        "assignment": w.task.pk,
        "action": w.action.pk,
        "change": w.credit.pk,
        "signed": w.signed,
        "uidb64": w.reset[0],
        "token": w.reset[1],
        "invitation": w.invited.invitation.pk,
        "file": "bins.csv",
        "path": "tables/correlations.csv",
    }


def variations(w):
    """Filters, sorts and last pages, which can cost more than a route's plain request."""
    grid = ["sort=-score", "metric=focus&sort=metric", "name=77", "flag=duplicate", "flag=suggested"]
    grid += ["kind=original&state=included&licence=publishable&score_min=1.5&metric=gcf&metric_min=0.1&sort=-metric"]
    last = "page=999999"
    return {
        "/pools/{pk}/": [last, *grid],
        "/api/v1/pools/{pk}/grid": grid,
        "/studies/{name}/results/": [last, "votes=all", "kind=uglified&measure=quality"],
        "/studies/{name}/raters/": [last, "show=flagged", "show=excluded", "find=p3"],
        "/campaigns/{pk}/review/": [last],
        "/pools/{pk}/log/{change}/": [last],
        "/api/v1/images": ["kind=uglified", "name=copy-77.jpg"],
        **{f"/api/v1/studies/{{name}}/{part}": ["limit=1000"] for part in ("votes", "scores", "raters")},
    }


def _settle():
    Study.objects.update(state="closed", lease_seconds=0)
    Visit.objects.filter(payment=None).update(pay=False)


def examples(w):
    """A body for a method and route, or the reason why it is not timed. Names with _ in front are for the sender.

    A tuple is a file. A route that is not here gets an empty body, and is reported if that is refused.
    """
    w.palette, w.action = w.campaign.palette_images.earliest("pk"), w.edit.actions.earliest("pk")
    w.scored = w.study.quotas.earliest("pk").image
    w.token_row = w.user.tokens.earliest("pk")
    w.release.refresh_from_db()
    pool, image, draft, small = w.pool.pk, w.image.pk, {"_path": {"name": "draft"}}, {"_path": {"pk": w.revised.pk}}
    voter, observer = {"_token": w.voter.ticket.token}, {"_token": w.edit.observer.key}
    settings = model_to_dict(w.draft, Study.PROTOCOL + Study.RUNNING)
    protocol = {name: value for name, value in settings.items() if str(value) not in ("None", "False")} | {"pool": pool}
    campaign = {"name": "new", "pool": pool, "observers": 4, "beautify": 20, "uglify": 20, "reuse_originals": True}
    replay = {"pool": pool, "count": 10, "reuse_originals": True}
    everything = {"filters": {}, "expected": w.pool.entries.count()}
    credits = {"file": ("credits.csv", b"image,licence\n0.jpg,CC BY 4.0\n")}
    ratings = {"name": "new", "ratings": ("counts.csv", w.counts)}
    archive = {"file": ("release.zip", load(w.release.job.result["file"])), "name": "new"}
    outside = {"export": ("export.csv", submissions(w))}
    member = {"username": w.colleague.username, "role": "curator"}
    revising = {"preset": "natural", "strength": 1, "network": "resnet18", "seed": 0, "steps": 20, "contexts": 4}
    joining = {"_stranger": True, "_path": {"key": w.invited.link.rstrip("/").rpartition("/")[2]}}
    pages = {
        "GET /readyz": "it needs running workers",
        "GET /join/{key}/": joining,
        "POST /join/{key}/": joining | {"username": "new", "password1": PASSWORD, "password2": PASSWORD},
        "POST /admin/login/": "the same as /login/",
        "GET /welcome/{key}/": "only for an installation without an account",
        "POST /welcome/{key}/": "only for an installation without an account",
        "GET /studies/{name}/settings/": draft,
        "GET /studies/{name}/wording/": draft,
        "GET /studies/{name}/training/": draft,
        "POST /": {"name": "new"},
        "POST /login/": {"_stranger": True, "username": w.user.username, "password": PASSWORD},
        "POST /account/": {"token_name": "new"},
        "POST /projects/{pk}/members/": member,
        "POST /projects/{pk}/pools/new/": {"name": "new"},
        "POST /projects/{pk}/campaigns/new/": campaign,
        "POST /projects/{pk}/replays/new/": replay | {"recipes": "all"},
        "POST /projects/{pk}/studies/new/": protocol | {"name": "new"},
        "POST /projects/{pk}/releases/": archive,
        "POST /jobs/{pk}/": {"_path": {"pk": w.stopped.pk}, "retry": 1},
        "POST /images/{pk}/": {"pool": pool, "action": "exclude", "reason": "people"},
        "POST /campaigns/{pk}/": {"action": "add"},
        "POST /campaigns/{pk}/review/": {"assignment": w.edit.pk, "reason": "blank"},
        "POST /pools/{pk}/act/": {"action": "exclude", "reason": "people", "everything": everything["expected"]},
        "POST /pools/{pk}/checks/": {"check": "inspect"},
        "POST /pools/{pk}/duplicates/": {"image": [image, w.copy.pk], "action": "exclude"},
        "POST /pools/{pk}/credits/": credits,
        "POST /pools/{pk}/log/": {"undo": w.credit.pk},
        "POST /pools/{pk}/revisions/": small | {"job": w.stopped.pk, "retry": 1},
        "POST /pools/{pk}/revisions/new/": revising | {"r_min": 1, "r_max": 100, "count": 10},
        "POST /pools/{pk}/hypothesis/": small | {"name": "new", "votes_per_image": 10},
        "POST /revisions/{pk}/": {"strength": 0.5},
        "POST /studies/{name}/settings/": draft | protocol | {"name": "draft"},
        "POST /studies/{name}/recruiting/": draft | protocol,
        "POST /studies/{name}/wording/": draft | {"language": "en"},
        "POST /studies/{name}/training/": draft | {"count": 10},
        "POST /studies/{name}/state/": draft | {"action": "open"},
        "POST /studies/{name}/payments/": {"purpose": "approve"},
        "POST /studies/{name}/raters/": {"visit": w.visit.pk, "reason": "careless"},
        "POST /studies/{name}/balance/": {"propose": 1, "target": "1 1 1 1 1", "votes_per_image": 100, "seed": 0},
        "POST /studies/{name}/balance/subset/": {"target": "1 1 1 1 1", "within": 2, "seed": 0},
        "POST /studies/{name}/releases/": {"title": "New", "version": "99.0.0", "creator": "A lab", "licence": "cc0"},
        "POST /studies/{name}/network/": {"network": "resnet18", "contexts": 1},
        "POST /studies/{name}/rehearsal/": draft,
        "POST /studies/{name}/report/comparisons/": ratings | {"pool": pool},
    }
    chooser = {"key": w.chooser.ticket.key, "trial": w.chooser.trials[0]}
    api = {
        "GET visit/images/{key}/{trial}/second": {"_path": chooser},
        "GET ": "it stands for every unknown address",
        "GET editor/current": observer,
        "GET jobs/{pk}/problems": {"_path": {"pk": w.upload.pk}},
        "GET studies/{name}/sensitivity": {"_path": {"name": "pairs"}},
        "POST studies/{name}/visits": {"_token": "", "consent": True, "outside_id": "new", "plates": [None] * PLATES},
        "POST visit/next": {"_token": w.unstarted.ticket.token},
        "PUT visit/trials/{trial}": voter | {"score": 3, "response_ms": 1800},
        "POST editor/assignments/{assignment}/preview": observer | {"steps": INVERT},
        "POST editor/assignments/{assignment}/actions": observer | {"actions": [deed(verb="set", control="invert")]},
        "POST editor/assignments/{assignment}/save": observer | deed(),
        "POST editor/assignments/{assignment}/skip": observer | deed(),
        "POST projects": {"name": "new"},
        "POST projects/{pk}/invitations": {"role": "viewer"},
        "PUT projects/{pk}/members": member,
        "POST projects/{pk}/release-imports": archive,
        "POST pools": {"project": w.project.pk, "name": "new"},
        "PUT pools/{pk}/images/{image}": {"excluded_because": "people"},
        "POST pools/{pk}/imports": {"files": ("new.jpg", photo(99))},
        "POST pools/{pk}/changes": everything | {"action": "exclude", "reason": "people"},
        "POST pools/{pk}/credits": credits,
        "POST pools/{pk}/crops": {"images": [image]},
        "POST pools/{pk}/duplicates": {"sets": [[image, w.copy.pk]], "exclude_copies": True},
        "PUT pools/{pk}/size-range": {"min_width": 100},
        "POST pools/{pk}/revisions": {"count": 10},
        "POST pools/{pk}/ratings/imports": ratings,
        "POST pools/{pk}/analyses": {"boxes": ("boxes.csv", b"image,x,y,w,h\n0.jpg,90,90,99,99\n1.jpg,90,90,99,99\n")},
        "POST pools/{pk}/paired-studies": small | {"name": "new"},
        "POST jobs/{pk}/cancel": {"_path": {"pk": w.queued.pk}},
        "POST jobs/{pk}/retry": {"_path": {"pk": w.stopped.pk}},
        "POST campaigns": campaign,
        "POST campaigns/{pk}/deal-again": {"observer": w.edit.observer.number},
        "POST campaigns/{pk}/observers": {"count": 1},
        "PUT campaigns/{pk}/observers/{number}": {"revoked": True},
        "POST campaigns/{pk}/palettes": {"images": [image]},
        "PUT assignments/{pk}/rejection": {"rejected_because": "blank"},
        "POST replays": replay,
        "POST revisions/{pk}/renderings": {"strength": 0.5},
        "POST studies": {"name": "new", "pool": pool},
        "PATCH studies/{name}": draft | {"title": "New"},
        "DELETE studies/{name}": draft,
        "POST studies/{name}/open": draft,
        "POST studies/{name}/rehearsals": draft,
        "PUT studies/{name}/barred": {"outside_ids": ["a", "b"]},
        "PUT studies/{name}/raters/{rater}": {"excluded_because": "careless"},
        "PUT studies/{name}/visits/{visit}": {"_path": {"visit": w.voter.ticket.visit_id}, "pay": True},
        "POST studies/{name}/purge-ids": {"_first": _settle},
        "POST studies/{name}/payouts": {"purpose": "approve"},
        "POST studies/{name}/reconcile": outside,
        "POST studies/{name}/analyses": {"network": "resnet18", "contexts": 1},
        "POST balance-plans/{pk}/apply": {"name": "new"},
    }
    return pages | {name.replace(" ", " /api/v1/"): example for name, example in api.items()}
