from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.hypothesis import views
from beholder.analytics.hypothesis.api import Analyses, PoolHypothesis, StudyHypothesis

router = SimpleRouter(trailing_slash=False)
router.register("studies", StudyHypothesis, "api-study-hypothesis")
router.register("pools", PoolHypothesis, "api-pool-hypothesis")
router.register("analyses", Analyses, "api-analysis")
api = router.urls

pages = [
    path("studies/<slug:name>/verdict/", views.verdict, name="study-verdict"),
    path("studies/<slug:name>/network/", views.network, name="study-network"),
    path("pools/<int:pk>/hypothesis/", views.pool_hypothesis, name="pool-hypothesis"),
    path("analyses/<int:pk>/<str:file>", views.analysis_file, name="analysis-file"),
]
