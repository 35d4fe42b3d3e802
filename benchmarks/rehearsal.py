"""The paper's whole study on one installation, by its commands and over HTTP, with simulated observers and raters.

python -m benchmarks.rehearsal PHOTOS [--scale 1] [--keep]

5,684 crops of the photos are imported, 1,791 are edited and 2,951 replayed. A pilot gives each image 10 votes, and its
balance plan makes a pool of 10,000, which gets 100 counted votes on every image. That study is measured, reported and
released. Stages run one after another, on SQLite, beside a real `beholder serve`. It needs 35 GB in TMPDIR, and Linux.
"""

import argparse
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import gettempdir, mkdtemp

import numpy as np

from benchmarks.rehearsal_crowd import FAST_MS, Crowd
from benchmarks.rehearsal_meter import HEADER, Meter
from benchmarks.rehearsal_observers import edit_everything
from benchmarks.rehearsal_photos import usable_photos, write_credits, write_crops
from tests.installation import Installation, read_csv

PAPER = {"originals": 5684, "beautified": 919, "uglified": 872, "replays": 2951, "planned": 10_000}
POOL, CAMPAIGN, PILOT, FINAL = "crops", "simulated-observers", "simulated-pilot", "simulated-final"
DISK_BYTES, MOST_SECONDS, MOST_MEGABYTES = 35e9, 3600, 2000

LOAD = """
import json, sys, datasets, mlcroissant, pyarrow.compute, pyarrow.parquet
folder, fast_ms = sys.argv[1], int(sys.argv[2])
splits = datasets.load_dataset("imagefolder", data_dir=folder)
scores = mlcroissant.Dataset(f"{folder}/croissant.json").records("scores")
votes, other, metrics = (pyarrow.parquet.read_table(f"{folder}/tables/{name}.parquet")
                         for name in ("votes", "votes_other", "metrics"))
print(json.dumps({
    "images": sum(map(len, splits.values())),
    "sizes": sorted({split[n]["image"].size for split in splits.values() for n in range(0, len(split), 50)}),
    "scored": sum(row["scores/n"] == 100 for row in scores),
    "votes_an_image": sorted(set(votes["image"].value_counts().field("counts").to_pylist())),
    "stored_votes": len(votes) + len(other),
    "careless_votes_count": pyarrow.compute.min(votes["response_ms"]).as_py() < fast_ms,
    "says_simulated": all("simulated" in table.column_names for table in (votes, other, metrics)),
    "measured": len(metrics),
    "empty_metrics": [name for name in metrics.column_names if metrics[name].null_count > len(metrics) / 2],
}))
"""


