"""Worlds of scans, models, shapes and water."""

from pathlib import Path

import numpy as np
import pytest

import reference
import tidemark
import writers
from reference import HEIGHT, WIDTH, are_equal, psnr

K = tidemark.intrinsics(WIDTH, HEIGHT)
ABOVE = tidemark.look_at([0, 2, 4], [0, 0, 0])

POND = """version = 1
[light]
azimuth = 40
[water]
clarity = 2
[lens]
exposure = 1.5
[[entity]]
name = "ball"
shape = "sphere"
colour = "E5402A"
position = [1, 0.5, 0]
float = 0.3
[[entity]]
model = "triangle.gltf"
colour = "20A040"
rotation = [10, 20, 30]
scale = [0.5, 1, 1]
[[entity]]
scan = "cloud.ply"
parent = "ball"
position = [-2, 1, 0]
scale = 0.4
"""


def build_pond(folder: Path) -> tuple[tidemark.World, tidemark.Entity]:
    world = tidemark.World()
    world.set_light(azimuth=40)
    world.set_water(clarity=2)
    world.set_lens(exposure=1.5)
    ball = world.add_shape("sphere", color="E5402A", position=[1, 0.5, 0], density=0.3)
    world.add_model(folder / "triangle.gltf", color="20A040", rotation=[10, 20, 30], scale=[0.5, 1, 1])
    world.add_scan(folder / "cloud.ply", parent=ball, position=[-2, 1, 0], scale=0.4)
    return world, ball


@pytest.fixture
def folder(scan: tidemark.Scan, tmp_path: Path) -> Path:
    scan.save(tmp_path / "cloud.ply")
    writers.triangle(tmp_path / "triangle.gltf")
    (tmp_path / "pond.toml").write_text(POND)
    return tmp_path


def test_a_built_world_is_the_one_that_its_scene_file_gives(
    renderer: tidemark.Renderer, cpu: tidemark.Renderer, folder: Path
) -> None:
    built, ball = build_pond(folder)
    loaded = tidemark.load_world(folder / "pond.toml")
    for _ in range(30):
        built.step()
    loaded.seek(0.5)
    assert built.time == pytest.approx(0.5)
    assert np.array_equal(ball.matrix, loaded.named["ball"].matrix)
    assert ball.matrix[1, 3] < 0.4
    viewmats = [ABOVE, tidemark.look_at([3, 1, 2], [0, 0, 0], up=[0.3, 1, 0])]
    out = renderer.render(built, viewmats, K, WIDTH, HEIGHT)
    assert psnr(out.rgb, cpu.render(loaded, viewmats, K, WIDTH, HEIGHT).rgb) >= 45
    assert out.alpha.min() == 1


def test_a_seek_undoes_a_ripple() -> None:
    world = tidemark.World()
    world.set_water()
    world.seek(2.5)
    calm = world.water_height(0.2, 0)
    world.seek(2.2)
    world.ripple(0, 0)
    world.step(0.3)
    assert world.water_height(0.2, 0) != calm
    world.seek(2.5)
    assert world.water_height(0.2, 0) == calm


