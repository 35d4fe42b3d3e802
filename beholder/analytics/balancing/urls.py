from django.urls import path
from rest_framework.routers import SimpleRouter

from beholder.analytics.balancing import views
from beholder.analytics.balancing.api import BalancePlans, StudyBalance

router = SimpleRouter(trailing_slash=False)
router.register("studies", StudyBalance, "api-study-balance")
router.register("balance-plans", BalancePlans, "api-balance-plans")
api = router.urls
pages = [
    path("studies/<slug:name>/balance/", views.balance, name="study-balance"),
    path("studies/<slug:name>/balance/subset/", views.subset, name="study-subset"),
]
