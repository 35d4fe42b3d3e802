from dataclasses import asdict

from django import forms

from beholder.neural import settings as limits
from beholder.revision.requests import MAX_IMAGES


class SettingsForm(forms.Form):
    count = forms.IntegerField(
        label="How many",
        required=False,
        min_value=1,
        max_value=MAX_IMAGES,
        help_text="The pool's first originals. Leave it empty for all.",
    )
    preset = forms.ChoiceField(
        choices=[(name, name) for name in limits.PRESETS],
        help_text="natural is restrained; paper is the method as published.",
    )
    strength = forms.FloatField(
        min_value=0, max_value=limits.MAX_STRENGTH, help_text="You can try others afterwards, in a moment."
    )
    network = forms.ChoiceField(choices=[(name, name) for name in limits.NETWORKS])
    seed = forms.IntegerField(min_value=0, max_value=limits.MAX_SEED, help_text="Seeds give related, different edits.")
    steps = forms.IntegerField(min_value=1, max_value=limits.MAX_STEPS, help_text="20 give a quick impression.")
    contexts = forms.IntegerField(min_value=1, max_value=limits.MAX_CONTEXTS, help_text="Contexts in each step.")
    r_min = forms.IntegerField(label="Smallest context", min_value=1, max_value=limits.MAX_R, help_text="Of 784 cells.")
    r_max = forms.IntegerField(label="Largest context", min_value=1, max_value=limits.MAX_R, help_text="Of 784 cells.")
    mask = forms.TypedChoiceField(
        label="Edge mask",
        choices=[("", "The preset's"), *((name, name) for name in limits.MASKS)],
        required=False,
        empty_value=None,
    )

    LEADING = ("count", "preset", "strength")
    DEFAULTS = asdict(limits.Settings())


class StrengthForm(forms.Form):
    strength = forms.FloatField(min_value=0, max_value=limits.MAX_STRENGTH)
