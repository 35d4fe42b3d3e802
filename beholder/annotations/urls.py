from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from beholder.annotations.api import rating as rating_api
from beholder.annotations.api.studies import Studies
from beholder.annotations.views import rating, studies

# Routes are tried in order, so the busiest come first.
rater_api = [
    re_path(r"^visit/trials/(?P<trial>[0-9]{1,18})$", rating_api.CastVote.as_view(), name="vote"),
    re_path(r"^visit/images/(?P<key>[0-9a-f]{24})/(?P<trial>[0-9]{1,18})$", rating_api.stimulus, name="stimulus"),
    path("visit/next", rating_api.Next.as_view(), name="next"),
    path("studies/<slug:name>/visits", rating_api.StartVisit.as_view(), name="start-visit"),
]

router = SimpleRouter(trailing_slash=False)
router.register("studies", Studies, "api-study")
api = router.urls

pages = [
    path("rate/<slug:name>/", rating.rate, name="rate"),
    path("projects/<int:pk>/studies/new/", studies.new_study, name="new-study"),
    path("studies/<slug:name>/", studies.study, name="study"),
    path("studies/<slug:name>/settings/", studies.settings, name="study-settings"),
    path("studies/<slug:name>/state/", studies.change_state, name="study-state"),
    path("studies/<slug:name>/training/", studies.training, name="study-training"),
    path("studies/<slug:name>/preview/", rating.preview, name="study-preview"),
    path("studies/<slug:name>/raters/", studies.raters, name="study-raters"),
]
