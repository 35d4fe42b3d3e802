"""The forms for a study's settings. Each lists its fields as titled sections of rows."""

from typing import Any, ClassVar

from django import forms

from beholder.annotations.crowd.wording import MAX_PHRASE, PHRASES
from beholder.annotations.models import Study
from beholder.annotations.models.crowd import RULES
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.platform.models import Project

WIDGETS = {
    "design": forms.RadioSelect,
    "consent_text": forms.Textarea({"rows": 9}),
    "instructions": forms.Textarea({"rows": 3}),
    "questions": forms.Textarea({"rows": 3}),
}
SETTINGS = {
    "Images and votes": ["name pool", "design", "votes_per_image per_visit training"],
    "What raters see": ["title", "consent_text", "instructions", "points low_label high_label", "display"],
    "Fewer votes, and leavers": ["precision least_votes", "lease_seconds"],
}
RECRUITING = {
    "Who comes": ["recruiting", "id_parameter submission_parameter", "visits_per_rater max_visits", "bar_observers"],
    "The code or link for each outcome": [
        "exit_completed",
        "exit_no_consent exit_wrong_device",
        "exit_failed_checks exit_full",
    ],
    "Pay": ["reward bonus", "least_hourly_pay fair_hourly_pay"],
    "Before the first picture": ["min_window_width min_window_height", "needs_mouse", "colour_check", "questions"],
    "Screening": ["checks checks_to_fail", "repeats fast_ms", "exclude_on"],
}


def _names(layout: dict[str, list[str]]) -> list[str]:
    return [name for rows in layout.values() for row in rows for name in row.split()]


class SectionedForm(forms.ModelForm):
    layout: ClassVar[dict[str, list[str]]]

    def sections(self) -> list[tuple[str, list[list[forms.BoundField]]]]:
        def shown(rows: list[str]) -> list[list[forms.BoundField]]:
            return [fields for row in rows if (fields := [self[name] for name in row.split() if name in self.fields])]

        return [(title, fields) for title, rows in self.layout.items() if (fields := shown(rows))]


class StudyForm(SectionedForm):
    layout = SETTINGS
    training = forms.IntegerField(
        label="Training images",
        required=False,
        min_value=0,
        max_value=MAX_TRAINING,
        help_text="Empty means 10 for a crowd, and otherwise none. You can pick them after saving.",
    )

    class Meta:
        model, fields, widgets = Study, _names(SETTINGS), WIDGETS

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Any = self.fields["pool"]
        pool.queryset, pool.empty_label = project.pools.order_by("name"), None
        if self.instance.pk:
            del self.fields["training"]


class RecruitingForm(SectionedForm):
    layout = RECRUITING
    exclude_on = forms.MultipleChoiceField(
        label="Exclude automatically, where otherwise it would only flag, when",
        choices=list(RULES.items()),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model, fields, widgets = Study, _names(RECRUITING), WIDGETS

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.opened_at:
            self.fields = {name: field for name, field in self.fields.items() if name in Study.RUNNING}


class WordingForm(SectionedForm):
    layout = {"Language": ["language"], "Phrases: leave one empty to keep it": list(PHRASES)}

    class Meta:
        model, fields = Study, ["language"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, text in PHRASES.items():
            initial = self.instance.wording.get(name)
            self.fields[name] = forms.CharField(label=text, initial=initial, required=False, max_length=MAX_PHRASE)

    def clean(self) -> dict[str, Any]:
        wording = {name: text for name in PHRASES if (text := self.cleaned_data.pop(name, ""))}
        return self.cleaned_data | {"wording": wording}
