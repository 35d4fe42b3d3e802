"""False positives and power of the verdict, in simulated studies with scene and rater effects.

python -m benchmarks.hypothesis [--studies 2000]
"""

import argparse

import numpy as np

from beholder.scoring.preference import Choices, paired_difference
from beholder.scoring.preference_planning import RATER_SD, SCENE_SD, PairedPlan

# Scenes, votes on each, and choices of one rater in the condition.
DESIGNS = [(10, 20, 5), (20, 20, 5), (30, 20, 6), (60, 10, 6), (100, 20, 10), (40, 10, 40)]


def dealt(random, scenes, votes, per_rater):
    """Each rater gets `per_rater` different scenes, and each scene `votes` raters."""
    scene = np.concatenate([random.permutation(scenes) for _ in range(votes)])
    return np.arange(len(scene)) // per_rater, scene


def simulated_choices(random, design, share, sds=(SCENE_SD, RATER_SD)):
    rater, scene = dealt(random, *design)
    # Uniform effects keep nearly every chance within 0 and 1, so the true share is the planted one.
    effects = (
        random.uniform(-1, 1, who.max() + 1)[who] * sd * 3**0.5 for who, sd in zip((scene, rater), sds, strict=True)
    )
    return Choices(rater, scene, random.random(len(scene)) < share + sum(effects))


def found(design, share, studies, sds=(SCENE_SD, RATER_SD)):
    """The shares of studies whose interval lies above one half, and below it."""
    random, rows = np.random.default_rng(0), np.ones(design[0] * design[1], bool)
    intervals = np.array([simulated_choices(random, design, share, sds).share(rows)[1:3] for _ in range(studies)])
    return (intervals[:, 0] > 0.5).mean(), (intervals[:, 1] < 0.5).mean()


def plain_bootstrap(choices, random, resamples=400):
    """The baseline: the shares in resamples of scenes and raters at once, uncorrected."""
    counts = [who.max() + 1 for who in (choices.scene, choices.rater)]
    scenes, raters = (random.multinomial(n, np.full(n, 1 / n), resamples) for n in counts)
    weights = scenes[:, choices.scene] * raters[:, choices.rater]
    return weights @ choices.preferred / weights.sum(axis=1)


def baselines(design, studies):
    """False positives of the plain bootstrap, and of treating votes as independent."""
    random, wrong = np.random.default_rng(0), np.zeros(2)
    for _ in range(studies):
        choices = simulated_choices(random, design, 0.5)
        low, high = np.quantile(plain_bootstrap(choices, random), [0.025, 0.975])
        wrong += not low <= 0.5 <= high, abs(choices.preferred.mean() - 0.5) > 0.98 / len(choices.scene) ** 0.5
    return wrong / studies


def likert_false_positives(design, studies):
    """Scenes and raters have their own level, and their own liking for the edit."""
    (scenes, votes, per_rater), random, wrong = design, np.random.default_rng(0), 0
    for _ in range(studies):
        rater, scene = dealt(random, scenes, 2 * votes, per_rater)
        edited = np.empty(len(scene), int)
        edited[np.argsort(scene + random.random(len(scene)))] = np.arange(len(scene)) % 2
        felt = 3 + random.normal(0, 0.8, len(scene))
        for who, level, liking in ((scene, 0.5, 0.3), (rater, 0.4, 0.2)):
            felt += (
                random.normal(0, (level, liking), (who.max() + 1, 2))[who] * np.c_[np.ones(len(who)), edited - 0.5]
            ).sum(axis=1)
        each = np.arange(scenes)
        images = {"scene": np.tile(each, 2), "derived": each + scenes, "originals": each}
        estimate = paired_difference(rater, scene + scenes * edited, felt.round().clip(1, 5), **images)
        wrong += not estimate.low <= 0 <= estimate.high
    return wrong / studies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies = parser.parse_args().studies
    header = [
        "Scenes",
        "Votes a pair",
        "Choices a rater",
        "False positives",
        "Without scene or rater effects",
        "On a scale",
    ]
    header += ["Plain bootstrap", "Independent votes", "Power for 60%, promised", "Found"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for design in DESIGNS:
        rates = [sum(found(design, 0.5, studies)), sum(found(design, 0.5, studies, (0, 0)))]
        rates += [likert_false_positives(design, studies), *baselines(design, studies // 5)]
        rates += [PairedPlan(*design).power(0.6), found(design, 0.6, studies)[0]]
        print(f"| {' | '.join([*map(str, design), *(f'{rate:.1%}' for rate in rates)])} |", flush=True)


if __name__ == "__main__":
    main()
