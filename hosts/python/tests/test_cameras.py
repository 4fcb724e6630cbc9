"""Camera files, and drawing straight from them."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import reference
import tidemark
import writers
from reference import HEIGHT, WIDTH, Array, psnr

VIEWMATS, KS = reference.cameras(2, seed=5)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("cameras.json", writers.inria_cameras),
        ("transforms.json", writers.nerfstudio_cameras),
        ("sparse/0", writers.colmap_cameras),
    ],
)
def test_each_format_gives_the_exact_pictures(
    cpu: tidemark.Renderer, tmp_path: Path, name: str, write: Callable[[Path, Array, Array], None]
) -> None:
    arrays = reference.splats(sh_degree=0)
    Ks = KS.copy()
    if name == "cameras.json":
        Ks[:, :2, 2] = WIDTH / 2, HEIGHT / 2
    write(tmp_path / name, VIEWMATS, Ks)
    pictures = cpu.render_cameras(tidemark.Scan.from_arrays(**arrays), tidemark.load_cameras(tmp_path))
    for index, (viewmat, K, (camera, out)) in enumerate(zip(VIEWMATS, Ks, pictures, strict=True)):
        assert camera.name.endswith(f"photo{index}")
        np.testing.assert_allclose(camera.viewmat, viewmat, atol=1e-9)
        np.testing.assert_allclose(camera.K, K)
        assert psnr(out.rgb, reference.render(arrays, viewmat, K).rgb) >= 50


def test_lenses_and_sizes_may_be_mixed(cpu: tidemark.Renderer, scan: tidemark.Scan, tmp_path: Path) -> None:
    writers.colmap_cameras(tmp_path / "a", VIEWMATS, KS, "OPENCV", "0.1 0.02 0.01 -0.01")
    writers.colmap_cameras(tmp_path / "b", VIEWMATS, KS, "OPENCV_FISHEYE", "0.1 0.02 0 0")
    first, _ = tidemark.load_cameras(tmp_path / "a")
    second, _ = tidemark.load_cameras(tmp_path / "b", scale=2)
    (_, distorted), (_, fisheye) = cpu.render_cameras(scan, [first, second], background=[1, 1, 1])

    k, p, white = [0.1, 0.02], [0.01, -0.01], [1, 1, 1]
    out = cpu.render(scan, VIEWMATS[0], KS[0], WIDTH, HEIGHT, radial_coeffs=k, tangential_coeffs=p, backgrounds=white)
    assert psnr(distorted.rgb, out.rgb[0]) >= 70
    K = np.diag([2, 2, 1]) @ KS[0]
    out = cpu.render(
        scan, VIEWMATS[0], K, 2 * WIDTH, 2 * HEIGHT, camera_model="fisheye", radial_coeffs=k, backgrounds=white
    )
    assert psnr(fisheye.rgb, out.rgb[0]) >= 70


def test_nerfstudio_poses_follow_their_run(tmp_path: Path) -> None:
    writers.nerfstudio_cameras(tmp_path / "transforms.json", VIEWMATS, KS)
    (tmp_path / "run").mkdir()
    run = {"transform": np.eye(4)[:3].tolist(), "scale": 0.5}
    (tmp_path / "run" / "dataparser_transforms.json").write_text(json.dumps(run))

    def distance(scan: Path | None, align: bool | Path = True) -> float:
        return float(tidemark.load_cameras(tmp_path / "transforms.json", scan, align=align)[0].viewmat[2, 3])

    assert distance(None, tmp_path / "run") == pytest.approx(VIEWMATS[0, 2, 3] / 2)
    assert distance(tmp_path / "run" / "splat.ply") == pytest.approx(VIEWMATS[0, 2, 3] / 2)
    assert distance(tmp_path / "run" / "splat.ply", False) == pytest.approx(VIEWMATS[0, 2, 3])


def test_cameras_that_see_nothing_are_reported(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    camera = tidemark.Camera(tidemark.look_at([0, 0, 5], [0, 0, 9]), tidemark.intrinsics(8, 8), 8, 8)
    with pytest.warns(tidemark.TidemarkWarning, match="40 of 40 cameras see nothing"):
        assert len(list(cpu.render_cameras(scan, [camera] * 40))) == 40
    with pytest.raises(ValueError, match=r"^cameras\[1\]: Ks is singular"):
        list(cpu.render_cameras(scan, [camera, dataclasses.replace(camera, K=np.zeros((3, 3)))]))