def test_entities_move_and_go(cpu: tidemark.Renderer) -> None:
    world = tidemark.World()
    viewmat = tidemark.look_at([0, 0, 5], [0, 0, 0])

    def depth() -> float:
        return float(cpu.render(world, viewmat, K, WIDTH, HEIGHT).depth[0, HEIGHT // 2, WIDTH // 2])

    box = world.add_shape("box", color=[1, 0, 0])
    child = world.add_shape("box", parent=box, position=[-2, 0, 0])
    assert depth() == pytest.approx(4.5, abs=1e-3)
    box.position = [0, 0, 1]
    assert depth() == pytest.approx(3.5, abs=1e-3)
    box.rotation = [0, 90, 0]
    box.scale = 0.5
    assert depth() == pytest.approx(2.75, abs=1e-3)
    np.testing.assert_allclose(child.matrix[:3, 3], [0, 0, 2], atol=1e-6)
    np.testing.assert_allclose(box.rotation @ [1, 0, 0], [0, 0, -1], atol=1e-6)
    box.remove()
    assert depth() == 0
    with pytest.raises(ValueError, match="removed"):
        child.position = np.zeros(3)


def test_a_placed_camera_sees_what_it_saw_of_the_file(cpu: tidemark.Renderer, folder: Path) -> None:
    scan = tidemark.load(folder / "cloud.ply")
    (viewmat,), (calibration,) = reference.cameras(1)
    world = tidemark.World()
    entity = world.add_scan(scan, up_axis="z", position=[4, 5, 6], rotation=[0, 30, 0])
    camera = world.place(tidemark.Camera(viewmat, calibration, WIDTH, HEIGHT))
    np.testing.assert_allclose(camera.viewmat @ entity.matrix, viewmat, atol=1e-5)
    (_, placed), (_, framed) = cpu.render_cameras(world, [camera, world.camera(64, 48)])
    assert psnr(placed.rgb, cpu.render(scan, viewmat, calibration, WIDTH, HEIGHT).rgb[0]) >= 50
    assert framed.alpha.mean() > 0.1


def test_a_call_leaves_a_scene_as_it_was(cpu: tidemark.Renderer, folder: Path) -> None:
    world = tidemark.load_world(folder / "cloud.ply")
    camera = world.camera()
    before = cpu.render(world, ABOVE, K, WIDTH, HEIGHT)
    np.testing.assert_allclose(before.rgb[0, 0, 0] * 255, [0x07, 0x08, 0x0F], atol=0.1)
    other = cpu.render(world, ABOVE, K, WIDTH, HEIGHT, backgrounds=[0, 0.5, 0], sh_degree=0, budget=256)
    assert other.rgb[0, 0, 0].tolist() == [0, 0.5, 0]
    assert np.array_equal(world.camera().viewmat, camera.viewmat)
    assert are_equal(cpu.render(world, ABOVE, K, WIDTH, HEIGHT), before)


def test_what_cannot_work_is_refused_by_name(cpu: tidemark.Renderer, tmp_path: Path) -> None:
    world = tidemark.World()
    with pytest.raises(ValueError, match=r"^density needs water"):
        world.add_shape("box", density=0.5)
    with pytest.raises(ValueError, match="no water"):
        world.ripple(0, 0)
    with pytest.raises(ValueError, match=r"^wind_speed"):
        world.set_water(wind_speed=50)
    with pytest.raises(ValueError, match=r"^scale"):
        world.add_shape("box", scale=0)
    with pytest.raises(ValueError, match=r"^parent"):
        world.add_shape("box", parent=tidemark.World().add_shape("box"))
    with pytest.raises(ValueError, match=r"^seconds"):
        world.step(-1)
    with pytest.raises(FileNotFoundError):
        world.add_shape("box", texture=tmp_path / "missing.png")
    (tmp_path / "a.toml").write_text("version = 1\n[water]\ndeph = 2")
    with pytest.raises(ValueError, match=r"a\.toml:3: unknown key"):
        tidemark.load_world(tmp_path / "a.toml")

    water = tidemark.load_world("water")
    with pytest.raises(ValueError, match="fisheye"):
        cpu.render(water, [ABOVE, ABOVE], K, WIDTH, HEIGHT, camera_model="fisheye")


def test_the_surface_and_the_bed_can_be_asked_for() -> None:
    world = tidemark.World()
    world.set_water(seabed=False, wind_speed=4)
    world.add_shape("box", position=[0, -3, 0], scale=2)
    world.seek(2)
    points = np.array([[0, 0], [5, 1]])
    surface = world.water_surface(points)
    # water_height leaves out the shortest waves.
    assert np.allclose(surface.height, [world.water_height(x, z) for x, z in points], atol=2e-3)
    assert np.allclose(np.linalg.norm(surface.normal, axis=1), 1, atol=1e-4)
    assert surface.bed_depth[0] == pytest.approx(2, abs=0.05)
    assert np.isinf(surface.bed_depth[1])
    with pytest.raises(ValueError, match=r"^points"):
        world.water_surface([1, 2, 3])


def test_a_push_moves_a_floating_body_and_a_seek_undoes_it() -> None:
    world = tidemark.World()
    world.set_water(wave_height=0)
    crate = world.add_shape("box", density=0.5)
    world.step(1)
    crate.push([1000, 0, 0])
    world.step(1)
    assert crate.matrix[0, 3] > 0.3
    world.seek(2)
    assert abs(crate.matrix[0, 3]) < 0.01
    with pytest.raises(ValueError, match="float"):
        world.add_shape("box").push([1, 0, 0])
