from typing import Any

from rest_framework import serializers

from beholder.analytics.curation.actions import ACTIONS
from beholder.analytics.curation.models import Border, CuratedPool, Screening
from beholder.platform.api.reading import LARGEST_ID
from beholder.platform.models import Change, ChangedValue, Image

Body = serializers.Serializer[Any]


def _ids(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), **options)


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(allow_blank=True, required=False, **options)


class WindowSerializer(Body):
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)
    limit = serializers.IntegerField(min_value=1, max_value=900, default=100)


class ModelLabelSerializer(serializers.ModelSerializer[Screening]):
    suggestion = serializers.CharField(help_text="Empty where nature fits better.")

    class Meta:
        model = Screening
        fields = ["suggestion", "margin", "category", "subject", "model", "prompt_version", "crops"]


class OfferedCropSerializer(serializers.ModelSerializer[Border]):
    class Meta:
        model = Border
        fields = ["left", "top", "width", "height"]


class GridImageSerializer(serializers.ModelSerializer[Image]):
    class Meta:
        model = Image
        fields = ["id", "name", "kind", "scene", "width", "height", *Image.CREDIT]


class TileSerializer(Body):
    image = GridImageSerializer()
    excluded_because = serializers.CharField()
    model_labelled = ModelLabelSerializer(source="screening", allow_null=True)
    offered_crop = OfferedCropSerializer(source="border", allow_null=True)
    outside_size_range = serializers.BooleanField()
    score = serializers.FloatField(allow_null=True)
    metric = serializers.FloatField(allow_null=True)


class GridSerializer(Body):
    count = serializers.IntegerField()
    results = TileSerializer(many=True)


class ChangeSerializer(serializers.ModelSerializer[Change]):
    action = serializers.CharField()
    summary = serializers.CharField(source="__str__")
    undone_by = serializers.IntegerField(source="undone_by.pk", allow_null=True)

    class Meta:
        model = Change
        fields = ["id", "action", "summary", "detail", "images", "by_name", "created_at", "undoes", "undone_by"]


class ChangedValueSerializer(serializers.ModelSerializer[ChangedValue]):
    class Meta:
        model = ChangedValue
        fields = ["image", "field", "before", "after"]


class OutcomeSerializer(Body):
    change = ChangeSerializer(allow_null=True, help_text="Null if everything was already so.")


class TargetsSerializer(Body):
    images = _ids(required=False)
    filters = serializers.DictField(required=False, help_text="As the grid takes them.")
    expected = serializers.IntegerField(required=False, help_text="Refuse unless the filters match this many.")


class CurationSerializer(TargetsSerializer):
    action = serializers.RegexField(f"^({'|'.join(ACTIONS)})$", help_text=f"One of {', '.join(ACTIONS)}.")
    reason = _text(default="")
    licence = _text()
    author = _text()
    source_url = _text()


class ScreenSerializer(Body):
    crops = serializers.BooleanField(default=False, help_text="Also screen four crops, for small subjects.")


class DuplicateSetsSerializer(Body):
    sets = serializers.ListField(child=_ids(min_length=2))


class SettleSerializer(DuplicateSetsSerializer):
    exclude_copies = serializers.BooleanField(default=False)


class CreditTableSerializer(Body):
    file = serializers.FileField()
    image_column = _text()
    licence_column = _text()
    author_column = _text()
    source_url_column = _text()


class CreditedSerializer(OutcomeSerializer):
    matched = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField())
    problems = serializers.ListField(child=serializers.CharField())


class SizeRangeSerializer(serializers.ModelSerializer[CuratedPool]):
    class Meta:
        model = CuratedPool
        fields = CuratedPool.SIZES
