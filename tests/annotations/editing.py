"""Campaigns and edits for tests."""

from beholder.annotations.editing.campaigns import create_campaign
from beholder.annotations.editing.log import Deed
from beholder.annotations.editing.renderer import save_edit
from tests.factories import make_pool, numbers

INVERT = [{"op": "invert", "amount": 1}]


def make_campaign(pool=None, **fields):
    fields = {"name": f"campaign-{next(numbers)}", "observers": 2, "beautify": 2, "uglify": 2} | fields
    return create_campaign(pool=pool or make_pool(6), **fields)


def deed(steps=INVERT, **fields):
    return {"key": f"k{next(numbers)}", "at_ms": 1_700_000_000_123, "steps": steps} | fields


def save(assignment, steps=INVERT):
    save_edit(assignment=assignment, deed=Deed(**deed(steps)))
    assignment.refresh_from_db()
    return assignment
