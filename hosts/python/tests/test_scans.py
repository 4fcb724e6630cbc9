"""Scans from arrays and files, and `convert`."""

import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import reference
import tidemark
from reference import HEIGHT, WIDTH, are_equal, psnr

VIEWMATS, KS = reference.cameras(2)


def assert_close(found: Any, expected: Any, tolerance: float) -> None:
    assert found["sh_degree"] == expected["sh_degree"]
    for key in ("means", "quats", "scales", "opacities", "colors"):
        assert found[key].dtype == np.float32
        np.testing.assert_allclose(found[key], expected[key], rtol=tolerance, atol=tolerance / 4)


def test_arrays_come_back_to_the_bit_whatever_is_done_to_them() -> None:
    given = reference.splats()
    scan = tidemark.Scan.from_arrays(**given)
    given["scales"][:] = 0
    scan.to_arrays()["colors"][:] = 0
    assert (len(scan), scan.sh_degree, scan.path) == (300, 3, None)
    assert_close(scan.to_arrays(), reference.splats(), 0)


def test_ply_keeps_the_order_and_the_precision(tmp_path: Path) -> None:
    tidemark.Scan.from_arrays(**reference.splats(), up_axis="z", antialiased=True).save(tmp_path / "a.ply")
    scan = tidemark.load(tmp_path / "a.ply")
    assert (scan.up.tolist(), scan.antialiased) == ([0, 0, 1], True)
    assert_close(scan.to_arrays(), reference.splats(), 1e-6)


def test_a_save_that_viewers_will_turn_warns(tmp_path: Path) -> None:
    scan = tidemark.Scan.from_arrays(**reference.splats(), up_axis="-y")
    assert scan.up_axis == "-y"
    with pytest.warns(tidemark.TidemarkWarning, match="another up axis"):
        scan.save(tmp_path / "a.glb")


def test_bytes_are_colours_up_to_255() -> None:
    arrays = reference.splats()
    arrays["colors"] = np.full((300, 3), 51, np.uint8)
    arrays["sh_degree"] = None
    np.testing.assert_allclose(tidemark.Scan.from_arrays(**arrays).to_arrays()["colors"], 0.2)


def test_a_georeferenced_scan_keeps_its_doubles(tmp_path: Path) -> None:
    arrays = reference.splats()
    arrays["means"] = arrays["means"].astype(np.float64) + 5e6
    with pytest.warns(tidemark.TidemarkWarning, match="too far off"):
        tidemark.Scan.from_arrays(**arrays).save(tmp_path / "a.ply")
    assert np.array_equal(tidemark.load(tmp_path / "a.ply").to_arrays(double_means=True)["means"], arrays["means"])


@pytest.mark.parametrize(
    ("name", "decibels"),
    [("a.ply", 60), ("a.glb", 60), ("a.spz", 40), ("a.compressed.ply", 40), ("a.sog", 36), ("a/meta.json", 36)],
)
def test_the_same_cameras_fit_every_format(
    cpu: tidemark.Renderer, scan: tidemark.Scan, tmp_path: Path, name: str, decibels: int
) -> None:
    scan.save(str(tmp_path / name))
    loaded = tidemark.load(tmp_path / name)
    expected = cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT).rgb
    for copy in (loaded, tidemark.Scan.from_arrays(**loaded.to_arrays()), pickle.loads(pickle.dumps(loaded))):
        assert psnr(cpu.render(copy, VIEWMATS, KS, WIDTH, HEIGHT).rgb, expected) >= decibels


