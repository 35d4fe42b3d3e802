"""Finding users' text that has not stayed text, and making requests that no form would send."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from html.parser import HTMLParser
from mimetypes import guess_type

from tests.routes.populated import LINE, TEXT

HOSTILE = [
    TEXT,
    "a\0b",
    10**30,
    LINE,
    "\ud800",
    float("nan"),
    -1,
    "",
    "²",
    2**31,
    2**63 - 1,
    1e308,
    "1e999",
    "a" * 5000,
]
WRONG_TYPES = [None, True, 0.5, [], [[]], {}, {"a\0": "\0"}, ["\0"], [10**30], [None], [1e308] * 3, [1e308] * 5]
BAD_BODIES = [b"[" * 5000, b'{"a":' * 150 + b"1" + b"}" * 150, b"[]", b"null", b"\xff", b"1" * 5000, b'{"a": 1e999}']


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def escapes(content, kind, name="the body"):
    """Each place where the hostile text of populated.py has become markup or a formula."""
    if content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from escapes(archive.read(member), guess_type(member)[0] or "", member)
    elif b"x-y" not in content:
        return
    elif "csv" in kind:
        cells = (cell for row in csv.reader(io.StringIO(content.decode(), newline="")) for cell in row)
        yield from {f"{name} has the formula {cell[:20]}" for cell in cells if cell.startswith(LINE[:2])}
    elif re.search("html|svg|markdown", kind):
        text = content.decode()
        # A Markdown file starts with YAML, where a tag is only a string.
        text = text.split("\n---\n", 1)[-1].replace("\\<", "") if "markdown" in kind else text
        if found := re.search(r'.{0,40}(<x-y|(href|src|action)="javascript:)', text):
            yield f"{name} has {found[0]!r}"
        elif LINE[:4] in text and any("'" in key for _, attributes in Tags(text).found for key in attributes):
            yield f"{name} has an attribute that the text broke out of"


def escapes_in(response):
    for page in {response, getattr(response, "shown", response)}:
        download = re.search(r'filename="?([^"]*)', page.get("Content-Disposition", ""))
        kind = page.get("Content-Type", "") + str(download and guess_type(download[1])[0])
        yield from escapes(getattr(page, "read", None) or page.content, kind)
    if "X-Y" in response or any(re.search("[\r\n\0]", value) for value in response.headers.values()):
        yield "a header was split"
    if response.get("X-Content-Type-Options") != "nosniff" or "Content-Security-Policy" not in response:
        yield "a browser is free to guess what it is"


def places(value, trail=()):
    """The way to each value inside a body, with that value."""
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*trail, key), part
        yield from places(part, (*trail, key))


def changed(value, trail, new):
    if not trail:
        return new
    copy = value.copy() if value else {}
    copy[trail[0]] = changed(copy[trail[0]] if trail[1:] else None, trail[1:], new)
    return copy


def altered(line, part, trail, new):
    return replace(line, **{part: changed(getattr(line, part), trail, new)})
