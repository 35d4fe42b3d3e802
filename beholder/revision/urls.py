from django.urls import path, re_path
from rest_framework.routers import SimpleRouter

from beholder.revision.api.revisions import PoolRevisions, Renderings, Revisions
from beholder.revision.models import HEATMAPS
from beholder.revision.views import revisions

router = SimpleRouter(trailing_slash=False)
router.register("pools", PoolRevisions, "api-pool-revising")
router.register("revisions", Revisions, "api-revision")
router.register("renderings", Renderings, "api-rendering")
api = router.urls

pages = [
    path("pools/<int:pk>/revisions/", revisions.pool_revisions, name="pool-revisions"),
    path("pools/<int:pk>/revisions/new/", revisions.new_revisions, name="new-revisions"),
    path("revisions/<int:pk>/", revisions.revision, name="revision"),
    re_path(rf"^revisions/(?P<pk>\d{{1,18}})/(?P<name>{'|'.join(HEATMAPS)})$", revisions.heatmap, name="heatmap"),
    path("renderings/<int:pk>/picture", revisions.rendering_picture, name="rendering-picture"),
]
