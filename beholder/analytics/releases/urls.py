from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.releases import views
from beholder.analytics.releases.api import ProjectReleaseImports, ReleaseImports, Releases, StudyReleases

router = SimpleRouter(trailing_slash=False)
router.register("studies", StudyReleases, "api-study-releases")
router.register("releases", Releases, "api-releases")
router.register("projects", ProjectReleaseImports, "api-project-release-imports")
router.register("release-imports", ReleaseImports, "api-release-imports")
api = router.urls
pages = [
    path("studies/<slug:name>/releases/", views.study_releases, name="study-releases"),
    path("projects/<int:pk>/releases/", views.project_releases, name="project-releases"),
]
