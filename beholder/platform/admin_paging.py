"""Paging for the admin's longest lists, where counting every row would cost far more than showing a hundred."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

PAGES_AHEAD = 100


class AtLeast(int):
    def __str__(self) -> str:
        return f"{int(self)} or more"


class CountingAhead(Paginator):  # type: ignore[type-arg]
    """Counts only some pages past the one that is shown, so every row can still be reached."""

    page_number = 1

    @cached_property
    def count(self) -> int:
        most = (self.page_number + PAGES_AHEAD) * self.per_page
        rows: Any = self.object_list
        found: int = rows.order_by().values("pk")[:most].count()
        return AtLeast(found) if found == most else found


def counting_ahead(
    admin: Any, request: HttpRequest, rows: Any, per_page: int, *args: Any, **kwargs: Any
) -> CountingAhead:
    """For `ModelAdmin.get_paginator`."""
    paginator, asked = CountingAhead(rows, per_page, *args, **kwargs), request.GET.get("p", "")
    paginator.page_number = int(asked) if asked.isdecimal() and len(asked) <= 12 else 1
    return paginator
