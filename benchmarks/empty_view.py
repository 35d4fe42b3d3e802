"""The baseline for votes: a DRF view that does nothing, with no middleware, on the same web server."""

import sys

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import path

settings.configured or settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "UNAUTHENTICATED_USER": None,
    },
)
django.setup()

from rest_framework.decorators import api_view  # noqa: E402
from rest_framework.response import Response  # noqa: E402

urlpatterns = [path("api/v1/empty", api_view(["PUT"])(lambda request: Response({})))]
handler = WSGIHandler()


def application(environ, start_response):
    return [handler(environ, start_response).content]


if __name__ == "__main__":
    from granian import Granian

    target, port = "benchmarks.empty_view:application", int(sys.argv[1])
    Granian(target, port=port, interface="wsgi", workers=2, blocking_threads=1, log_enabled=False).serve()
