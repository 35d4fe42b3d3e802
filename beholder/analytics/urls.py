from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.api.measurements import PoolMeasurements, StudyMeasurements
from beholder.analytics.api.reports import OutsideRatingSets, RatingImports, Reports, StudyReports
from beholder.analytics.api.results import Results
from beholder.analytics.views import images, overview, reports, results

router = SimpleRouter(trailing_slash=False)
router.register("studies", Results, "api-results")
router.register("studies", StudyMeasurements, "api-study-measurements")
router.register("pools", PoolMeasurements, "api-pool-measurements")
router.register("studies", StudyReports, "api-study-reports")
router.register("reports", Reports, "api-reports")
router.register("pools", RatingImports, "api-rating-imports")
router.register("outside-ratings", OutsideRatingSets, "api-outside-ratings")
api = router.urls

pages = [
    path("projects/<int:pk>/", overview.project, name="project"),
    path("images/<int:pk>/", images.image, name="image"),
    path("studies/<slug:name>/results/", results.results, name="study-results"),
    path("studies/<slug:name>/results/<int:pk>/", results.score, name="study-score"),
    path("studies/<slug:name>/export/", results.export, name="study-export"),
    path("studies/<slug:name>/report/", reports.report, name="study-report"),
    path("studies/<slug:name>/report/comparisons/", reports.comparisons, name="study-comparisons"),
    path("reports/<int:pk>/<path:path>", reports.file, name="report-file"),
]
