"""The recruiting services. One adapter serves them all: names for the entry parameters, and exits by outcome."""

import re
from dataclasses import dataclass

from beholder.errors import Refused

OUTSIDE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")


@dataclass(frozen=True)
class Service:
    title: str
    id_parameter: str = ""
    id_placeholder: str = ""
    """What the service replaces with a person's ID. Empty if it adds its parameters to the link itself."""
    submission_parameter: str = ""
    more_query: str = ""
    code_url: str = ""
    """Where a code is handed in."""


SERVICES = {
    "open": Service("An open link"),
    "prolific": Service(
        "Prolific",
        "PROLIFIC_PID",
        "{{%PROLIFIC_PID%}}",
        "SESSION_ID",
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        "https://app.prolific.com/submissions/complete?cc=",
    ),
    "sona": Service("SONA", "id", "%SURVEY_CODE%"),
    "connect": Service("CloudResearch Connect", "participantId", submission_parameter="assignmentId"),
    "other": Service("Another service", "id"),
}


def read_outside_id(text: str) -> str:
    """The alphabet leaves no room for a formula, a separator, or a placeholder that the service did not fill in."""
    if not OUTSIDE_ID.fullmatch(text := text.strip()):
        raise Refused("The link has no valid participant ID. Please open the study from the site that sent you.")
    return text
