"""Licences: reading them as people type them, and what they allow."""

import re

OWN_WORK = "LicenseRef-Own-Work"
PERMISSION = "LicenseRef-Permission"
PUBLIC_DOMAIN = "LicenseRef-Public-Domain"

_CREATIVE_COMMONS = "https://creativecommons.org"
_TERMS = ("BY", "BY-SA", "BY-NC", "BY-NC-SA", "BY-ND", "BY-NC-ND")
_VERSIONS = ("4.0", "3.0", "2.5", "2.0", "1.0")
_SOFTWARE = ("MIT", "Apache-2.0", "GPL-2.0-only", "GPL-2.0-or-later", "GPL-3.0-only", "GPL-3.0-or-later")

LICENCES: dict[str, tuple[str, str]] = {
    OWN_WORK: ("Our own work", ""),
    PERMISSION: ("Explicit permission to edit and publish", ""),
    PUBLIC_DOMAIN: ("Public domain", ""),
    "CC0-1.0": ("CC0 1.0", f"{_CREATIVE_COMMONS}/publicdomain/zero/1.0/"),
    "CC-PDM-1.0": ("Public Domain Mark 1.0", f"{_CREATIVE_COMMONS}/publicdomain/mark/1.0/"),
    **{
        f"CC-{terms}-{version}": (f"CC {terms} {version}", f"{_CREATIVE_COMMONS}/licenses/{terms.lower()}/{version}/")
        for version in _VERSIONS
        for terms in _TERMS
    },
    **{name: (name, f"https://spdx.org/licenses/{name}.html") for name in (*_SOFTWARE, "LAL-1.3", "Unlicense")},
}
"""Each recognised identifier's name and address. SPDX writes terms that it does not list as `LicenseRef-…`."""


def _words(text: str) -> str:
    # A question mark is kept, since a doubt is no licence.
    return " ".join(re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+|\?", re.sub(r"(?<=\d),(?=\d)", ".", text.casefold())))


_SPELLINGS = {
    **{_words(spelling): known for known, (name, _) in LICENCES.items() for spelling in (known, name)},
    **dict.fromkeys(("own", "own work", "my own work", "own photo"), OWN_WORK),
    **dict.fromkeys(("permission", "with permission", "explicit permission", "used with permission"), PERMISSION),
    **dict.fromkeys(("pd", "publicdomain"), PUBLIC_DOMAIN),
    **dict.fromkeys(("pdm", "pdm 1.0", "public domain mark"), "CC-PDM-1.0"),
    **dict.fromkeys(("cc 0", "cc zero", "cc zero 1.0", "cc 0 public domain", "public domain cc 0"), "CC0-1.0"),
    "gpl 2.0": "GPL-2.0-only",
    "gpl 3.0": "GPL-3.0-only",
}
_LONG_FORMS = {
    r"creative commons": "cc",
    r"attribution": "by",
    r"share ?alike": "sa",
    r"non ?commercial": "nc",
    r"no ?deriv(ative)?s?( works)?": "nd",
    r"licen[cs]e|international|unported|generic|universal|(public domain )?dedication|version|v": "",
}
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/([a-z-]+)/(\d\.\d)"
    r"(?:/(?:(?:deed|legalcode)[\w.-]*)?)?(?:[?#]\S*)?"
)
# A remark on where the licence is stated adds nothing to it. Any other remark might restrict it.
_PROVENANCE = re.compile(r"\((?:as stated|from|via|see) [^()]*\)$")


def normalise_licence(text: str) -> str:
    """The identifier of a licence as someone typed it. Text that names no single known licence is kept as it is.

    >>> [normalise_licence(text) for text in ("CC BY-SA 4.0", "cc0", "ask Ann")]
    ['CC-BY-SA-4.0', 'CC0-1.0', 'ask Ann']
    """
    text = " ".join(text.split())
    if address := _ADDRESS.fullmatch(text.casefold()):
        words = _words(f"{'pdm' if address[1] == 'mark' else 'cc ' + address[1]} {address[2]}")
    else:
        words = _words(_PROVENANCE.sub("", text.casefold()))
    for long, short in _LONG_FORMS.items():
        words = re.sub(rf"\b(?:{long})\b", short, words)
    words = re.sub(r"^(?=by )", "cc ", " ".join(words.split()).replace("ccby", "cc by").replace("nd nc", "nc nd"))
    return _SPELLINGS.get(words) or _SPELLINGS.get(f"{words}.0") or text


def licence_name(licence: str) -> str:
    return LICENCES[licence][0] if licence in LICENCES else licence


def licence_url(licence: str) -> str:
    """Where the terms are published. Empty if they are not, or the licence is unknown."""
    return LICENCES[licence][1] if licence in LICENCES else ""


def may_publish(licence: str) -> str | None:
    """None if an image under this licence may be edited and published, and otherwise the reason why not."""
    if licence not in LICENCES:
        return f"its licence is unknown (“{licence}” is not recognised)" if licence else "its licence is unknown"
    return f"its licence, {licence}, forbids derivatives" if "-ND-" in licence else None


def describe_licence(licence: str) -> dict[str, str | None]:
    """What a page says of it."""
    return {"id": licence, "name": licence_name(licence), "url": licence_url(licence), "barred": may_publish(licence)}


LICENCE_NAMES = [name for name, _ in LICENCES.values()]
PUBLISHABLE = [licence for licence in LICENCES if may_publish(licence) is None]
