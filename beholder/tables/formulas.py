"""Keeping text as text in a spreadsheet, which would run a cell such as =1+1."""

import re

# Apostrophes in front count too: a name that really starts with '= must come back as it was.
_RISKY = re.compile(r"'*[=+\-@＝＋－＠\s]")


def neutralise(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet might take for a formula."""
    return "'" + text if _RISKY.match(text) else text


def restore(cell: str) -> str:
    """Undo `neutralise`."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
