from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from beholder.annotations.arrivals import start_preview
from beholder.annotations.crowd.exits import early_exits
from beholder.annotations.crowd.plates import PLATES, draw_plate
from beholder.annotations.crowd.questions import parse_questions
from beholder.annotations.crowd.services import OUTSIDE_ID
from beholder.annotations.crowd.wording import PHRASES, RIGHT_TO_LEFT
from beholder.annotations.models import ColourCheck, Study
from beholder.platform import access
from beholder.platform.models import Role
from beholder.platform.views.base import showing_refusal


def observer_cookie(project_id: int) -> str:
    """The editor leaves this cookie, so that a study can turn its observers away."""
    return f"observer{project_id}"


def rater_context(study: Study) -> dict[str, object]:
    direction = "rtl" if study.language.partition("-")[0].lower() in RIGHT_TO_LEFT else "ltr"
    return {"study": study, "words": PHRASES | study.wording, "direction": direction}


@login_not_required
def rate(request: HttpRequest, name: str) -> HttpResponse:
    return _rating_page(request, get_object_or_404(Study, name=name, simulated=False, opened_at__isnull=False))


@require_POST
def preview(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    with showing_refusal(request):
        return _rating_page(request, study, preview_token=start_preview(study=study).token)
    return redirect(study)


@login_not_required
def plate(request: HttpRequest, name: str, number: int) -> HttpResponse:
    study = Study.objects.filter(name=name, opened_at__isnull=False).first()
    if not study and request.user.is_authenticated:
        study = access.fetch(request, Study, name=name)
    if not study or study.colour_check == ColourCheck.OFF or number >= PLATES:
        raise Http404
    return HttpResponse(draw_plate(study.seed, number), "image/png")


def _rating_page(request: HttpRequest, study: Study, preview_token: str = "") -> HttpResponse:
    words = PHRASES | study.wording
    recruited = study.recruiting != "open" and not preview_token
    # Services and the people who paste their links disagree about letter case.
    query = {key.lower(): request.GET[key].strip() for key in request.GET if recruited}
    keys = {"outside_id": study.id_key.lower(), "submission_id": study.submission_key.lower()}
    person = {field: query[key] for field, key in keys.items() if key and OUTSIDE_ID.fullmatch(query.get(key, ""))}
    plates = range(0 if study.colour_check == ColourCheck.OFF else PLATES)
    how_to_answer = words["how_to_choose" if study.paired else "how_to_answer"]
    for blank, text in (("{points}", str(study.points)), ("{low}", study.low_label), ("{high}", study.high_label)):
        how_to_answer = how_to_answer.replace(blank, text)
    context = {
        "scores": range(1, study.points + 1),
        "questions": list(parse_questions(study.questions).items()),
        "how_to_answer": how_to_answer,
        "setup": {
            "study": study.name,
            "observer": observer_cookie(study.project_id) in request.COOKIES,
            "paired": study.paired,
            "display": study.display,
            "previewToken": preview_token,
            "person": person,
            "lacksId": recruited and "outside_id" not in person,
            "exits": early_exits(study, person.get("outside_id", "")),
            "device": {"width": study.min_window_width, "height": study.min_window_height, "mouse": study.needs_mouse},
            "plates": [reverse("plate", args=[study.name, number]) for number in plates],
            "words": words,
        },
    }
    return render(request, "annotations/rate.html", rater_context(study) | context)
