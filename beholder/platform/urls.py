from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path, re_path
from django.views.generic import RedirectView
from rest_framework.routers import SimpleRouter

from beholder.platform.api.jobs import Jobs
from beholder.platform.api.pools import Images, Pools
from beholder.platform.api.projects import Projects
from beholder.platform.api.tokens import Tokens
from beholder.platform.storage import SUFFIXES
from beholder.platform.views import accounts, invitations, jobs, pools, projects, signing_in

router = SimpleRouter(trailing_slash=False)
router.register("projects", Projects, "api-project")
router.register("pools", Pools, "api-pool")
router.register("images", Images, "api-image")
router.register("jobs", Jobs, "api-job")
router.register("tokens", Tokens, "api-token")
api = router.urls

pages = [
    path("", projects.projects, name="projects"),
    path("welcome/<slug:key>/", accounts.welcome, name="welcome"),
    path("login/", signing_in.SignIn.as_view(), name="login"),
    # These two shadow the admin's own pages, which would check passwords without counting the wrong ones.
    path("admin/login/", signing_in.SignIn.as_view()),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account")),
    path("reset/", signing_in.forgot, name="forgot"),
    path("reset/<slug:uidb64>/<slug:token>/", signing_in.Reset.as_view(), name="reset"),
    path("join/<slug:key>/", invitations.invitation, name="invitation"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("account/", accounts.account, name="account"),
    path("projects/<int:pk>/members/", projects.members, name="members"),
    path("projects/<int:pk>/jobs/", jobs.jobs, name="jobs"),
    path("projects/<int:pk>/pools/new/", pools.new_pool, name="new-pool"),
    re_path(rf"^images/(?P<pk>\d{{1,18}})/(?P<form>{'|'.join(SUFFIXES)})$", pools.image_file, name="image-file"),
    path("jobs/<int:pk>/", jobs.job, name="job"),
    path("jobs/<int:pk>/download", jobs.download, name="job-download"),
]
