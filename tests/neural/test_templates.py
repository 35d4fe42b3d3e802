import numpy as np
import pytest
import torch

from beholder.errors import Refused
from beholder.neural.edges import edge_strength, shrink_edge_map
from beholder.neural.grid import working_image
from beholder.neural.restraint import restraint_matrices
from beholder.neural.templates import build_templates

# At row 104, column 104.
CENTRE = 6 * 14 + 6


def templates_of(image, mask, drawn=None, *, radius=56, normalised=True):
    edges = torch.tensor(edge_strength(image, mask, drawn))
    return build_templates(edges, radius=radius, binary=mask == "binary", normalised=normalised)


def two_halves():
    image = np.full((224, 224, 3), 0.1, np.float32)
    image[:, 112:] = 0.9
    return image


@pytest.mark.parametrize("mask", ["soft", "binary"])
def test_normalised_templates_sum_to_one_at_every_pixel(photo, mask):
    assert (templates_of(working_image(photo), mask).sum(0) - 1).abs().max() < 1e-5


def test_a_soft_mask_falls_with_the_edges_along_the_line_of_sight(photo):
    edges = edge_strength(working_image(photo), "soft")
    offset = np.array([-17, 30])
    distance = np.hypot(*offset)
    rows, columns = 104 + np.rint(np.outer(offset, (np.arange(56) + 0.5) / 56)).astype(int)
    expected = (1 - distance / 56) * np.exp(-distance / 56 * edges[rows, columns].sum() / 10)

    template = templates_of(working_image(photo), "soft", normalised=False)[CENTRE]

    assert template[87, 134] == pytest.approx(expected, rel=1e-3)
    assert expected < 0.9 * (1 - distance / 56)


def test_the_papers_template_is_a_plain_cone_cut_off_at_an_edge():
    rows, columns = np.indices((224, 224))
    cone = (1 - np.hypot(rows - 104, columns - 104) / 32).clip(0)

    template = templates_of(two_halves(), "binary", radius=32, normalised=False)[CENTRE].numpy()

    assert np.allclose(template[:, :110], cone[:, :110], atol=1e-6)
    assert not template[:, 114:].any()


@pytest.mark.parametrize("mask", ["soft", "binary"])
def test_a_hairline_in_a_users_large_edge_map_replaces_the_photos_own_edges(mask):
    edge_map = np.zeros((1120, 2240, 3), np.uint8)
    edge_map[560] = 255
    drawn = shrink_edge_map(edge_map, np.zeros((100, 200, 3), np.uint8))

    template = templates_of(two_halves(), mask, drawn, normalised=False)[CENTRE]

    assert template[104, 124] == pytest.approx(1 - 20 / 56)
    assert template[124, 104] < 0.05


@pytest.mark.parametrize(("shape", "level", "cause"), [((200, 100, 3), 0, "shape"), ((100, 200, 3), 250, "invert")])
def test_an_edge_map_that_is_turned_or_inverted_is_refused(shape, level, cause):
    with pytest.raises(Refused, match=cause):
        shrink_edge_map(np.full(shape, level, np.uint8), np.zeros((100, 200, 3), np.uint8))


def test_restraint_removes_a_blotch_from_a_flat_region_but_lets_two_regions_differ():
    templates = templates_of(two_halves(), "soft")
    ten_steps = torch.linalg.matrix_power(restraint_matrices(two_halves(), templates)[2], 10)
    rows, columns = torch.arange(196) // 14, torch.arange(196) % 14
    blotch, regions = ((rows < 4) & (columns < 7)).float(), (columns < 7).float()

    blotch, regions = (torch.tensordot(ten_steps @ k, templates, 1) for k in (blotch, regions))

    assert blotch[20, 40] - blotch[200, 40] < 0.2
    assert regions[100, 40] - regions[100, 180] > 0.7
