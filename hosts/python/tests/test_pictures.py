"""What `render` draws, against the exact picture."""

import functools
from typing import Any

import numpy as np
import pytest

import reference
import tidemark
from reference import HEIGHT, WIDTH, Array, are_equal, psnr

VIEWMATS, KS = reference.cameras(4)


@functools.cache
def exact(index: int) -> reference.Exact:
    return reference.render(reference.splats(), VIEWMATS[index], KS[index])


def test_rolled_off_centre_cameras_are_exact(renderer: tidemark.Renderer, scan: tidemark.Scan) -> None:
    out = renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)
    median = renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT, depth="median").depth
    assert [array.shape for array in out] == [(4, HEIGHT, WIDTH, 3), (4, HEIGHT, WIDTH), (4, HEIGHT, WIDTH)]
    assert all(array.dtype == np.float32 and array.flags.carray and array.flags.owndata for array in out)
    for index in range(4):
        expected = exact(index)
        assert psnr(out.rgb[index], expected.rgb) >= 50
        assert psnr(out.alpha[index], expected.alpha) >= 50
        is_covered = expected.alpha > 0.2
        assert np.abs(out.depth[index] - expected.expected_depth)[is_covered].mean() < 2e-3
        assert not out.depth[index][out.alpha[index] == 0].any()
        assert np.isclose(median[index], expected.median_depth, rtol=1e-3).mean() > 0.99


def test_backgrounds_show_through(renderer: tidemark.Renderer, scan: tidemark.Scan) -> None:
    backgrounds = np.random.default_rng(3).random((4, 3))
    out = renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT, backgrounds=backgrounds)
    for index, background in enumerate(backgrounds):
        expected = exact(index)
        assert psnr(out.rgb[index], expected.rgb + (1 - expected.alpha)[..., None] * background) >= 50
        assert psnr(out.alpha[index], expected.alpha) >= 50


def test_the_near_plane_and_the_sh_degree_hold_for_one_call(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    arrays = reference.splats()
    arrays["sh_degree"] = 1
    out = cpu.render(scan, VIEWMATS[0], KS[0], WIDTH, HEIGHT, near_plane=3, sh_degree=1)
    assert psnr(out.rgb[0], reference.render(arrays, VIEWMATS[0], KS[0], near=3).rgb) >= 50
    assert psnr(cpu.render(scan, VIEWMATS[0], KS[0], WIDTH, HEIGHT).rgb[0], exact(0).rgb) >= 50


def test_final_colours_are_drawn_as_they_are(cpu: tidemark.Renderer) -> None:
    arrays = reference.splats()
    arrays["colors"] = np.random.default_rng(4).random((300, 3), np.float32)
    arrays["sh_degree"] = None
    out = cpu.render(tidemark.Scan.from_arrays(**arrays), VIEWMATS[0], KS[0], WIDTH, HEIGHT)
    assert psnr(out.rgb[0], reference.render(arrays, VIEWMATS[0], KS[0]).rgb) >= 50


def opencv(point: Array) -> Array:
    x, y = point[:2] / point[2]
    rr = x * x + y * y
    radial = 1 + 0.15 * rr + 0.03 * rr * rr
    p1, p2 = 0.02, -0.01
    return np.array(
        [x * radial + 2 * p1 * x * y + p2 * (rr + 2 * x * x), y * radial + p1 * (rr + 2 * y * y) + 2 * p2 * x * y]
    )


def fisheye(point: Array) -> Array:
    radius = np.hypot(*point[:2])
    theta = np.arctan2(radius, point[2])
    return np.asarray(point[:2] / radius * theta * (1 + 0.2 * theta**2))


def panorama(point: Array) -> Array:
    return np.array([np.arctan2(point[0], point[2]), np.arctan2(point[1], np.hypot(point[0], point[2]))])


WIDE_K = np.array([[42.0, 0, 40], [0, 38, 32], [0, 0, 1]])
ORTHO_K = np.array([[22.0, 0, 45], [0, 18, 28], [0, 0, 1]])
PANORAMA_K = np.array([[WIDTH / 2 / np.pi, 0, WIDTH / 2], [0, HEIGHT / np.pi, HEIGHT / 2], [0, 0, 1]])
LENSES: dict[str, tuple[dict[str, Any], Array, reference.Lens | None, bool]] = {
    "opencv": ({"radial_coeffs": [0.15, 0.03], "tangential_coeffs": [[0.02, -0.01]]}, WIDE_K, opencv, False),
    "fisheye": ({"camera_model": "fisheye", "radial_coeffs": [0.2, 0, 0, 0]}, WIDE_K, fisheye, True),
    "ortho": ({"camera_model": "ortho"}, ORTHO_K, lambda point: point[:2], False),
    "equirectangular": ({"camera_model": "equirectangular"}, PANORAMA_K, panorama, True),
    "distance": ({"order": "distance"}, KS[0], None, True),
}


@functools.cache
def exact_through(name: str) -> Array:
    _, K, lens, by_distance = LENSES[name]
    return reference.render(reference.splats(sh_degree=0), VIEWMATS[0], K, lens=lens, by_distance=by_distance).rgb


@pytest.mark.parametrize("name", LENSES)
def test_each_lens_follows_its_formula(renderer: tidemark.Renderer, name: str) -> None:
    options, K, _, _ = LENSES[name]
    scan = tidemark.Scan.from_arrays(**reference.splats(sh_degree=0))
    assert psnr(renderer.render(scan, VIEWMATS[0], K, WIDTH, HEIGHT, **options).rgb[0], exact_through(name)) >= 50


def test_a_budget_draws_a_coarser_picture(renderer: tidemark.Renderer) -> None:
    scan = tidemark.Scan.from_arrays(**reference.splats(4000, 0))
    draw = functools.partial(renderer.render, scan, VIEWMATS[:2], KS[:2], WIDTH, HEIGHT)
    whole = draw()
    assert 20 < psnr(draw(budget=1500).rgb, whole.rgb) < 50
    assert are_equal(draw(), whole)


def test_any_number_of_threads_and_views_gives_the_same_bits(scan: tidemark.Scan) -> None:
    viewmats, Ks = reference.cameras(12)
    alone = tidemark.Renderer("cpu", threads=1)
    expected = alone.render(scan, viewmats, Ks, WIDTH, HEIGHT)
    for threads in (2, 3, 8):
        assert are_equal(tidemark.Renderer("cpu", threads=threads).render(scan, viewmats, Ks, WIDTH, HEIGHT), expected)
    assert np.array_equal(alone.render(scan, viewmats[5], Ks[5], WIDTH, HEIGHT).rgb, expected.rgb[5:6])
