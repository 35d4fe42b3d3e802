import pytest

from beholder.imaging.decode import read_image
from beholder.neural.reviser import Reviser
from beholder.neural.weights import load_weights
from benchmarks.revision import synthetic_photo
from tests.support import SHARED


@pytest.fixture(scope="package")
def reviser():
    return Reviser()


@pytest.fixture(scope="package")
def network(reviser):
    return reviser.exact_network


@pytest.fixture(scope="package")
def weights():
    return load_weights("resnet18")


@pytest.fixture(scope="package")
def photo():
    return synthetic_photo(300, 200)


@pytest.fixture(scope="package")
def samples():
    return {name: read_image(SHARED / "metrics" / f"{name}.png") for name in ("chelsea", "coffee")}
