"""The link that brings a rater in, and where each outcome sends them."""

import re
from typing import TypedDict
from urllib.parse import quote

from django.http import HttpRequest

from beholder.annotations.crowd.services import SERVICES
from beholder.annotations.models import Outcome, Study
from beholder.platform.addresses import absolute_url

# SONA shows its credit link with the survey code left as XXXX.
_ID_PLACEHOLDER = re.compile(r"\{id\}|%SURVEY_CODE%|(?<=survey_code=)(XXXX)?(?=&|$)")


class Exit(TypedDict):
    code: str | None
    exit_url: str | None


def entry_link(study: Study, request: HttpRequest | None = None) -> str:
    """What to send to raters, or to paste into the recruiting service."""
    service, link = SERVICES[study.recruiting], absolute_url(study.rating_path, request)
    if not service.id_placeholder:
        return link
    more = service.more_query.replace(f"&{service.submission_parameter}=", f"&{study.submission_key}=")
    return f"{link}?{study.id_key}={service.id_placeholder}{more}"


def exit_for(setting: str, recruiting: str, outside_id: str) -> Exit:
    """`setting` is what the researcher entered for the outcome: a URL, a code or nothing."""
    if setting.lower().startswith(("http://", "https://")):
        return {"code": None, "exit_url": _ID_PLACEHOLDER.sub(quote(outside_id, safe=""), setting)}
    code_url = SERVICES[recruiting].code_url
    return {"code": setting or None, "exit_url": code_url + quote(setting, safe="") if setting and code_url else None}


def early_exits(study: Study, outside_id: str) -> dict[str, Exit]:
    """The exits that need no visit. The others are told only by the server, once they are earned."""
    early = Outcome.NO_CONSENT, Outcome.WRONG_DEVICE, Outcome.FULL
    return {outcome: exit_for(getattr(study, f"exit_{outcome}"), study.recruiting, outside_id) for outcome in early}
