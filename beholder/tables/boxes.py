"""Reading a table of foreground boxes."""

from dataclasses import dataclass
from pathlib import Path

from beholder.errors import Refused
from beholder.tables.columns import parse_number, quote
from beholder.tables.reading import read_table

Box = tuple[float, float, float, float]
"""Left, top, width and height."""

_NAMES = (("image", "file", "filename", "name"), ("x", "left"), ("y", "top"), ("w", "width"), ("h", "height"))


@dataclass(frozen=True)
class Boxes:
    """Each image's boxes, in pixels, or in shares of its sides if no number in the table is above 1."""

    of_image: dict[str, list[Box]]
    in_shares: bool
    notes: list[str]

    def shares(self, image: str, width: int, height: int) -> list[Box]:
        """The boxes of an image of that size, as shares of its sides."""
        across, down = (1, 1) if self.in_shares else (width, height)
        boxes = [(x / across, y / down, w / across, h / down) for x, y, w, h in self.of_image[image]]
        if any(x + w > 1.01 or y + h > 1.01 for x, y, w, h in boxes):
            raise Refused(
                f"A box of {image} reaches outside the image, which is {width} × {height}. Give x, y, w and h in "
                "pixels at that size, or all as shares of the sides, from 0 to 1."
            )
        return boxes


def read_boxes(path: Path) -> Boxes:
    """`image,x,y,w,h`, from the top left of the upright image. An image may have several rows."""
    table = read_table(path, is_heading=lambda key: any(key in names for names in _NAMES))
    positions = [position for names in _NAMES if (position := table.find(names, option="the header")) is not None]
    if len(positions) < len(_NAMES):
        raise Refused(f"{path} needs the columns image, x, y, w and h, and has {table.labels()}.")
    images, *columns = table.read(positions)
    images.require_filled("image")
    boxes: dict[str, list[Box]] = {}
    for row in range(len(images.codes)):
        box = []
        for place, column in enumerate(columns):
            number = parse_number(column.cell(row))
            if number is None or number < 0 or (place > 1 and not number):
                wanted = "above 0" if place > 1 else "of 0 or more"
                raise column.refusal(row, f"{quote(column.cell(row))} is not a number {wanted}.")
            box.append(number)
        boxes.setdefault(images.cell(row), []).append((box[0], box[1], box[2], box[3]))
    if not boxes:
        raise Refused(f"{path} has no boxes below its header.")
    return Boxes(boxes, all(max(box) <= 1 for some in boxes.values() for box in some), table.notes)
