from django.contrib import admin
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from beholder.analytics import urls as analytics
from beholder.annotations import urls as annotations
from beholder.platform import health
from beholder.platform import urls as platform
from beholder.platform.api.errors import no_such_route
from beholder.platform.middleware import allow_inline_styles
from beholder.revision import urls as revision

APPS = (platform, annotations, revision, analytics)

admin.site.site_header = admin.site.site_title = "Beholder administration"

api = [
    *annotations.rater_api,
    *(route for app in APPS for route in app.api),
    path("schema", SpectacularAPIView.as_view(), name="schema"),
    path("docs", allow_inline_styles(SpectacularSwaggerSplitView.as_view(url_name="schema")), name="api-docs"),
    re_path("", no_such_route),
]
handler500 = "beholder.platform.outages.server_error"
urlpatterns = [
    path("api/v1/", include(api)),
    path("healthz", health.health, name="health"),
    path("readyz", health.readiness, name="readiness"),
    *(route for app in APPS for route in app.pages),
    path("admin/", admin.site.urls),
]
