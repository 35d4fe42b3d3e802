import numpy as np
import pytest

from beholder.errors import Refused
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.scenery import landscape

depth = pytest.importorskip("beholder.neural.depth")


def test_the_foreground_is_nearer_than_the_sky_and_the_metric_is_the_maps_scaled_mean(request, monkeypatch):
    request.addfinalizer(depth.default_model.cache_clear)
    maps, predict = [], depth.DepthModel.nearness
    monkeypatch.setattr(depth.DepthModel, "nearness", lambda *given: maps.append(predict(*given)) or maps[-1])

    measured = measure(landscape(1, (600, 400)), "depth")

    (nearness,) = maps
    assert nearness.shape == (100, 150)
    assert nearness[-15:].mean() > 2 * nearness[:15].mean()
    scaled = np.interp(nearness, (nearness.min(), nearness.max()), (0, 255))
    assert measured == {"depth": pytest.approx(scaled.mean())}
    assert measure(np.full((40, 60, 3), 90, np.uint8), ["depth"]) == {"depth": None}


def test_a_folder_without_the_pinned_weights_is_refused(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(Refused, match=r"no model\.safetensors"):
        depth.DepthModel(tmp_path)

    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(Refused, match="is not Intel/dpt-large"):
        depth.DepthModel(tmp_path)
