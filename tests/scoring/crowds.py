"""Crowds to test on: sparse studies cut from the OASIS ratings, and simulated ones whose truth is known."""

from functools import cache

import numpy as np

from beholder.scoring.votes import vote_arrays
from tests.support import SHARED

# OASIS has four sets of 225 images, each with its own raters. Only the tuning sets were looked at during design.
SPLITS = {"tuning": (0, 2), "evaluation": (1, 3)}


@cache
def oasis(split):
    """A full table of votes (raters, images) for each of the split's sets, numbered by their first rater."""
    rater, image, score, _ = np.loadtxt(SHARED / "ratings/oasis_beauty.csv", int, delimiter=",", skiprows=1).T
    order = np.lexsort((image, rater))
    first, table = image[order][::225], score[order].reshape(-1, 225)
    sets = list(dict.fromkeys(first))
    return [table[first == sets[number]] for number in SPLITS[split]]


def sparse_study(tables, random, *, per_visit, per_image=20, clickers=0.0, shares=None):
    """Votes, which visits are clickers, and the held-out half of each table.

    As in a live study, a visit gets the images with the fewest votes. Real raters take turns, and one who comes round
    again counts as a new rater and gives votes not used before.
    """
    visits, held_out = [], []
    for number, table in enumerate(tables):
        pool, rest = np.array_split(random.permutation(table), 2)
        held_out.append(rest)
        taken, used = np.zeros(225), np.zeros(pool.shape)
        for visit in range(round(225 * per_image / per_visit)):
            person = visit % len(pool)
            images = np.argsort(taken + 1000 * used[person] + random.random(225))[:per_visit]
            taken[images] += 1
            used[person, images] = 1
            visits.append((images + 225 * number, pool[person, images]))
    image, score = map(np.array, zip(*visits, strict=True))
    clicker = random.permutation(len(score)) < round(clickers * len(score))
    score[clicker] = 1 + random.choice(7, (clicker.sum(), per_visit), p=shares)
    rater = np.arange(len(score)).repeat(per_visit)
    return vote_arrays(rater, image.ravel(), score.ravel(), points=7, images=225 * len(tables)), clicker, held_out


def noise_ratio(scores, held_out):
    """Noise over signal, reliability / r² − 1, against the held-out raters' mean. It falls as 1 / votes."""
    ratios = []
    for own, table in zip(scores.reshape(len(held_out), -1), held_out, strict=True):
        mean = table.mean(axis=0)
        reliability = 1 - table.var(axis=0, ddof=1).mean() / len(table) / mean.var(ddof=1)
        # Raters' biases move all of a set's means alike, so they are no part of its noise.
        reliability += table.mean(axis=1).var(ddof=1) / len(table) / mean.var(ddof=1)
        ratios.append(reliability / np.corrcoef(own, mean)[0, 1] ** 2 - 1)
    return np.mean(ratios)


def simulated_study(random, *, images, per_image, per_visit, points=5, clickers=0.0, noise=0.8):
    """Votes, which raters are clickers, and each image's true mean vote among careful raters.

    Votes are rounded normals and merit is flat, so that the model is not tested on its own assumptions.
    """

    def people(count):
        traits = random.normal([0, 1, np.log(noise)], [0.4, 0.25, 0.3], (count, 3)).T
        return traits[0], traits[1], np.exp(traits[2])

    def answer(merit, bias, slope, sd):
        seen = bias + slope * merit + sd * random.normal(size=np.broadcast(merit, bias).shape)
        return np.rint((points + 1) / 2 + seen * points / 5).clip(1, points)

    merit = random.uniform(-1.5, 1.5, images)
    image = np.concatenate([random.permutation(images) for _ in range(per_image)])
    rater = np.arange(len(image)) // per_visit
    score = answer(merit[image], *(trait[rater] for trait in people(rater[-1] + 1)))
    clicker = random.random(rater[-1] + 1) < clickers
    score[clicker[rater]] = random.integers(1, points + 1, clicker[rater].sum())
    grid = np.linspace(-1.5, 1.5, 13)
    truth = np.interp(merit, grid, answer(grid[:, None], *people(40_000)).mean(axis=1))
    return vote_arrays(rater, image, score, points=points), clicker, truth
