"""First hits for rays that all leave one eye. For large views, this is quicker than a tree."""

import numpy as np
from numba import njit

from .mesh import Mesh

F = np.float32
Vector = tuple[float, float, float]
# A plane that passes the eye within this, in pixels at 1 m, has distances that are all rounding error.
EDGE_ON = 1e-3

# No fast math: two triangles must round their shared edge alike, or rays would slip between them.
kernel = njit(cache=True, error_model="numpy", nogil=True)


class Raster:
    """A mesh before a camera, whose `projection` takes offsets from the eye to (x z, y z, z) in pixels."""

    def __init__(self, mesh: Mesh, eye: np.ndarray, projection: np.ndarray, size: tuple[int, int]) -> None:
        self._faces, self._size = mesh.faces, size
        self._points, self._seen = _project(mesh.vertices, mesh.faces, eye, projection, *size)

    def cast(self, xs: np.ndarray, ys: np.ndarray, starts: np.ndarray) -> dict[str, np.ndarray]:
        """As `Mesh.cast`, with planar distances. Pixel `i` holds the rays `starts[i] : starts[i + 1]`."""
        hits = _fill(self._points, self._faces, self._seen, xs, ys, starts, *self._size)
        return dict(zip(("primID", "tfar", "u", "v"), hits, strict=True))


@kernel
def _project(
    vertices: np.ndarray, faces: np.ndarray, eye: np.ndarray, projection: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """The vertices, and the faces that are not wholly beyond one side of the picture."""
    points, beyond = np.empty((len(vertices), 3)), np.empty(len(vertices), np.uint8)
    for at in range(len(vertices)):
        offset = vertices[at, 0] - eye[0], vertices[at, 1] - eye[1], vertices[at, 2] - eye[2]
        x, y, z = _dot(projection[0], offset), _dot(projection[1], offset), _dot(projection[2], offset)
        points[at, 0], points[at, 1], points[at, 2] = x, y, z
        beyond[at] = (x < 0) | (x > width * z) << 1 | (y < 0) << 2 | (y > height * z) << 3 | (z <= 0) << 4
    seen, count = np.empty(len(faces), np.int32), 0
    for face in range(len(faces)):
        seen[count] = face
        count += not beyond[faces[face, 0]] & beyond[faces[face, 1]] & beyond[faces[face, 2]]
    return points, seen[:count]


@kernel
def _fill(
    points: np.ndarray,
    faces: np.ndarray,
    seen: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    starts: np.ndarray,
    width: int,
    height: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A ray meets a triangle if it is inside the three planes through the eye and an edge.

    That holds for one that reaches behind the camera too, so nothing is clipped.
    """
    found, nearness = np.full(len(xs), -1, np.int32), np.zeros(len(xs), F)
    us, vs = np.zeros(len(xs), F), np.zeros(len(xs), F)
    for face in seen:
        a, b, c = _row(points, faces[face, 0]), _row(points, faces[face, 1]), _row(points, faces[face, 2])
        bc, ca, ab = _cross(b, c), _cross(c, a), _cross(a, b)
        volume = _dot(a, bc)
        normal = bc[0] + ca[0] + ab[0], bc[1] + ca[1] + ab[1], bc[2] + ca[2] + ab[2]
        if abs(volume) <= EDGE_ON * (abs(normal[0]) + abs(normal[1])):
            continue
        side, scale = np.sign(volume), F(1 / abs(volume))
        edges = _scaled(bc, side), _scaled(ca, side), _scaled(ab, side)
        plane = _scaled(normal, 1 / volume)
        (first, last), (top, bottom) = _extent(a, b, c, 0, width), _extent(a, b, c, 1, height)
        for row in range(top, bottom):
            left, right = _span(edges, row, first, last) if last - first > 8 else (first, last)
            for ray in range(np.uint64(starts[row * width + left]), np.uint64(starts[row * width + right])):
                way = xs[ray], ys[ray], F(1)
                w, u, v = _dot(edges[0], way), _dot(edges[1], way), _dot(edges[2], way)
                near = _dot(plane, way)
                if (w >= 0) & (u >= 0) & (v >= 0) & (near > nearness[ray]):
                    found[ray], nearness[ray], us[ray], vs[ray] = face, near, u * scale, v * scale
    distances = F(1) / np.maximum(nearness, F(1e-30))
    return found, distances, us * distances, vs * distances


@kernel
def _extent(a: Vector, b: Vector, c: Vector, axis: int, size: int) -> tuple[int, int]:
    """The columns or the rows that a triangle may touch."""
    if min(a[2], b[2], c[2]) <= 0:
        return 0, size
    ends = a[axis] / a[2], b[axis] / b[2], c[axis] / c[2]
    return int(min(max(min(ends) - 0.01, 0), size)), int(max(min(max(ends) + 1.01, size), 0))


@kernel
def _span(edges: tuple[Vector, Vector, Vector], row: int, first: int, last: int) -> tuple[int, int]:
    """Of those columns, the ones that it may touch in one row."""
    left, right = float(first), float(last)
    for x, y, z in edges:
        crossing = -(z + y * (row + (y > 0))) / x
        if x > 0:
            left = max(left, crossing - 0.01)
        elif x < 0:
            right = min(right, crossing + 1.01)
    return (int(left), int(right)) if left < right else (0, 0)


@kernel
def _row(points: np.ndarray, at: int) -> Vector:
    return points[at, 0], points[at, 1], points[at, 2]


@kernel
def _dot(a: Vector | np.ndarray, b: tuple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _scaled(a: Vector, factor: float) -> tuple:
    return F(a[0] * factor), F(a[1] * factor), F(a[2] * factor)
