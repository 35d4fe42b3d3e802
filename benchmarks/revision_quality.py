"""The held-out loss of the default revision, and contact sheets for judging it by eye.

    python -m benchmarks.revision_quality NATURE_FOLDER [MORE_PHOTOS...] [--sheets FOLDER]

From the folder it takes every twelfth photo, starting with the fifth. In the test data, none was used in tuning.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_master
from beholder.imaging.files import find_files
from beholder.neural.heatmaps import heatmaps
from beholder.neural.reviser import Reviser
from beholder.neural.settings import PRESETS, Settings

TILE = (600, 400)
ROWS_PER_SHEET = 4


def sheet_row(photo, revised):
    """Before, after, and the heatmaps of hue, saturation, brightness and blur from top to bottom."""
    maps = heatmaps(revised.revision.fields, (TILE[0] // 4, TILE[1] // 4))
    tiles = [cv2.resize(pixels, TILE, interpolation=cv2.INTER_AREA) for pixels in (photo, revised.pixels)]
    return np.hstack([*tiles, np.vstack(list(maps.values()))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nature", type=Path)
    parser.add_argument("more", type=Path, nargs="*")
    parser.add_argument("--sheets", type=Path, help="write contact sheets into this folder")
    parser.add_argument("--preset", default="natural", choices=list(PRESETS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    held_out = list(find_files([options.nature]))[4::12]
    reviser, settings = Reviser(), Settings(preset=options.preset, seed=options.seed)
    changes, rows = [], []
    print(f"{'photo':<36}{'loss':>8}{'salient':>9}{'inessential':>13}  ratio")
    for number, (path, name) in enumerate([*held_out, *find_files(options.more)]):
        photo = read_image(path)
        [revised] = reviser.revise([photo], settings)
        before, after = revised.revision.before, revised.revision.after
        changes.append(revised.revision.loss_change)
        print(
            f"{name[:35]:<36}{changes[-1]:>+8.1%}{after.salient / before.salient - 1:>+9.1%}"
            f"{after.inessential / before.inessential - 1:>+13.1%}  {before.ratio:.2f} → {after.ratio:.2f}",
            flush=True,
        )
        if options.sheets:
            rows = [*(rows if number % ROWS_PER_SHEET else []), sheet_row(photo, revised)]
            options.sheets.mkdir(parents=True, exist_ok=True)
            (options.sheets / f"sheet-{number // ROWS_PER_SHEET + 1}.png").write_bytes(encode_master(np.vstack(rows)))
    passed = sum(change <= -0.1 for change in changes[: len(held_out)])
    print(f"The loss fell by 10% or more on {passed} of {len(held_out)} held-out photos.")
    sys.exit(passed < 0.8 * len(held_out))


if __name__ == "__main__":
    main()
