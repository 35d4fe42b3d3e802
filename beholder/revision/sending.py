"""A revision's pictures as HTTP responses. Callers check access first."""

from django.http import Http404, HttpResponseBase

from beholder.platform.sending import send_jpeg
from beholder.revision.models import Rendering


def send_rendering(rendering: Rendering) -> HttpResponseBase:
    if not rendering.ready:
        raise Http404("This strength has not been rendered yet.")
    return send_jpeg(rendering.image.key("stimulus") if rendering.image else rendering.preview_key)
