"""Reading a GLB, OBJ or PLY file into a mesh, in the file's own axes."""

import io
import json
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.resolvers import FilePathResolver
from trimesh.visual.color import to_rgba
from trimesh.visual.material import PBRMaterial

from ..recordings.errors import NavLensError
from .lighting import even_light
from .mesh import Mesh, pack_textures
from .obj_text import tidy

MOST_BYTES = 1_000_000_000
MOST_FACES = 5_000_000
MOST_SURFACE_M2 = 40_000  # finding the floors takes memory and time by the square metre
MOST_TEXTURE_PIXELS, MOST_PIXELS = 8192 * 8192, 1_000_000_000  # in one texture, and in all
MOST_TEXELS = 150_000_000  # beyond this, textures are shrunk
FURTHEST_M = 10_000  # further out, single precision blurs millimetres
PLAIN = (0.8, 0.79, 0.76)  # for what has no colour
COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
UNDECODABLE = (
    "The textures of {} cannot be decoded: they are Basis-compressed, damaged or huge. "
    'For HM3D, use the "glb" download, not the "habitat" one with its .basis.glb files. For Matterport3D, '
    'use the OBJ in the "matterport_mesh" download. Otherwise export it with PNG or JPEG textures.'
)

Watch = Callable[[Path], object]  # told of each file that a mesh names, before it is looked for


class _Companions(FilePathResolver):
    """Fetches the files that a mesh names, and remembers those that are absent or unreadable."""

    def __init__(self, path: Path, watch: Watch) -> None:
        super().__init__(str(path))
        self._watch = watch
        self.missing: list[str] = []
        self.undecodable = False

    def absolute(self, name: str) -> Path:
        """`get` calls this for each place that it tries."""
        self._watch(path := super().absolute(name))
        return path

    def get(self, name: str) -> bytes:
        try:
            data = super().get(name.replace("\\", "/"))  # as exporters on Windows write it
        except OSError, ValueError:
            self.missing.append(name)
            raise
        suffix = Path(name.strip()).suffix.lower()
        self.undecodable |= suffix not in (".mtl", ".bin") and not _is_image(data)
        return tidy(data) if suffix == ".mtl" else data


def read_mesh(path: Path, watch: Watch = lambda _: None) -> tuple[Mesh, tuple[str, ...]]:
    """The mesh, and warnings about what it names but lacks."""
    kind, companions = path.suffix.lower()[1:], _Companions(path, watch)
    if (size := path.stat().st_size) > MOST_BYTES:
        raise NavLensError(
            f"{path.name} has {size / 1e6:,.0f} MB and the limit is {MOST_BYTES / 1e6:,.0f} MB. "
            "Simplify or crop it."
        )
    try:
        data = path.read_bytes()
        if kind == "glb":
            _check_glb(path.name, data)
        elif kind == "obj":
            data = tidy(data)
        else:
            _check_ply(data)
        scene = trimesh.load_scene(io.BytesIO(data), kind, companions, process=False)
        mesh = _merge(path.name, scene)
    except NavLensError:
        raise
    except Exception as error:  # parsers fail on damaged files in any number of ways
        raise NavLensError(
            f"{path.name} cannot be read as {kind.upper()} ({error}). Download or export it again."
        ) from error
    if companions.undecodable:
        raise NavLensError(UNDECODABLE.format(path.name))
    missing = ", ".join(sorted(set(companions.missing)))
    warning = (
        f"{path.name} is drawn without {missing}. Put that beside it, or use a GLB, which holds its textures."
    )
    return mesh, (warning,) if missing else ()


def _check_glb(name: str, data: bytes) -> None:
    """Refuse what trimesh would quietly load without its geometry or its colours."""
    if data[:4] != b"glTF":
        raise ValueError("it does not begin as one")
    (length,) = struct.unpack_from("<I", data, 12)
    gltf = json.loads(data[20 : 20 + length])
    if packed := COMPRESSIONS.intersection(gltf.get("extensionsRequired", ())):
        raise NavLensError(f"{name} is compressed with {min(packed)}. Export it without mesh compression.")
    if sum(each["count"] for each in gltf.get("accessors", ()) if "bufferView" not in each) > 3 * MOST_FACES:
        raise ValueError("it states millions of values that it does not hold")
    for material in gltf.get("materials", ()):
        used = material.get("pbrMetallicRoughness", {}).get("baseColorTexture")
        texture = gltf["textures"][used["index"]] if used else {}
        holders = (texture, *texture.get("extensions", {}).values())
        image = next((gltf["images"][held["source"]] for held in holders if "source" in held), {})
        if "bufferView" in image:
            view = gltf["bufferViews"][image["bufferView"]]
            start = 28 + length + view.get("byteOffset", 0)
            decodes = _is_image(data[start : start + view["byteLength"]])
        else:
            decodes = not re.search(r"image/(x-basis|ktx2)|\.(basis|ktx2)'", str(image))
        if not decodes:
            raise NavLensError(UNDECODABLE.format(name))


