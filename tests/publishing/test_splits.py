import numpy as np
import pytest

from beholder.publishing.splits import assign_splits


def test_splits_keep_scenes_whole_and_share_out_every_fifth_of_the_scores():
    random = np.random.default_rng(0)
    scenes, scores = random.integers(0, 1200, 2000), random.uniform(0.5, 5.5, 2000)

    splits = assign_splits(scenes, scores, [80, 10, 10], seed=0)

    assert len(set(zip(scenes, splits, strict=True))) == len(set(scenes))
    for low in np.arange(0.5, 5):
        found = np.bincount(splits[(low <= scores) & (scores < low + 1)])
        assert found / found.sum() == pytest.approx([0.8, 0.1, 0.1], abs=0.015)


def test_a_split_without_a_share_stays_empty():
    assert set(assign_splits(np.arange(20), np.full(20, np.nan), [1, 0, 1], seed=0)) == {0, 2}
