"""The speed of the rater model: `python -m benchmarks.raters [--sureal-python PATH]`.

The baseline is the sureal package's P.910 solver. Unless an interpreter that has it is given, it is installed into a
temporary environment.
"""

import argparse
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from beholder.scoring.crowd import fit_crowd
from beholder.scoring.lab import fit_p910
from beholder.scoring.models import assess
from beholder.scoring.votes import vote_arrays
from benchmarks.scoring import peak_mb, timed
from tests.scoring.crowds import simulated_study


def seconds(model, triples):
    return timed(lambda: model(vote_arrays(*triples, points=5)))


def shuffled_votes(random, **design):
    votes = simulated_study(random, clickers=0.05, **design)[0]
    return random.permutation(np.stack([votes.rater, votes.image, votes.score]), axis=1)


def install_sureal(folder):
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "sureal==0.9.0"], check=True)
    return python


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sureal-python", type=Path, help="an interpreter that can import sureal")
    python = parser.parse_args().sureal_python
    random = np.random.default_rng(0)

    large = shuffled_votes(random, images=10_000, per_image=100, per_visit=14)
    print(f"{large.shape[1]:,} votes by {large[0].max() + 1:,} raters")
    print(f"  {'crowd model and screening':28} {seconds(assess, large):8.2f} s, process peak {peak_mb():.0f} MB")

    small = shuffled_votes(random, images=1000, per_image=20, per_visit=20)
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder, "votes.npy"), small)
        command = [python or install_sureal(Path(folder, "env")), Path(__file__).with_name("raters_sureal.py"), path]
        baseline, rounds = map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()[-2:])
    print("20,000 votes by 1,000 raters on 1,000 images")
    print(f"  {f'sureal, {rounds:.0f} rounds':28} {baseline:8.2f} s")
    for name, model in (("crowd model", fit_crowd), ("p910", fit_p910)):
        ours = min(seconds(model, small) for _ in range(3))
        print(f"  {name:28} {ours:8.2f} s {baseline / ours:8.0f}× faster")


if __name__ == "__main__":
    main()
