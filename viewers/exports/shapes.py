"""The reconstruction as a point cloud or a mesh, in the world frame."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
import trimesh.exchange.ply

from ...recordings.errors import NavLensError
from ...recordings.geometry import camera_matrix
from ...recordings.libraries import load_open3d
from ..focus import Focus
from ..reconstruction import CEILING_ABOVE_CAMERA_M, MAX_RANGE_M, Reconstruction

TRUNCATION = 4.0  # voxels
NO_SURFACES = "This recording has no depth with a pose, so there is no shape to export. Choose .html or .mp4."


def write_ply(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    cloud = Reconstruction(last.track)
    for focus in steps:
        cloud.grow(focus.step.index)
    points, colors = cloud.at(last.step.index)
    if not len(points):
        raise NavLensError(NO_SURFACES)
    path.write_bytes(trimesh.exchange.ply.export_ply(trimesh.PointCloud(points, colors)))


def write_glb(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    """A TSDF of the pixels that the 3D view trusts, without the ceiling or people."""
    open3d, cloud = load_open3d("mesh"), Reconstruction(last.track)
    tensor, geometry, core = open3d.core.Tensor, open3d.t.geometry, open3d.core
    fields = ("tsdf", "weight", "color"), (core.float32,) * 3, (1, 1, 3)
    volume = geometry.VoxelBlockGrid(*fields, voxel_size=cloud.voxel_m, block_resolution=8, block_count=4000)
    for focus in steps:
        if (frame := cloud.frame(focus.step)) is None:
            continue
        points, camera = frame.points, frame.world_from_camera
        is_low = points["xyz"][..., 1] < camera[1, 3] + CEILING_ABOVE_CAMERA_M
        depth_m = np.where(frame.usable & is_low & ~points["is_person"], points["seen_from_m"], np.float32(0))
        if not depth_m[::4, ::4].any():  # Open3D finds its blocks by these pixels, and raises without any
            continue
        depth, rgb = (geometry.Image(tensor(x)) for x in (depth_m, points["rgb"] / np.float32(255)))
        lens = camera_matrix(last.track.recording.header.lens, *depth_m.shape[::-1])
        view = tensor(lens), tensor(np.linalg.inv(camera.astype(float))), 1.0, MAX_RANGE_M, TRUNCATION
        volume.integrate(volume.compute_unique_block_coordinates(depth, *view), depth, rgb, *view)
    mesh = volume.extract_triangle_mesh(weight_threshold=0.5).to_legacy() if volume.hashmap().size() else None
    if mesh is None or not len(mesh.triangles):
        raise NavLensError(NO_SURFACES)
    linear = np.asarray(mesh.vertex_colors) ** 2.2  # as glTF takes the colours of vertices
    trimesh.Trimesh(mesh.vertices, mesh.triangles, vertex_colors=linear, process=False).export(path, "glb")
