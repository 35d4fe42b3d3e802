"""Where screening ranks the photos of the public test data that show people, animals or man-made things.

python -m benchmarks.curation_screening [--no-crops] [--cache FOLDER]

The photos' labels are model-labelled. The crops take four times as long as the whole images.
"""

import argparse
import csv
import time
from pathlib import Path

import torch

from beholder.imaging.decode import read_image
from beholder.neural.screening import default_screener, views
from tests.support import SHARED

FRONT = 45


def embeddings(photos, part, cache):
    """The whole image's embedding for each photo, or its crops'."""
    if cache and (saved := cache / f"{part}.pt").exists():
        return torch.load(saved)
    wanted, screener = slice(1) if part == "whole" else slice(1, None), default_screener()
    shown = [views(read_image(SHARED / "photos" / photo["file"]), crops=True)[wanted] for photo in photos]
    start = time.process_time()
    found = screener.embed([view for some in shown for view in some]).reshape(len(photos), len(shown[0]), -1)
    print(f"{part}: {(time.process_time() - start) / len(photos):.2f} CPU s a photo")
    if cache:
        torch.save(found, saved)
    return found


def report(title, photos, embedded):
    verdicts = [default_screener().judge(one) for one in embedded]
    ranked = list(enumerate(sorted(zip(photos, verdicts, strict=True), key=lambda pair: -pair[1].margin), start=1))
    semantic = [(rank, photo, verdict) for rank, (photo, verdict) in ranked if photo["file"].startswith("semantic")]
    print(f"\n{title}")
    for small, name in (("False", "plain subjects"), ("True", "small subjects")):
        ranks = [rank for rank, photo, _ in semantic if photo["small_subject"] == small]
        print(f"  {name} among the first {FRONT}: {sum(rank <= FRONT for rank in ranks)} of {len(ranks)}")
    flagged = sum(verdict.margin > 0 for *_, verdict in semantic)
    wrongly = sum(verdict.margin > 0 for verdict in verdicts) - flagged
    print(f"  suggested: {flagged} of {len(semantic)} semantic, {wrongly} of {len(photos) - len(semantic)} nature")
    for rank, photo, verdict in semantic:
        if photo["small_subject"] == "True" or rank > FRONT:
            small = "small" if photo["small_subject"] == "True" else ""
            print(f"  {rank:4} {photo['file']:48} {small:6} {verdict.margin:6.2f} {verdict.subject}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-crops", action="store_true")
    parser.add_argument("--cache", type=Path, help="A folder to keep the embeddings in.")
    options = parser.parse_args()
    with (SHARED / "photos" / "manifest.csv").open(encoding="utf-8") as file:
        photos = [row for row in csv.DictReader(file) if not row["file"].startswith("fullsize")]
    report("Whole images", photos, whole := embeddings(photos, "whole", options.cache))
    if not options.no_crops:
        report("With four crops", photos, torch.cat([whole, embeddings(photos, "crops", options.cache)], dim=1))
