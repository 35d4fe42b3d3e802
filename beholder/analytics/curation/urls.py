from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.curation import views
from beholder.analytics.curation.api import Curation

router = SimpleRouter(trailing_slash=False)
router.register("pools", Curation, "api-curation")
api = router.urls

pages = [
    path("pools/<int:pk>/", views.pool, name="pool"),
    path("pools/<int:pk>/act/", views.action, name="pool-action"),
    path("pools/<int:pk>/checks/", views.start_check, name="pool-checks"),
    path("pools/<int:pk>/duplicates/", views.duplicates, name="pool-duplicates"),
    path("pools/<int:pk>/credits/", views.credits, name="pool-credits"),
    path("pools/<int:pk>/log/", views.log, name="pool-log"),
    path("pools/<int:pk>/log/<int:change>/", views.change, name="pool-change"),
]
