from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.api.results import Results
from beholder.analytics.views import images, overview, results

router = SimpleRouter(trailing_slash=False)
router.register("studies", Results, "api-results")
api = router.urls

pages = [
    path("projects/<int:pk>/", overview.project, name="project"),
    path("images/<int:pk>/", images.image, name="image"),
    path("studies/<slug:name>/results/", results.results, name="study-results"),
    path("studies/<slug:name>/results/<int:pk>/", results.score, name="study-score"),
    path("studies/<slug:name>/export/", results.export, name="study-export"),
]