def test_a_streamed_scan_is_read_as_views_need_it(
    cpu: tidemark.Renderer, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    tidemark.Scan.from_arrays(**reference.splats(20_000, 0)).save(folder / "lod-meta.json")
    monkeypatch.chdir(tmp_path)
    place = tidemark.load(folder.name)
    broken = tidemark.load(folder)
    monkeypatch.chdir(folder)
    assert len(place) == 20_000
    whole = cpu.render(tidemark.Scan.from_arrays(**place.to_arrays()), VIEWMATS, KS, WIDTH, HEIGHT)
    assert psnr(cpu.render(place, VIEWMATS, KS, WIDTH, HEIGHT).rgb, whole.rgb) >= 50
    assert 20 < psnr(cpu.render(place, VIEWMATS, KS, WIDTH, HEIGHT, budget=8000).rgb, whole.rgb) < 50

    (folder / "0_0" / "quats.webp").unlink()
    with pytest.raises(OSError, match="quats"):
        cpu.render(broken, VIEWMATS, KS, WIDTH, HEIGHT)
    with pytest.warns(tidemark.TidemarkWarning, match="coarser level"):
        cpu.render(broken, VIEWMATS, KS, WIDTH, HEIGHT, budget=100_000)


def test_splats_that_cannot_be_drawn_are_counted(cpu: tidemark.Renderer) -> None:
    arrays = reference.splats(3)
    arrays["means"][0] = np.nan
    arrays["quats"][1:] = 0
    with pytest.warns(tidemark.TidemarkWarning, match="3 of 3 splats") as caught:
        scan = tidemark.Scan.from_arrays(**arrays)
    assert caught[0].filename == __file__
    empty = tidemark.Scan.from_arrays(**reference.splats(0))
    out = cpu.render(scan, VIEWMATS, KS, 8, 8)
    assert not out.alpha.any()
    assert are_equal(out, cpu.render(empty, VIEWMATS, KS, 8, 8, budget=1000))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("means", np.zeros((300, 2))),
        ("quats", np.ones((299, 4))),
        ("scales", np.full((300, 3), -4.0)),
        ("opacities", np.full(300, -2.0)),
        ("colors", np.zeros((300, 4, 3))),
        ("colors", np.zeros((300, 3))),
        ("sh_degree", 4),
        ("up_axis", "x"),
    ],
)
def test_a_wrong_array_is_named(name: str, value: Any) -> None:
    arrays: dict[str, Any] = {**reference.splats(), name: value}
    with pytest.raises(ValueError, match=f"^{name}"):
        tidemark.Scan.from_arrays(**arrays)


def test_bad_files_raise_the_usual_errors(scan: tidemark.Scan, tmp_path: Path) -> None:
    path = tmp_path / "a.spz"
    for read in (tidemark.load, tidemark.load_model, tidemark.load_world, tidemark.load_cameras):
        with pytest.raises(FileNotFoundError) as caught:
            read(path)
        assert caught.value.filename == str(path)
    with pytest.raises(FileNotFoundError):
        scan.save(tmp_path / "nowhere" / "a.ply")
    with pytest.raises(ValueError, match="must end in"):
        scan.save(tmp_path / "a.txt")

    scan.save(path)
    loaded = tidemark.load(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"a\.spz"):
        tidemark.load(path)
    with pytest.raises(OSError, match="has changed"):
        loaded.to_arrays()


def test_convert_merges_and_edits(scan: tidemark.Scan, tmp_path: Path) -> None:
    source, output = tmp_path / "a.ply", tmp_path / "b.ply"
    scan.save(source)
    done = tidemark.convert(
        [source, source],
        output,
        crop=[0, -1, -1, 1, 1, 1],
        sh_degree=1,
        scale=2,
        rotate=[0, 0, 90],
        translate=[0, 0, 5],
    )
    x, y, z = reference.splats()["means"].T
    expected = np.column_stack([-2 * y, 2 * x, 2 * z + 5])[x >= 0]
    assert done == (2 * len(expected), 1)
    np.testing.assert_allclose(tidemark.load(output).to_arrays()["means"], np.tile(expected, (2, 1)), atol=1e-5)

    assert tidemark.convert(source, output, keep=0.25).splats == 75
    assert tidemark.convert(str(source), output, keep=100).splats == 100
    assert tidemark.convert(source, output, crop_sphere=[0, 0, 0, 1]).splats == (x * x + y * y + z * z <= 1).sum()
    tidemark.convert(source, output, up_axis="y")
    np.testing.assert_allclose(tidemark.load(output).to_arrays()["means"], np.column_stack([x, -y, -z]), atol=1e-6)
    with pytest.raises(ValueError, match="replace the input"):
        tidemark.convert(source, source)
    with pytest.raises(ValueError, match=r"^keep"):
        tidemark.convert(source, output, keep=25.0)


def test_convert_removes_a_floater(tmp_path: Path) -> None:
    arrays = reference.splats(3000, 0)
    arrays["means"][0] = 50
    tidemark.Scan.from_arrays(**arrays).save(tmp_path / "a.ply")
    tidemark.convert(tmp_path / "a.ply", tmp_path / "b.ply", remove_floaters=True)
    assert tidemark.load(tmp_path / "b.ply").bounds.max() <= 1
