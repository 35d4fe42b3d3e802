from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.api.measurements import PoolMeasurements, StudyMeasurements
from beholder.analytics.api.reports import OutsideRatingSets, RatingImports, Reports, StudyReports
from beholder.analytics.api.results import Results
from beholder.analytics.balancing import urls as balancing
from beholder.analytics.curation import urls as curation
from beholder.analytics.hypothesis import urls as hypothesis
from beholder.analytics.releases import urls as releases
from beholder.analytics.views import crowd, images, overview, reports, results

router = SimpleRouter(trailing_slash=False)
router.register("studies", Results, "api-results")
router.register("studies", StudyMeasurements, "api-study-measurements")
router.register("pools", PoolMeasurements, "api-pool-measurements")
router.register("studies", StudyReports, "api-study-reports")
router.register("reports", Reports, "api-reports")
router.register("pools", RatingImports, "api-rating-imports")
router.register("outside-ratings", OutsideRatingSets, "api-outside-ratings")
PARTS = (curation, balancing, releases, hypothesis)
api = [*router.urls, *(route for part in PARTS for route in part.api)]

pages = [
    *(route for part in PARTS for route in part.pages),
    path("projects/<int:pk>/", overview.project, name="project"),
    path("images/<int:pk>/", images.image, name="image"),
    path("studies/<slug:name>/results/", results.results, name="study-results"),
    path("studies/<slug:name>/results/<int:pk>/", results.score, name="study-score"),
    path("withdraw/<str:signed>/", crowd.withdrawal, name="withdrawal"),
    path("studies/<slug:name>/rehearsal/", crowd.rehearsal, name="study-rehearsal"),
    path("studies/<slug:name>/export/", results.export, name="study-export"),
    path("studies/<slug:name>/report/", reports.report, name="study-report"),
    path("studies/<slug:name>/report/comparisons/", reports.comparisons, name="study-comparisons"),
    path("reports/<int:pk>/<path:path>", reports.file, name="report-file"),
]
