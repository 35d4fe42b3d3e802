from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from beholder.annotations.api import editor as editor_api
from beholder.annotations.api import rating as rating_api
from beholder.annotations.api.campaigns import Assignments, Campaigns, Replays
from beholder.annotations.api.crowd import Crowd
from beholder.annotations.api.studies import Studies
from beholder.annotations.views import campaigns, editor, planner, raters, rating, replays, studies, usage

_STIMULUS = r"^visit/images/(?P<key>[0-9a-f]{24})/(?P<trial>[0-9]{1,18})"
# Routes are tried in order, so the busiest come first.
rater_api = [
    re_path(r"^visit/trials/(?P<trial>[0-9]{1,18})$", rating_api.CastVote.as_view(), name="vote"),
    re_path(rf"{_STIMULUS}$", rating_api.stimulus, name="stimulus"),
    path("visit/next", rating_api.Next.as_view(), name="next"),
    re_path(rf"{_STIMULUS}/second$", rating_api.stimulus, {"second": True}),
    path("studies/<slug:name>/visits", rating_api.StartVisit.as_view(), name="start-visit"),
]

router = SimpleRouter(trailing_slash=False)
router.register("studies", Studies, "api-study")
router.register("studies", Crowd, "api-crowd")
router.register("campaigns", Campaigns, "api-campaign")
router.register("assignments", Assignments, "api-assignment")
router.register("replays", Replays, "api-replay")
_ASSIGNMENT = r"^editor/assignments/(?P<assignment>[0-9]{1,18})"
api = [
    re_path(rf"{_ASSIGNMENT}/preview$", editor_api.Preview.as_view()),
    re_path(rf"{_ASSIGNMENT}/actions$", editor_api.Log.as_view()),
    re_path(rf"{_ASSIGNMENT}/save$", editor_api.Save.as_view()),
    re_path(rf"{_ASSIGNMENT}/skip$", editor_api.Skip.as_view()),
    path("editor/current", editor_api.Current.as_view()),
    *router.urls,
]

pages = [
    path("edit/<slug:key>/", editor.editor, name="editor"),
    path("edit/<slug:key>/images/<int:pk>", editor.source, name="editor-image"),
    path("edit/<slug:key>/palettes/<int:pk>", editor.palette, name="editor-palette"),
    path("projects/<int:pk>/uglifier/", campaigns.uglifier, name="uglifier"),
    path("projects/<int:pk>/uglifier/usage/", usage.project_usage, name="project-usage"),
    path("projects/<int:pk>/campaigns/new/", campaigns.new_campaign, name="new-campaign"),
    path("projects/<int:pk>/replays/new/", replays.new_replay, name="new-replay"),
    path("campaigns/<int:pk>/", campaigns.campaign, name="campaign"),
    path("campaigns/<int:pk>/review/", campaigns.review, name="campaign-review"),
    path("campaigns/<int:pk>/usage/", usage.campaign_usage, name="campaign-usage"),
    path("assignments/<int:pk>/", campaigns.assignment, name="assignment"),
    path("assignments/<int:pk>/frames/<int:action>", campaigns.frame, name="assignment-frame"),
    path("replays/<int:pk>/", replays.replay, name="replay"),
    path("rate/<slug:name>/", rating.rate, name="rate"),
    path("rate/<slug:name>/plates/<int:number>", rating.plate, name="plate"),
    path("projects/<int:pk>/studies/new/", studies.new_study, name="new-study"),
    path("studies/<slug:name>/", studies.study, name="study"),
    *(
        path(f"studies/<slug:name>/{part}/", studies.settings, {"part": part}, name=f"study-{part}")
        for part in ("settings", "recruiting", "wording")
    ),
    path("studies/<slug:name>/plan/", planner.planner, name="study-plan"),
    path("studies/<slug:name>/payments/", raters.payments, name="study-payments"),
    path("studies/<slug:name>/payments/<int:pk>", raters.payout_file, name="payout-file"),
    path("studies/<slug:name>/state/", studies.change_state, name="study-state"),
    path("studies/<slug:name>/training/", studies.training, name="study-training"),
    path("studies/<slug:name>/preview/", rating.preview, name="study-preview"),
    path("studies/<slug:name>/raters/", raters.raters, name="study-raters"),
]
