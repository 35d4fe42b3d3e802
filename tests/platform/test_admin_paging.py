import pytest
from django.contrib import admin

from beholder.annotations.models import Trial
from beholder.platform import admin_paging
from beholder.platform.models import User
from tests.factories import Person, browser_of, make_study

pytestmark = pytest.mark.django_db


def test_a_long_list_is_counted_only_some_pages_ahead_and_says_so(monkeypatch):
    monkeypatch.setattr(admin_paging, "PAGES_AHEAD", 1)
    visit = Person(make_study()).visit
    Trial.objects.bulk_create(Trial(study=visit.study, visit=visit, standing="check") for _ in range(201))
    browser = browser_of(User.objects.create(username="root", is_staff=True, is_superuser=True))

    assert "200 or more trials" in browser.get("/admin/annotations/trial/").text
    last = browser.get("/admin/annotations/trial/?p=3")
    assert "201 trials" in last.text
    assert list(last.context["cl"].result_list) == [Trial.objects.earliest("pk")]


def test_every_list_joins_the_relations_that_it_shows():
    assert admin.site.check(None) == []
    for model, options in admin.site._registry.items():
        shown = {field.name for field in model._meta.fields if field.is_relation and field.null}
        assert shown & set(options.list_display) <= set(options.list_select_related or []), model
