from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from beholder.errors import Refused
from beholder.neural.game import Game
from beholder.neural.grid import working_image
from beholder.neural.loss import evaluate_loss, thinned_loss
from beholder.neural.sampling import held_out_coalitions, training_coalitions, training_random, trial_coalitions
from beholder.neural.settings import Settings

CELLS = (377, 378, 405, 406)


def subsets(cells, least=0):
    return [subset for size in range(least, len(cells) + 1) for subset in combinations(cells, size)]


def contexts_of(groups):
    return np.concatenate([group.present for group in groups])


def assert_close(actual, expected, share=1e-3):
    assert np.linalg.norm(actual - expected) < share * np.linalg.norm(expected)


@pytest.fixture(scope="module")
def game(network, photo):
    return Game(network, working_image(photo))


@pytest.fixture(scope="module")
def f(game):
    return dict(zip(subsets(CELLS), game.values(subsets(CELLS)), strict=True))


@pytest.fixture(scope="module")
def interactions(game):
    return {subset: game.interaction(subset) for subset in subsets(CELLS, 2)}


def test_interactions_add_up_to_the_joint_utility_as_in_equation_3(f, interactions):
    alone = sum(f[(cell,)] - f[()] for cell in CELLS)

    assert_close(sum(interactions.values()), f[CELLS] - f[()] - alone)


def test_a_marginal_is_the_sum_of_its_players_interactions_as_in_equation_5(game, f, interactions):
    *context, player = CELLS

    expected = f[(player,)] - f[()] + sum(interactions[(*part, player)] for part in subsets(context, 1))

    assert_close(game.marginals(context, [player])[0], expected)


def test_sampled_shapley_values_approach_the_mean_over_all_orders(game, f):
    exact = np.zeros((4, 512))
    for order in permutations(CELLS):
        for place, cell in enumerate(order):
            exact[CELLS.index(cell)] += (f[tuple(sorted(order[: place + 1]))] - f[tuple(sorted(order[:place]))]) / 24

    assert_close(game.shapley_values(samples=48, players=CELLS), exact, share=0.2)


def test_the_shapley_map_credits_only_cells_that_differ_from_the_masking_colour(reviser, photo):
    image = np.full((224, 224, 3), (0.485, 0.456, 0.406), np.float32)
    image[16:24, 80:88] = (1, 0, 0)

    shares = Game(reviser.exact_network, image).shapley_map(samples=1)

    assert shares[2, 10] == pytest.approx(1, abs=1e-3)
    assert np.count_nonzero(shares) == 1


def test_marginals_are_larger_in_small_contexts(game):
    small, large = (game.marginal_norms(r, contexts=1) for r in (39, 760))

    assert (small.shape, large.shape) == ((1, 64), (1, 24))
    assert small.mean() > large.mean()


@pytest.mark.parametrize("cells", [[1], range(13), [0, 784], [-1, 2], [0.5, 2]])
def test_an_interaction_that_cannot_be_computed_is_refused(game, cells):
    with pytest.raises(Refused):
        game.interaction(cells)


def test_the_loss_ranks_by_the_2_norm_and_sums_the_1_norm():
    marginals = torch.zeros(1, 20, 4)
    marginals[0, :, 0] = torch.arange(20.0, 0, -1)
    marginals[0, 3] = 8  # The largest 1-norm, 32, but a 2-norm of 16, which is not among the top three.

    assert evaluate_loss(marginals, alpha=10) == (6.5 - 190, 19, 6.5)


def test_thinning_leaves_the_loss_unbiased():
    sizes = np.arange(64.0) ** 2

    ranks, weights = thinned_loss(64, 10, 20_000, np.random.default_rng(0))

    assert (sizes[ranks] @ weights).mean() == pytest.approx(sizes[:38].mean() - 10 * sizes[-10:].mean(), abs=5)


def test_training_spreads_r_over_its_range_and_keeps_players_out_of_their_context():
    settings = Settings(r_min=700, r_max=720, steps=30, contexts=2)

    present, players = training_coalitions(settings, training_random(settings))

    assert set(present.sum(1)) == set(range(700, 721))
    assert players.shape == (60, 64)
    assert not np.take_along_axis(present, players, 1).any()


def test_held_out_contexts_are_the_same_for_every_seed_and_never_trained_on():
    held_out = contexts_of(held_out_coalitions(Settings()))
    same_r = Settings(r_min=39, r_max=39)
    trained = contexts_of([training_coalitions(same_r, training_random(same_r)), *trial_coalitions(Settings())])

    assert held_out.sum(1).tolist() == [39, 39, 118, 118, 196, 196, 274, 274, 353, 353]
    assert (held_out == contexts_of(held_out_coalitions(Settings(seed=5)))).all()
    assert not (held_out[:, None] == trained).all(2).any()
