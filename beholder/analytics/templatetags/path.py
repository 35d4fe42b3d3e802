"""Lets a study's own pages, which know nothing of plans, say what follows it."""

from django import template

from beholder.analytics.path import is_pilot

register = template.Library()
register.filter(is_pilot)