def _check_ply(data: bytes) -> None:
    """trimesh takes as many of a text file's rows as there are."""
    header, _, body = data.partition(b"end_header")
    rows = sum(map(int, re.findall(rb"(?m)^element +\S+ +(\d+)", header)))
    if b"format ascii" in header and body.strip().count(b"\n") + 1 < rows:
        raise ValueError(f"it is cut off before the last of its {rows:,} rows")


def _is_image(data: bytes) -> bool:
    try:
        Image.open(io.BytesIO(data)).verify()
    except Exception:  # each of Pillow's decoders has errors of its own
        return False
    return True


def _merge(name: str, scene: trimesh.Scene) -> Mesh:
    placed = [(pose, scene.geometry[key]) for pose, key in map(scene.graph.get, scene.graph.nodes_geometry)]
    placed = [(pose, part) for pose, part in placed if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    count = sum(len(part.faces) for _, part in placed)
    if not count:
        raise NavLensError(f"{name} holds no triangles. If it is a point cloud, reconstruct a surface first.")
    if count > MOST_FACES:
        raise NavLensError(
            f"{name} has {count:,} triangles and the limit is {MOST_FACES:,}. Simplify or crop it."
        )
    images: dict[int, Image.Image] = {}
    chunks = []
    for pose, part in placed:
        if part.faces.min() < 0:
            raise ValueError("a face has a negative index")
        colors, uv, image = _finish(part)
        if image is not None:
            images[id(image)] = image
        texture = np.full(len(part.faces), -1 if image is None else list(images).index(id(image)))
        chunks.append((trimesh.transform_points(part.vertices, pose)[part.faces], colors, uv, texture))
    # Faces share no vertices, so that each keeps its own normal and colour.
    corners, colors, uv, texture = (
        np.concatenate(arrays, dtype=np.float32) for arrays in zip(*chunks, strict=True)
    )
    if not np.abs(corners).max() < FURTHEST_M:
        raise NavLensError(
            f"{name} has vertices that are not numbers or lie {FURTHEST_M:,} or more "
            "from the origin. Centre it and scale it to metres."
        )
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if (surface_m2 := np.linalg.norm(normals, axis=1).sum() / 2) > MOST_SURFACE_M2:
        raise NavLensError(
            f"{name} has {surface_m2:,.0f} square metres of surface and the limit is {MOST_SURFACE_M2:,}. "
            "Scale it to metres, or crop it."
        )
    pixels = [image.width * image.height for image in images.values()]
    if max(pixels, default=0) > MOST_TEXTURE_PIXELS or sum(pixels) > MOST_PIXELS:
        raise NavLensError(
            f"{name} has too large textures: the limit is {MOST_TEXTURE_PIXELS:,} pixels in one, "
            f"and {MOST_PIXELS:,} in all. Scale them down."
        )
    largest = 1 << min(int(np.log2(MOST_TEXELS / max(len(images), 1)) / 2), 12)
    textures = pack_textures(list(images.values()), largest)
    return Mesh(
        vertices=corners.reshape(-1, 3),
        faces=np.arange(3 * count, dtype=np.int32).reshape(-1, 3),
        normals=np.asarray(trimesh.unitize(normals), np.float32).repeat(3, 0),
        colors=colors.reshape(-1, 3),
        uv=np.nan_to_num(uv.reshape(-1, 2), posinf=0, neginf=0),
        texture=texture.astype(np.int32),
        glow=np.zeros(count, bool),
        labels=np.full((count, 3), -1, np.int16),
        textures=lambda: textures,
        light=even_light,
    )


def _finish(part: trimesh.Trimesh) -> tuple[np.ndarray, np.ndarray, Image.Image | None]:
    """The (F, 3, 3) colours and (F, 3, 2) texture coordinates of a part's corners, and its image."""
    visual: Any = part.visual
    color, uv, image = np.array(PLAIN), np.zeros((len(part.faces), 3, 2)), None
    if visual.kind == "vertex":
        color = visual.vertex_colors[part.faces, :3] / 255
    elif visual.kind == "face":
        color = visual.face_colors[:, None, :3] / 255
    elif visual.kind == "texture":
        material = visual.material
        if isinstance(material, PBRMaterial):
            image, factor = material.baseColorTexture, material.baseColorFactor
            color = np.ones(3) if factor is None else (factor[:3] / 255) ** (1 / 2.2)  # glTF's are linear
        elif material.image is not None:
            image, color = material.image, np.ones(3)
        elif "kd" in {key.lower() for key in material.kwargs}:
            color = material.diffuse[:3] / 255
        if "color" in visual.vertex_attributes:
            color = color * to_rgba(visual.vertex_attributes["color"])[part.faces, :3] / 255
        if image is not None and visual.uv is not None:
            uv = visual.uv[part.faces] * (1, -1)
    return np.broadcast_to(color, (len(part.faces), 3, 3)), uv, image
