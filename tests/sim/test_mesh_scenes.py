import io
import json
import struct

import numpy as np
import pytest
import trimesh
from navlens.recordings.errors import NavLensError
from navlens.recordings.geometry import heading_of
from navlens.recordings.schema import Action
from navlens.sim import mesh_files
from navlens.sim.loading import load_scene
from navlens.sim.plan import floor_plan
from navlens.sim.simulator import Body, Simulator
from PIL import Image

TO_Z_UP = trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)


def poster():
    """A floor, and a wall at z = -2 with a picture whose quarters differ."""
    corners = [(-2, 0, -2), (2, 0, -2), (2, 2.5, -2), (-2, 2.5, -2), (-2, 0, 2), (2, 0, 2)]
    image = Image.fromarray(np.array([[RED, GREEN], [BLUE, YELLOW]], np.uint8)).resize(
        (60, 40), Image.Resampling.NEAREST
    )
    material = trimesh.visual.material.SimpleMaterial(image, diffuse=(255, 255, 255, 255))
    visual = trimesh.visual.TextureVisuals([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (1, 0)], material)
    return trimesh.Trimesh(
        corners, [(0, 1, 2), (0, 2, 3), (0, 4, 5), (0, 5, 1)], visual=visual, process=False
    )


def from_the_middle(path):
    simulator = Simulator(load_scene(path))
    simulator.reset(np.zeros(3), 0)
    return simulator.observe()


def edited(glb, edit):
    (length,) = struct.unpack_from("<I", glb, 12)
    gltf = json.loads(glb[20 : 20 + length])
    edit(gltf)
    text = json.dumps(gltf).encode()
    rest = (text := text + b" " * (-len(text) % 4)) + glb[20 + length :]
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(rest), len(text), b"JSON") + rest


@pytest.fixture(scope="module")
def two_storeys(walled):
    """A roofed house with 15 steps of 18 cm, that rise along +Z beside the wall at x = -3."""
    steps = [
        [(-3, 0, -2 + 0.26 * step), (-2, 0.18 * (step + 1), -2 + 0.26 * (step + 1))] for step in range(15)
    ]
    landing = [[(-2, 2.55, -4), (3, 2.7, 4)], [(-3, 2.55, 1.9), (-2, 2.7, 4)]]
    return walled(3, 4, 5.3, *steps, *landing, [(-3.1, 5.3, -4.1), (3.1, 5.4, 4.1)])


@pytest.mark.parametrize("name", ["room.glb", "ROOM.GLB", "room.obj", "Room.Obj", "room.ply"])
def test_textures_appear_the_right_way_round(tmp_path, name):
    mesh = poster()
    mesh.export(tmp_path / name, name[-3:].lower())
    if name.endswith("ply"):  # a PLY names its texture in a comment
        mesh.visual.material.image.save(tmp_path / "picture.png")
        data = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(
            data.replace(b"element vertex", b"comment TextureFile picture.png\nelement vertex")
        )
    quarters = from_the_middle(tmp_path / name)[[70, 70, 170, 170], [80, 240, 80, 240]]
    assert ((quarters > 128) == (np.array([RED, GREEN, BLUE, YELLOW]) > 0)).all()


@pytest.mark.parametrize("name", ["room.PLY", "room.glb", "room.obj"])
def test_vertex_colours_appear(walled, tmp_path, name):
    mesh = walled(2, 2, 2.5)
    mesh.visual.vertex_colors = np.where(mesh.vertices[:, :1] < 0, RED, BLUE).astype(np.uint8)
    mesh.export(tmp_path / name, name[-3:].lower())
    rgb = from_the_middle(tmp_path / name)
    assert rgb[120, 20].argmax() == 0 and rgb[120, 300].argmax() == 2


def test_a_missing_texture_is_reported(tmp_path):
    poster().export(tmp_path / "room.obj")
    (texture,) = tmp_path.glob("*.png")
    texture.unlink()
    assert texture.name in load_scene(tmp_path / "room.obj").warnings[0]


def test_a_damaged_texture_is_refused(tmp_path):
    poster().export(tmp_path / "room.obj")
    next(tmp_path.glob("*.png")).write_bytes(b"not a picture")
    with pytest.raises(NavLensError, match="cannot be decoded"):
        load_scene(tmp_path / "room.obj")


@pytest.mark.parametrize("up", ["y", "z"])
def test_either_up_axis_stands_upright_and_can_be_overridden(two_storeys, walled, tmp_path, up):
    for name, mesh, height_m in (("house", two_storeys, 5.5), ("corridor", walled(5, 0.8, 2.6), 2.7)):
        path = tmp_path / f"{name}.glb"
        mesh.copy().apply_transform(TO_Z_UP if up == "z" else np.eye(4)).export(path)
        scene = load_scene(path)
        assert scene.up == up and scene.start_position[1] == pytest.approx(0, abs=0.01)
        assert scene.mesh.vertices.max(0) == pytest.approx(mesh.bounds[1], abs=1e-4)
        sideways = load_scene(path, up="z" if up == "y" else "y")
        assert np.ptp(sideways.mesh.vertices[:, 2]) == pytest.approx(height_m)


