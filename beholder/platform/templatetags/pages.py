"""Tags and filters that every template can use."""

from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def tab(context: template.Context, label: str, route: str, *arguments: object, first: bool = False) -> str:
    """A tab is also current on the pages below it, except the `first`, below which the other tabs lie."""
    url, path = reverse(route, args=arguments), context["request"].path
    current = path == url if first else path.startswith(url)
    return format_html('<a href="{}" aria-current="page">{}</a>' if current else '<a href="{}">{}</a>', url, label)


@register.simple_block_tag(takes_context=True)
def next_step(context: template.Context, content: str) -> str:
    """What to do next, for those who may: a paragraph, and then buttons."""
    return format_html('<div class="next">{}</div>', content) if context.get("can_edit") else ""


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
