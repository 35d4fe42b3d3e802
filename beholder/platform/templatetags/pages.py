"""Tags and filters that every template can use."""

from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def tab(context: template.Context, label: str, route: str, *arguments: object) -> str:
    url = reverse(route, args=arguments)
    link = '<a href="{}" aria-current="page">{}</a>' if context["request"].path == url else '<a href="{}">{}</a>'
    return format_html(link, url, label)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
