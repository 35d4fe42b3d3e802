"""The parts of a study's settings that concern a paid crowd."""

from decimal import Decimal

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.db import models

from beholder.annotations.crowd.questions import validate_questions
from beholder.annotations.crowd.services import SERVICES
from beholder.annotations.models.limits import between

RULES = {
    "fast": "Half of the answers were too fast",
    "one_key": "One key was held down",
    "checks": "Too many attention checks were failed",
    "repeats": "Repeated images got very different answers",
}
"""What may exclude a rater automatically. Disagreeing with others is not among them."""


class Outcome(models.TextChoices):
    COMPLETED = "completed"
    NO_CONSENT = "no_consent"
    WRONG_DEVICE = "wrong_device"
    FAILED_CHECKS = "failed_checks"
    FULL = "full"


class ColourCheck(models.TextChoices):
    OFF = "off", "No check"
    RECORD = "record", "Check, and record the result"
    REQUIRE = "require", "Check, and admit only those who pass"


def validate_exit(value: str) -> None:
    if "/" in value or ":" in value:
        URLValidator(["http", "https"], message="Enter a code, or a whole link that starts with https://.")(value)


def validate_rules(value: object) -> None:
    if not isinstance(value, list) or not all(isinstance(rule, str) and rule in RULES for rule in value):
        raise ValidationError(f"Choose from {', '.join(RULES)}. Disagreement never excludes automatically.")


def _exit(label: str, help_text: str = "") -> "models.CharField[str, str]":
    return models.CharField(label, max_length=1000, blank=True, validators=[validate_exit], help_text=help_text)


def _parameter(label: str) -> "models.CharField[str, str]":
    name = RegexValidator(r"\A[\w-]*\Z", "Use only letters, digits, - and _.")
    return models.CharField(
        label, max_length=50, blank=True, validators=[name], help_text="Empty for the service's own."
    )


def _money(label: str, default: str, help_text: str = "") -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        label,
        max_digits=6,
        decimal_places=2,
        default=Decimal(default),
        validators=between(0, 1000),
        help_text=help_text,
    )


class Recruiting(models.Model):
    """How raters come, leave and are paid. None of it bears on a vote, so most of it may change while a study runs."""

    RUNNING = (
        *(f"exit_{outcome}" for outcome in Outcome.values),
        *("max_visits", "reward", "bonus", "least_hourly_pay", "fair_hourly_pay"),
    )

    recruiting = models.CharField(
        "raters come from", max_length=10, default="open", choices=[(name, s.title) for name, s in SERVICES.items()]
    )
    id_parameter = _parameter("link parameter with the person's ID")
    submission_parameter = _parameter("link parameter with the submission's ID")
    visits_per_rater = models.PositiveIntegerField(
        "visits for one person",
        null=True,
        blank=True,
        validators=between(1, 1000),
        help_text="Empty means one through a service, and any number with an open link.",
    )
    max_visits = models.PositiveIntegerField(
        "most visits in all", null=True, blank=True, validators=between(1, 10**7), help_text="Bounds what you spend."
    )
    exit_completed = _exit("completed", "With an open link, empty gives each visit its own code.")
    exit_no_consent = _exit("did not consent")
    exit_wrong_device = _exit("wrong device")
    exit_failed_checks = _exit("failed checks")
    exit_full = _exit("study full")
    reward = _money("reward for a submission", "0", "In pounds or dollars, not pence.")
    bonus = _money("bonus for each further visit", "0")
    least_hourly_pay = _money("least hourly pay", "6")
    fair_hourly_pay = _money("recommended hourly pay", "9")

    class Meta:
        abstract = True

    @property
    def id_key(self) -> str:
        return self.id_parameter or SERVICES[self.recruiting].id_parameter

    @property
    def submission_key(self) -> str:
        return self.submission_parameter or SERVICES[self.recruiting].submission_parameter


def visits_allowed(recruiting: str, visits_per_rater: int | None) -> float:
    return visits_per_rater or (float("inf") if recruiting == "open" else 1)


class Admission(models.Model):
    """What a rater meets before the first picture, and in which words."""

    language = models.CharField(
        max_length=20,
        default="en",
        validators=[RegexValidator(r"\A[A-Za-z]{2,3}(-[A-Za-z0-9]+)*\Z", "Enter a language tag, such as es or pt-BR.")],
        help_text="A tag such as es or pt-BR, for screen readers and the direction of writing.",
    )
    wording = models.JSONField(default=dict, blank=True, help_text="Phrases, by name.")
    min_window_width = models.PositiveIntegerField("least window width", default=0, validators=between(0, 4000))
    min_window_height = models.PositiveIntegerField("least window height", default=0, validators=between(0, 4000))
    needs_mouse = models.BooleanField("only computers with a mouse or trackpad", default=False)
    colour_check = models.CharField("colour vision", max_length=10, choices=ColourCheck, default=ColourCheck.OFF)
    questions = models.TextField(
        "questions about the rater",
        max_length=5000,
        blank=True,
        validators=[validate_questions],
        help_text="One a line, like “Your age: under 30 | 30 to 49 | 50 or over”.",
    )
    bar_observers = models.BooleanField(
        "turn away browsers that were used to edit this project's images", default=False
    )

    class Meta:
        abstract = True


class Checks(models.Model):
    """How careless raters are found. Fixed when the study opens, so that no rule is chosen after seeing the votes."""

    checks = models.PositiveSmallIntegerField("attention checks in a visit", default=0, validators=between(0, 20))
    checks_to_fail = models.PositiveSmallIntegerField(
        "failures that fail a visit", default=2, validators=between(1, 20)
    )
    repeats = models.PositiveSmallIntegerField(
        "repeated images in a visit", default=0, validators=between(0, 20), help_text="At least 3, to be of use."
    )
    fast_ms = models.PositiveIntegerField("too fast is under (ms)", default=400, validators=between(0, 10_000))
    exclude_on = models.JSONField(
        "exclude automatically when",
        default=list,
        blank=True,
        help_text="Else it only flags.",
    )
    training_ends = models.JSONField(default=dict, blank=True, help_text="For each extreme training image, -1 or 1.")

    class Meta:
        abstract = True
