"""HTML in which text stays text unless it is marked as markup."""

from collections.abc import Iterable, Sequence
from html import escape


class Markup(str):
    pass


def join(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts))


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    """`class_` stands for `class`."""
    written = "".join(f' {key.rstrip("_")}="{escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>" + ("" if name in ("img", "meta") else f"{join(children)}</{name}>"))


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, spans: Sequence[tuple[str, int]] = (), texts: int = 1
) -> Markup:
    """The first `texts` columns hold text and the others numbers. `spans` head groups of columns."""

    def line(cell: str, cells: Sequence[str]) -> Markup:
        return tag("tr", *(tag(cell, text, class_="" if at < texts else "number") for at, text in enumerate(cells)))

    # A screen reader would announce an empty heading.
    groups = [tag("th" if text else "td", text, colspan=width, class_="span") for text, width in spans]
    above = [tag("tr", *groups)] if spans else []
    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", *above, line("th", header)), body), class_="scroll", tabindex=0)