@pytest.mark.parametrize("like_a_scan", [False, True])
def test_the_stairs_lead_to_the_upper_floor(two_storeys, tmp_path, like_a_scan):
    mesh, turn = two_storeys.copy(), trimesh.transformations.rotation_matrix(0.5 * like_a_scan, (0, 1, 0))
    if like_a_scan:
        mesh = mesh.subdivide_to_size(0.35).apply_transform(turn)
        mesh.merge_vertices()
        mesh.vertices += np.random.default_rng(0).normal(0, 0.008, mesh.vertices.shape)
    mesh.export(tmp_path / "house.ply")
    simulator = Simulator(scene := load_scene(tmp_path / "house.ply"))
    below, above = trimesh.transform_points([(-2.5, 0, -3), (-2.5, 2.7, 3)], turn)
    assert scene.walkable.points[:, 1].max() < 2.8  # not the roof
    assert simulator.geodesic(below, above) == pytest.approx(2.1 + np.hypot(3.9, 2.7), rel=0.05)
    assert simulator.geodesic(above - (0, 2.7, 0), above) > 10
    simulator.reset(below, heading_of(above - below))
    for _ in range(24):
        simulator.step(Action.FORWARD)
        assert not simulator.truth().collided
    assert simulator.truth().position == pytest.approx(above, abs=0.05)
    assert (floor_plan(scene, 2.7).image != floor_plan(scene).image).any()


def test_the_body_decides_what_it_fits_under_and_between(walled, tmp_path):
    beam, posts = (
        [(-2, 1.1, -1), (2, 2.5, -0.9)],
        [[(-2, 0, 1), (-0.16, 2.5, 1.1)], [(0.16, 0, 1), (2, 2.5, 1.1)]],
    )
    walled(2, 3, 2.5, beam, *posts).export(tmp_path / "room.ply")
    scene = load_scene(tmp_path / "room.ply")
    for body, passes in ((Body(), [False, True]), (Body(radius_m=0.18, height_m=0.88), [True, False])):
        simulator = Simulator(scene, body)
        assert [np.isfinite(simulator.geodesic(np.zeros(3), np.array([0, 0, z]))) for z in (-2, 2)] == passes


@pytest.mark.parametrize(
    ("file", "up", "floor_y"),
    [
        ("mesh-aws-house/small_house.glb", "y", 0),
        ("mesh-habitat-test/simple_room.glb", "z", 0.145),
        ("mesh-habitat-test/simple_room_old.glb", "z", 0.145),
    ],
)
def test_public_meshes_open(shared_data, file, up, floor_y):
    scene = load_scene(shared_data(file))
    assert (
        scene.up == up and scene.start_position[1] == pytest.approx(floor_y, abs=0.01) and not scene.warnings
    )
    assert np.isfinite(scene.walkable.field(scene.start_position).distances_m).sum() * 0.05**2 > 90
    assert (Simulator(scene, people=2).view(160, 120).depth_m > 0).mean() > 0.3


def test_basis_textures_name_the_download_to_use(tmp_path):
    def as_basis(gltf):
        gltf["images"][0]["mimeType"] = "image/x-basis"
        gltf["textures"][0] = {"extensions": {"GOOGLE_texture_basis": {"source": 0}}}

    (tmp_path / "x.basis.glb").write_bytes(
        edited(poster().export(file_type="glb"), as_basis).replace(b"\x89PNG", b"sB\x13\0")
    )
    with pytest.raises(NavLensError, match='HM3D, use the "glb" download'):
        load_scene(tmp_path / "x.basis.glb")


def test_compressed_geometry_is_refused(tmp_path):
    required = {"extensionsRequired": ["KHR_draco_mesh_compression"]}
    (tmp_path / "x.glb").write_bytes(
        edited(poster().export(file_type="glb"), lambda gltf: gltf.update(required))
    )
    with pytest.raises(NavLensError, match="without mesh compression"):
        load_scene(tmp_path / "x.glb")


@pytest.mark.parametrize("suffix", ["glb", "obj", "ply", "stl"])
@pytest.mark.parametrize("damage", ["empty", "noise", "cut"])
def test_junk_is_refused_by_name(tmp_path, suffix, damage):
    whole = io.BytesIO()
    trimesh.creation.icosphere().export(whole, suffix)
    data = {"empty": b"", "noise": np.random.default_rng(0).bytes(999), "cut": whole.getvalue()[:900]}[damage]
    (tmp_path / f"junk.{suffix}").write_bytes(data)
    with pytest.raises(NavLensError, match=f"junk.{suffix}"):
        load_scene(tmp_path / f"junk.{suffix}")


