"""Random splats and cameras, and their exact pictures: gsplat's formulas as they are written, in float64."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tidemark

Array: TypeAlias = NDArray[Any]
Lens: TypeAlias = Callable[[Array], Array]

WIDTH, HEIGHT = 83, 61


class Exact(NamedTuple):
    rgb: Array
    alpha: Array
    expected_depth: Array
    median_depth: Array


def splats(count: int = 300, sh_degree: int = 3, seed: int = 1) -> tidemark.SplatArrays:
    """A cloud about the origin, whose colours stay within 0 to 1."""
    random = np.random.default_rng(seed)
    colors = random.uniform(-0.1, 0.1, (count, (sh_degree + 1) ** 2, 3))
    colors[:, 0] = random.uniform(-0.9, 0.9, (count, 3))
    return {
        "means": random.uniform(-1, 1, (count, 3)).astype(np.float32),
        "quats": random.normal(size=(count, 4)).astype(np.float32),
        "scales": random.uniform(0.02, 0.15, (count, 3)).astype(np.float32),
        "opacities": random.uniform(0.1, 0.95, count).astype(np.float32),
        "colors": colors.astype(np.float32),
        "sh_degree": sh_degree,
    }


def rotation(quaternion: Array) -> Array:
    """From w, x, y and z, by Rodrigues's formula."""
    w, x, y, z = quaternion.astype(np.float64) / np.linalg.norm(quaternion.astype(np.float64))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.eye(3) + 2 * w * cross + 2 * cross @ cross)


def cameras(count: int, seed: int = 2) -> tuple[Array, Array]:
    """Viewmats that face the cloud at any roll, and Ks with fx ≠ fy and a principal point off the middle."""
    random = np.random.default_rng(seed)
    viewmats = np.tile(np.eye(4), (count, 1, 1))
    Ks = np.tile(np.eye(3), (count, 1, 1))
    for viewmat, K in zip(viewmats, Ks, strict=True):
        viewmat[:3, :3] = rotation(random.normal(size=4))
        viewmat[:3, 3] = random.uniform([-0.3, -0.3, 2.8], [0.3, 0.3, 3.5])
        K[[0, 1], [0, 1]] = random.uniform(50, 90, 2)
        K[:2, 2] = random.uniform(0.3, 0.7, 2) * [WIDTH, HEIGHT]
    return viewmats, Ks


def harmonics(direction: Array, degree: int) -> Array:
    """From the Legendre polynomials, so that it shares nothing with a table."""
    x, y, z = direction / np.linalg.norm(direction)
    values = []
    for band in range(degree + 1):
        for order in range(-band, band + 1):
            m = abs(order)
            norm = math.sqrt((2 * band + 1) / (4 * math.pi) * math.factorial(band - m) / math.factorial(band + m))
            around = complex(-x, -y) ** m * (math.sqrt(2) if m else 1)
            legendre = np.polynomial.Legendre.basis(band).deriv(m)(z)
            values.append(norm * legendre * (around.imag if order < 0 else around.real))
    return np.array(values)


def _jacobian(point: Array, K: Array, lens: Lens | None) -> Array:
    if lens is not None:
        return np.stack([(lens(point + step) - lens(point - step)) / 2e-6 for step in 1e-6 * np.eye(3)], axis=1)
    size = np.array([WIDTH, HEIGHT])
    focal, principal = K.diagonal()[:2], K[:2, 2]
    slope = np.clip(point[:2] / point[2], -(principal + 0.15 * size) / focal, (1.15 * size - principal) / focal)
    return np.asarray(np.column_stack([np.eye(2), -slope]) / point[2])


def render(
    arrays: tidemark.SplatArrays,
    viewmat: Array,
    K: Array,
    *,
    lens: Lens | None = None,
    near: float = 0.01,
    by_distance: bool = False,
) -> Exact:
    """`lens` maps a point of the camera's frame to the plane on which K acts. The default is a pinhole."""
    points = arrays["means"].astype(np.float64) @ viewmat[:3, :3].T + viewmat[:3, 3]
    depths = points[:, 2]
    pixels = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1) + 0.5
    rgb = np.zeros((HEIGHT, WIDTH, 3))
    transmittance = np.ones((HEIGHT, WIDTH))
    weighted_depth = np.zeros((HEIGHT, WIDTH))
    median = np.full((HEIGHT, WIDTH), np.inf)
    for index in np.argsort(np.linalg.norm(points, axis=1) if by_distance else depths):
        point = points[index]
        if point[2] <= near:
            continue
        axes = rotation(arrays["quats"][index]) * arrays["scales"][index]
        on_screen = K[:2, :2] @ _jacobian(point, K, lens) @ viewmat[:3, :3] @ axes
        conic = np.linalg.inv(on_screen @ on_screen.T + 0.3 * np.eye(2))
        offsets = pixels - K[:2, :2] @ (lens(point) if lens else point[:2] / point[2]) - K[:2, 2]
        alpha = np.minimum(arrays["opacities"][index] * np.exp(-(offsets @ conic * offsets).sum(axis=-1) / 2), 0.99)
        alpha[alpha < 1 / 255] = 0

        colour = arrays["colors"][index]
        if arrays["sh_degree"] is not None:
            basis = harmonics(viewmat[:3, :3].T @ point, arrays["sh_degree"])
            colour = np.maximum(basis @ colour[: len(basis)] + 0.5, 0)
        rgb += (transmittance * alpha)[..., None] * colour
        weighted_depth += transmittance * alpha * depths[index]
        transmittance *= 1 - alpha
        median[np.isinf(median) & (transmittance < 0.5)] = depths[index]
    return Exact(rgb, 1 - transmittance, weighted_depth / np.maximum(1 - transmittance, 1e-10), median)


def psnr(found: Array, expected: Array) -> float:
    assert found.shape == expected.shape
    assert expected.std() > 0.02, "the picture must show something"
    return -10 * math.log10(np.mean((found - expected) ** 2) + 1e-20)


def are_equal(first: tidemark.Rendering, second: tidemark.Rendering) -> bool:
    return all(np.array_equal(one, other) for one, other in zip(first, second, strict=True))
