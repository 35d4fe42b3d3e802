"""Finding the image that a table's row names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

IMAGE_ENDING = re.compile(r"\.(jpe?g|png|tiff?|webp|avif|hei[cf]|gif|bmp)$")

NOT_FOUND = "no image has this name"


def path_parts(name: str) -> tuple[str, ...]:
    """Its folders and its file, in a form that ignores letter case and the kind of slash."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name).casefold())
    return tuple(part for part in parts if part not in ("", "."))


def stem(name: str) -> str:
    """A file's name without its folders, ending and letter case."""
    return IMAGE_ENDING.sub("", "".join(path_parts(name)[-1:]))


class Names:
    """Names that may be asked for with another letter case, with more or fewer folders, or with another ending."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact = {name: index for index, name in enumerate(names) if name}
        self._repeated = {name for name, times in Counter(names).items() if times > 1}
        # Each name is filed under every tail of its path, so that many folders of 1.jpg stay quick to search.
        self._tails: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        self._whole: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            key = (*path_parts(name)[:-1], stem(name))
            self._whole[key].append(index)
            for start in range(len(key)):
                self._tails[key[start:]].append(index)

    def find(self, name: str) -> int | str:
        """The position of the one name that fits, or else why there is none."""
        if name in self._exact and name not in self._repeated:
            return self._exact[name]
        parts = path_parts(name)
        key = (*parts[:-1], stem(name))
        shorter = (self._whole[key[start:]] for start in range(1, len(key)) if key[start:] in self._whole)
        found: list[int] = self._tails.get(key) or next(shorter, [])
        if 1 < len(found) < 20:
            found = [index for index in found if path_parts(self.names[index])[-1:] == parts[-1:]] or found
        if len(found) > 1:
            return f"it could be {self.names[found[0]]} or {self.names[found[1]]}"
        return found[0] if found else NOT_FOUND

    def pair(self, wanted: Sequence[str]) -> list[int | str]:
        """`find` for each name, with no image given to two of them: the exact spelling wins, or else neither."""
        found = [self.find(name) for name in wanted]
        claims = Counter(found)
        return [
            f"another row also names {self.names[index]}"
            if isinstance(index, int) and claims[index] > 1 and name != self.names[index]
            else index
            for name, index in zip(wanted, found, strict=True)
        ]
