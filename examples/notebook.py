# %% [markdown]
# # Beholder's libraries in a notebook
#
# No server and no database. Run it cell by cell in an editor that knows `# %%`, or whole, with a folder of at least
# twelve photos or with none:
#
#     python examples/notebook.py [PHOTOS]
#
# It writes into `notebook-results/`. The votes are simulated, so the findings say nothing about beauty.

# %%
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import UGLIFY
from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.render import render
from beholder.imaging.edits.steps import Contrast, Sharpness
from beholder.imaging.encode import encode_master, encode_stimulus
from beholder.imaging.files import find_files
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.scenery import landscape
from beholder.reporting.analysis import analyse
from beholder.reporting.arrays import database_of
from beholder.reporting.bundle import write_report
from beholder.scoring.balance import select_balanced
from beholder.scoring.balance_plan import plan_balance
from beholder.scoring.balance_target import make_target
from beholder.scoring.models import assess
from beholder.scoring.scores import score_counts
from beholder.scoring.votes import vote_arrays
from beholder.tables.writing import save_csv

results = Path("notebook-results")
results.mkdir(exist_ok=True)

# %% Decode: any common file becomes upright sRGB pixels. A notebook's own arguments are no folder.
folder = Path(sys.argv[1]) if len(sys.argv) == 2 and Path(sys.argv[1]).is_dir() else results / "generated"
if not folder.exists():
    folder.mkdir()
    for seed in range(12):
        (folder / f"{seed:02}.jpg").write_bytes(encode_stimulus(landscape(seed, (300, 200))))
originals = {name: read_image(file, fit=(1200, 800)) for file, name in find_files([folder])}

# %% Edit: a recipe of one's own, and the built-in ones.
crisp = Recipe(version=1, steps=[Contrast(amount=0.2), Sharpness(amount=0.3)])
recipes = list(UGLIFY.values())
images, kinds, sources = dict(originals), ["original"] * len(originals), {}
for number, (name, photo) in enumerate(originals.items()):
    for kind, recipe in (("beautified", crisp), ("auto-uglified", recipes[number % len(recipes)])):
        images[f"{kind}/{name}"] = render(photo, recipe.with_seed(number))
        kinds.append(kind)
        sources[f"{kind}/{name}"] = name

# %% Measure. Without names, every standard metric is measured.
metrics = [measure(pixels, ["c_lab", "focus"]) for pixels in images.values()]
print("Metrics of the first photo:", metrics[0])

# %% Revise, where the neural extra is installed. Three steps only show the call; the default is 60.
if find_spec("torch"):
    from beholder.neural.reviser import Reviser
    from beholder.neural.settings import Settings

    photo = next(iter(originals.values()))
    [(revised, revision)] = Reviser().revise([photo], Settings(steps=3), check=False)
    (results / "revised.png").write_bytes(encode_master(revised))
    (results / "revised-gently.png").write_bytes(encode_master(revision.render(photo, strength=0.5)))

# %% Simulate votes: 40 raters see every image, and the first three click at random.
random = np.random.default_rng(0)
centres = {"original": 3.4, "beautified": 4.2, "auto-uglified": 1.7}
beauty = random.normal([centres[kind] for kind in kinds], 0.6)
rater, image = np.indices((40, len(images))).reshape(2, -1)
answers = np.rint(random.normal(beauty[image], 0.8)).clip(1, 5)
answers[rater < 3] = random.integers(1, 6, 3 * len(images))
votes = vote_arrays(rater, image, answers, points=5)

# %% Score: the paper's μ from each histogram, and the rater model from single votes.
scores = score_counts(votes.counts())
fit, screening = assess(votes)
print("Flagged raters:", np.flatnonzero(screening.flagged).tolist())
columns = {"image": images, **scores, "quality": fit.quality, "simulated": [True] * len(images)}
save_csv(results / "scores.csv", columns, zip(*columns.values(), strict=True))

# %% Balance: the largest even subset of these images, and a plan for a new study of as many.
thirds = make_target([1, 1, 1], tolerance=0.05)
subset = select_balanced(scores["mu"], thirds, points=5)
print("Images by third of the scale:", subset.available, "and kept:", subset.kept)
plan = plan_balance(votes.counts(), kinds, thirds)
print("A new study keeps", plan.keep.sum(), "and makes", plan.add)

# %% Report: the paper's Table 5 and figures.
database = database_of("notebook", list(images), votes.counts(), metrics, kinds=kinds, sources=sources, simulated=True)
analysis = analyse(database)
for row in analysis.tables["correlations"]:
    print(f"{row['title']}: r = {row['all_r']:.2f} for all, {row['unmodified_r']:.2f} for the unmodified")
print("The report is", write_report(analysis, results / "report.html", list(images.values())))