@pytest.mark.parametrize(
    ("scale", "remedy"), [(1000, "Scale it to metres"), (0.01, "in metres"), (1e30, "metres")]
)
def test_the_wrong_units_are_refused(walled, tmp_path, scale, remedy):
    walled(3, 4, 2.5).apply_scale(scale).export(tmp_path / "room.ply")
    with pytest.raises(NavLensError, match=remedy):
        load_scene(tmp_path / "room.ply")


def test_a_point_cloud_is_refused(tmp_path):
    trimesh.PointCloud(np.eye(3)).export(tmp_path / "cloud.ply")
    with pytest.raises(NavLensError, match="point cloud"):
        load_scene(tmp_path / "cloud.ply")


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_FACES"])
def test_a_mesh_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(mesh_files, limit, 3)
    poster().export(tmp_path / "room.glb")
    with pytest.raises(NavLensError, match="the limit is"):
        load_scene(tmp_path / "room.glb")


def test_a_changed_file_is_read_again(walled, tmp_path):
    for mesh in (walled(2, 2, 2.5), walled(3, 2, 2.5, [(0, 0, 0), (1, 1, 1)])):
        mesh.export(tmp_path / "room.ply")
        assert len(load_scene(tmp_path / "room.ply").mesh.faces) == len(mesh.faces)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"{text}# Küche\n".encode("cp1252"),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", "  ").encode(),
        lambda text: text.replace("f 1 2 3 4", "f -5 -4 -3 -2").encode(),
        lambda text: text.replace("v 9 9 9\nf 1 2 3 4", "f -4 -3 -2 -1\nv 9 9 9").encode(),
        lambda text: text.replace("\nv 2 0 3", "\n  v 2 0 3").encode(),
        lambda text: ("# mtllib old.mtl\n" + text.replace("\n", " # note\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
    ],
    ids=["crlf", "bom", "cp1252", "tab", "pad", "relative", "mixed", "indent", "comments", "utf16", "cr"],
)
def test_an_obj_reads_the_same_however_it_was_saved(tmp_path, save):
    (tmp_path / "floor.obj").write_bytes(save("v -2 0 -3\nv -2 0 3\nv 2 0 3\nv 2 0 -3\nv 9 9 9\nf 1 2 3 4\n"))
    scene = load_scene(tmp_path / "floor.obj")
    assert np.abs(scene.mesh.vertices).tolist() == [[2, 0, 3]] * 6 and not scene.warnings


@pytest.mark.parametrize("folder", ["", ".\\", "C:\\Users\\me\\"])
def test_each_material_of_an_obj_keeps_its_own_look(tmp_path, folder):
    Image.new("RGB", (8, 8), RED).save(tmp_path / "red wall.jpg")
    (tmp_path / "room.mtl").write_text(
        f"newmtl wall\nmap_Kd {folder}red wall.jpg\nnewmtl floor\nKd 0 0 1\n", "utf-8-sig"
    )
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in poster().vertices)
    faces = "usemtl wall\nf 1/1 2/1 3/1 4/1\nusemtl floor\nf 1 5 6 2\n"
    (tmp_path / "room.obj").write_text(f"mtllib room.mtl\n{vertices}vt 0.5 0.5\n{faces}")
    rgb = from_the_middle(tmp_path / "room.obj")
    assert ((rgb[[120, 235], 160] > 128) == (np.array([RED, BLUE]) > 0)).all()
    Image.new("RGB", (16, 16), BLUE).save(tmp_path / "red wall.jpg")  # and the OBJ itself stays as it was
    assert ((from_the_middle(tmp_path / "room.obj")[120, 160] > 128) == (np.array(BLUE) > 0)).all()


def test_an_obj_is_read_again_when_a_file_that_it_names_changes_and_only_then(tmp_path):
    (tmp_path / "room.mtl").write_text("newmtl wall\nmap_Kd textures/wall.bmp\n")
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in poster().vertices)
    faces = "usemtl wall\nf 1/1 2/1 3/1 4/1\nf 1/1 5/1 6/1 2/1\n"
    (path := tmp_path / "room.obj").write_text(f"mtllib room.mtl\n{vertices}vt 0.5 0.5\n{faces}")
    assert "textures/wall.bmp" in load_scene(path).warnings[0]
    (tmp_path / "textures").mkdir()
    for side, color in ((8, RED), (16, BLUE)):
        Image.new("RGB", (side, side), color).save(tmp_path / "textures/wall.bmp")
        assert ((from_the_middle(path)[120, 160] > 128) == (np.array(color) > 0)).all()
    scene = load_scene(path)
    Image.new("RGB", (8, 8)).save(tmp_path / "holiday.png")
    assert load_scene(path) is scene


def test_a_relative_index_before_the_first_vertex_is_refused(tmp_path):
    (tmp_path / "x.obj").write_text("v 0 0 0\nv 0 0 4\nv 4 0 4\nf -4 -2 -1\nv 4 0 0\n")
    with pytest.raises(NavLensError, match="index -4"):
        load_scene(tmp_path / "x.obj")