class Rehearsal:
    def __init__(self, installation, photos, scale):
        self.installation, self.run, self.folder, self.photos = (
            installation,
            installation.run,
            installation.folder,
            photos,
        )
        self.size = {name: round(count * scale) for name, count in PAPER.items()}
        self.per_visit = min(100, self.size["originals"] // 3)
        self.api = installation.api()

    def stages(self):
        return {
            "Crop the photos": self.crop,
            "Import": self.import_crops,
            "Borders and duplicates": self.inspect,
            "Edit": self.edit,
            "Replay": self.replay,
            "Pilot": self.pilot,
            "Balance plan": self.balance,
            "Votes and scores": self.vote,
            "Measure": self.measure,
            "Report": self.report,
            "Balanced export": self.export,
            "Release": self.release,
            "Verify": self.verify,
            "Load the release": self.load,
        }

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def wait_for_jobs(self, kind):
        while (jobs := self.get(f"jobs?kind={kind}")["results"]) and not all(job["finished_at"] for job in jobs):
            time.sleep(1)
        assert all(job["state"] == "done" for job in jobs), jobs

    def label_simulated(self, model, name):
        """No user's interface sets this. A study gets it after its votes, since it then admits nobody over HTTP."""
        code = (
            f"from beholder.annotations.models import {model} as m; m.objects.filter(name='{name}').update(simulated=1)"
        )
        setup = "from beholder.config.installation import load_django; load_django()"
        subprocess.run([sys.executable, "-c", f"{setup}; {code}"], env=self.installation.env, check=True)

    def crop(self, stage):
        photos = usable_photos(self.photos)
        self.crops = write_crops(photos, self.folder / "crops", self.size["originals"])
        stage.outcome = f"{len(self.crops):,} of 1200 × 800, from {len(set(self.crops.values()))} photos"

    def import_crops(self, stage):
        stage.outcome = self.run("import", POOL, self.folder / "crops").stdout.strip()
        shutil.rmtree(self.folder / "crops")
        if (manifest := self.photos / "manifest.csv").exists():
            write_credits(manifest, self.crops, self.folder / "credits.csv")
            self.run("pool", "credits", POOL, self.folder / "credits.csv")
        assert self.get("pools")["results"][0]["included"] == self.size["originals"]

    def inspect(self, stage):
        # Crops of one photo do overlap. They are left as scenes of their own.
        stage.outcome = self.run("pool", "inspect", POOL).stdout.strip()
        assert stage.outcome.startswith(f"{self.size['originals']:,} checked")

    def edit(self, stage):
        goals = ["--beautify", self.size["beautified"], "--uglify", self.size["uglified"], "--seed", 1]
        observers = min(40, self.size["uglified"])
        dealt = self.run("campaign", "create", CAMPAIGN, "--pool", POOL, "--observers", observers, *goals).stdout
        self.label_simulated("Campaign", CAMPAIGN)
        saved = edit_everything(self.installation.url, [row["link"] for row in csv.DictReader(io.StringIO(dealt))])
        stage.outcome = f"{saved:,} edits, each previewed and saved, by {observers} simulated observers"
        progress = self.get("campaigns")["results"][0]["progress"]
        assert saved == progress["saved"] == self.size["beautified"] + self.size["uglified"]

    def replay(self, stage):
        self.run("campaign", "replay", POOL, "--count", self.size["replays"], "--campaign", CAMPAIGN, "--seed", 1)
        images = self.get("pools")["results"][0]["included"]
        stage.outcome = f"{self.size['replays']:,} replays make {images:,} images"
        assert images == sum(self.size.values()) - self.size["planned"]

    def collect(self, stage, study, votes):
        self.run("study", "open", study)
        self.crowd = crowd = Crowd(self.installation, study, per_visit=self.per_visit)
        try:
            self.progress = progress = crowd.fill(self.api)
            self.run("study", "close", study)
        finally:
            self.label_simulated("Study", study)
        stage.outcome = (
            f"{progress['counted_votes']:,} counted of {crowd.acknowledged:,} simulated votes, on"
            f" {progress['images']:,} images; {crowd.manners.total():,} raters, {crowd.manners['careless']:,} careless"
            f" and {crowd.manners['vanishing']:,} vanishing; filled {crowd.rounds} times"
        )
        assert progress["fewest_votes"] == progress["most_votes"] == votes, progress
        assert progress["visits_excluded"] == crowd.manners["careless"], progress

    def pilot(self, stage):
        # A simulated rater votes many times a second, so a short lease stands for the usual ten minutes.
        protocol = ["--votes", 10, "--per-visit", self.per_visit, "--lease-seconds", 5, "--set", 'exclude_on=["fast"]']
        self.run("study", "create", PILOT, "--pool", POOL, *protocol, "--set", f"fast_ms={FAST_MS}")
        self.collect(stage, PILOT, 10)

    def balance(self, stage):
        # The training scenes are not rated, which matters in a small pool.
        self.planned = min(self.size["planned"], self.progress["images"])
        plan = self.run("balance", PILOT, "--size", self.planned, "--apply", FINAL).stdout
        stage.outcome = next(line for line in plan.splitlines() if line.startswith("Keep"))
        self.wait_for_jobs("replay")
        assert {pool["name"]: pool["included"] for pool in self.get("pools")["results"]}[FINAL] == self.planned

    def vote(self, stage):
        self.collect(stage, FINAL, 100)
        assert self.progress["counted_votes"] == 100 * self.planned

    def measure(self, stage):
        self.api.post(f"studies/{FINAL}/measure", json={}).raise_for_status()
        self.wait_for_jobs("measure")
        values = self.get(f"studies/{FINAL}/measurements?limit=1")["results"][0]["values"]
        stage.outcome = f"All {len(values)} standard metrics, without depth, of {self.progress['images']:,} images"

    def report(self, stage):
        self.run("report", "--study", FINAL, "-o", folder := self.folder / "report")
        stage.outcome = f"{sum(path.is_file() for path in folder.rglob('*'))} files"
        assert all(row["simulated"] for row in read_csv(folder / "tables/correlations.csv"))
        assert "simulated" in next(folder.glob("*.html")).read_text(encoding="utf-8")

    def export(self, stage):
        said = self.run("export", FINAL, folder := self.folder / "balanced", "--balanced").stdout
        mu = [float(row["mu"]) for row in read_csv(folder / "scores.csv")]
        shares = np.histogram(np.clip(mu, 0.5, 5.5), 5, (0.5, 5.5))[0] / len(mu)
        stage.outcome = f"{len(mu):,} images, in shares of {', '.join(f'{share:.0%}' for share in shares)}"
        shutil.rmtree(folder)
        assert "simulated votes" in said
        assert np.abs(shares - 0.2).max() <= 0.0201

    def release(self, stage):
        about = ["--title", "A rehearsal with simulated votes", "--splits", "80,10,10", "--private"]
        said = self.run("release", "create", FINAL, folder := self.folder / "release", *about).stdout
        self.checksum = said.split()[-1]
        scores = read_csv(folder / "tables/scores.csv")
        mu = np.clip([float(row["mu"]) for row in scores], 0.5, 5.5)
        distance = np.abs(np.histogram(mu, 5, (0.5, 5.5))[0] / len(mu) - 0.2).sum() / 2
        r = np.corrcoef(mu, [self.crowd.beauty_of_name[row["image"]] for row in scores])[0, 1]
        size = sum(path.stat().st_size for path in folder.rglob("*"))
        stage.outcome = f"{size / 1e9:.1f} GB, {distance:.2f} from even shares; r = {r:.3f} with the made-up beauty"
        assert "simulated" in (folder / "README.md").read_text(encoding="utf-8").lower()
        assert distance < 0.15
        assert r > 0.95

    def verify(self, stage):
        said = self.run("verify", self.folder / "release", "--checksum", self.checksum).stdout
        stage.outcome = said.splitlines()[0].rpartition(". ")[2]

    def load(self, stage):
        caches = {"HF_HOME": str(self.folder / "hf"), "CROISSANT_CACHE": str(self.folder / "croissant")}
        command = [sys.executable, "-c", LOAD, self.folder / "release", str(FAST_MS)]
        env = os.environ | caches | {"HF_HUB_OFFLINE": "1"}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert (found := json.loads(done.stdout)) == {
            **dict.fromkeys(["images", "scored", "measured"], self.planned),
            "sizes": [[1200, 800]],
            "votes_an_image": [100],
            "stored_votes": self.crowd.acknowledged,
            "careless_votes_count": False,
            "says_simulated": True,
            "empty_metrics": [],
        }, found
        stage.outcome = "In datasets and mlcroissant: 100 votes an image, none careless, no acknowledged vote missing"


def rehearse(installation, photos, scale):
    """Returns what went wrong."""
    meter = Meter()
    print(HEADER, flush=True)
    with meter.stage("Install and serve"):
        installation.add_researcher()
        installation.start()
    try:
        for name, step in Rehearsal(installation, photos, scale).stages().items():
            with meter.stage(name) as stage:
                step(stage)
    finally:
        installation.stop()
        total = meter.total()
        stored = sum(path.stat().st_size for path in installation.home.rglob("*"))
        total.outcome = f"{total.seconds / 60:.1f} minutes; the installation holds {stored / 1e9:.1f} GB"
        print("", f"Simulated observers and raters, at {scale:g} of the paper's size", HEADER, sep="\n")
        print(*meter.stages, total, sep="\n", flush=True)
        if complaints := [
            line for line in installation.output.splitlines() if " ERROR " in line or "starting it again" in line
        ]:
            print(installation.output[-5000:], file=sys.stderr)
    faults = {
        "A check failed.": total.failed,
        "The server logged an error.": complaints,
        "It took over an hour.": total.seconds > MOST_SECONDS,
        "A process held over 2 GB.": total.megabytes > MOST_MEGABYTES,
    }
    return " ".join(fault for fault, happened in faults.items() if happened)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the number of images, from 0.02")
    parser.add_argument("--keep", action="store_true", help="leave the installation, the report and the release")
    options = parser.parse_args()
    if options.scale < 0.02:
        parser.error("--scale is at least 0.02")
    if (free := shutil.disk_usage(gettempdir()).free) < (needed := 1e9 + DISK_BYTES * options.scale):
        sys.exit(
            f"This needs {needed / 1e9:.0f} GB in {gettempdir()}, which has {free / 1e9:.0f}. Free some, or set TMPDIR."
        )
    folder = Path(mkdtemp(prefix="beholder-rehearsal-"))
    try:
        faults = rehearse(Installation(folder, database_server="", broker=""), options.photos, options.scale)
    finally:
        if options.keep:
            print(f"Kept. To look at it: BEHOLDER_HOME={folder / 'home'} beholder serve")
        else:
            shutil.rmtree(folder)
    sys.exit(faults or None)


if __name__ == "__main__":
    main()
