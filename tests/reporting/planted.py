"""A made-up database in which it is known how each metric relates to beauty."""

import numpy as np

from beholder.reporting.database import NO_SOURCE, Database, Feature
from beholder.scoring.gaussian import bin_probabilities

CENTRES = {"original": 3.5, "uglified": 1.4, "auto-uglified": 1.6, "beautified": 4.1, "revised": 3.8, "control": 3.3}


def planted(scenes=300, *, votes=100, seed=0, metrics=None):
    """`flips` rises with beauty among originals, but uglifying raises it most. Returns the true beauty too."""
    random = np.random.default_rng(seed)
    shares = {"original": 1, "uglified": 0.3, "auto-uglified": 0.4, "beautified": 0.3, "revised": 0.1, "control": 0.1}
    members = {kind: np.flatnonzero(random.random(scenes) < share) for kind, share in shares.items()}
    kinds = np.concatenate([[kind] * len(found) for kind, found in members.items()])
    scene = np.concatenate(list(members.values()))
    own, noise = random.normal(size=scenes)[scene], lambda: random.normal(size=len(scene))
    beauty = np.clip([CENTRES[kind] for kind in kinds] + 0.6 * own + 0.2 * noise(), 0.7, 5.3)
    ugly = np.isin(kinds, ["uglified", "auto-uglified"])
    values = {
        "flips": own + noise() + 5 * ugly,
        "steady": beauty + noise(),
        "shifts": noise() - 2 * ugly,
        "peaked": random.choice([-1, 1], len(scene)) * (5.5 - beauty) + 0.2 * noise(),
        "unrelated": noise(),
    }
    features = [Feature(name, name.capitalize(), "1", "", values[name]) for name in metrics or values]
    counts = random.multinomial(votes, bin_probabilities(beauty, 1.0, points=5))
    names = [f"{number}-{kind}.jpg" for number, kind in zip(scene, kinds, strict=True)]
    sources = np.where(kinds == "original", NO_SOURCE, scene)
    return Database("planted", names, counts, kinds, scene, sources, features, simulated=True), beauty
