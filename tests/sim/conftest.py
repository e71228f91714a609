import numpy as np
import pytest
import trimesh


@pytest.fixture(scope="session")
def boxes():
    """Makes one mesh of boxes, each given by two corners."""
    return lambda *bounds: trimesh.util.concatenate(
        [trimesh.creation.box(bounds=np.array(b)) for b in bounds]
    )


@pytest.fixture(scope="session")
def walled(boxes):
    """Makes a floor from -x to x and -z to z with four walls, and any further boxes."""

    def make(x, z, height, *more):
        walls = [
            [(side * x + min(side, 0) * 0.1, 0, -z), (side * x + max(side, 0) * 0.1, height, z)]
            for side in (-1, 1)
        ]
        walls += [
            [(-x, 0, side * z + min(side, 0) * 0.1), (x, height, side * z + max(side, 0) * 0.1)]
            for side in (-1, 1)
        ]
        return boxes([(-x, -0.1, -z), (x, 0, z)], *walls, *more)

    return make


@pytest.fixture(scope="session")
def partitioned_room(walled, tmp_path_factory):
    """The room in which habitat-sim 0.2.2 gave the reference numbers."""
    path = tmp_path_factory.mktemp("meshes") / "partitioned.glb"
    walled(3, 4, 2.5, [(-3, 0, 1.95), (1, 2.5, 2.05)]).export(path)
    return str(path)
