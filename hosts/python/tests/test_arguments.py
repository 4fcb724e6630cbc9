"""What `render` takes, and what it refuses."""

import pickle
from typing import Any

import numpy as np
import pytest

import reference
import tidemark
from reference import HEIGHT, WIDTH, Array, are_equal

VIEWMATS, KS = (array.astype(np.float32) for array in reference.cameras(2))


class Tensor:
    """Behaves as PyTorch's does."""

    def __init__(self, values: Array, requires_grad: bool) -> None:
        self.values = values
        self.requires_grad = requires_grad

    def detach(self) -> "Tensor":
        return Tensor(self.values, False)

    def __array__(self) -> Array:
        if self.requires_grad:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")
        return self.values


def test_any_array_will_do(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    expected = cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)
    forms: list[Any] = [
        lambda array: array.astype(np.float64),
        lambda array: array.astype(">f4"),
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: array.tolist(),
        lambda array: Tensor(array, requires_grad=True),
        np.asfortranarray,
    ]
    for form in forms:
        assert are_equal(cpu.render(scan, form(VIEWMATS), form(KS), WIDTH, HEIGHT), expected)
        arrays: Any = {key: value if key == "sh_degree" else form(value) for key, value in reference.splats().items()}
        assert are_equal(cpu.render(tidemark.Scan.from_arrays(**arrays), VIEWMATS, KS, WIDTH, HEIGHT), expected)


def test_one_k_serves_all_views_and_there_may_be_none(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    expected = cpu.render(scan, VIEWMATS, KS[[0, 0]], WIDTH, HEIGHT)
    assert are_equal(cpu.render(scan, VIEWMATS, KS[0], WIDTH, HEIGHT), expected)
    assert cpu.render(scan, VIEWMATS[:0], KS[:0], 4, 3).rgb.shape == (0, 3, 4, 3)


def changed(array: Array, index: Any, value: Any) -> Array:
    copy = array.copy()
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("viewmats", VIEWMATS[:, :3], r"shape \(C, 4, 4\) or \(4, 4\), not \(2, 3, 4\)"),
        ("viewmats", [[1, 2], [3]], "not an array"),
        ("viewmats", None, "real numbers"),
        ("viewmats", changed(VIEWMATS, (1, 0, 3), np.nan), r"\[1, 0, 3\] is nan"),
        ("viewmats", changed(VIEWMATS, (1, 0), 2 * VIEWMATS[1, 0]), r"\[1\] is not rigid: it scales"),
        ("viewmats", changed(VIEWMATS, (0, 0), -VIEWMATS[0, 0]), "mirrors"),
        ("viewmats", VIEWMATS.transpose(0, 2, 1), "transposed"),
        ("Ks", np.tile(KS, (2, 1, 1)), "shape"),
        ("Ks", changed(KS, (1, 0, 0), 0), r"\[1\] is singular"),
        ("Ks", changed(KS, (1, 2, 2), 0), "last row"),
        ("Ks", changed(KS, (0, 0, 1), 3), "skew"),
        ("Ks", changed(KS, (0, 0, 2), np.inf), "finite"),
        ("width", 0, "from 1"),
        ("width", 100_000, "8192"),
        ("height", -1, "from 1"),
        ("height", 10**30, "from 1"),
        ("camera_model", "ftheta", "one of"),
        ("radial_coeffs", [0.1] * 7, "at most 6"),
        ("tangential_coeffs", np.zeros((3, 2)), "shape"),
        ("backgrounds", [255, 255, 255], "from 0 to 1"),
        ("near_plane", 0, "from"),
        ("near_plane", np.nan, "from"),
        ("sh_degree", -1, "from 0"),
        ("depth", "far", "one of"),
        ("order", "random", "one of"),
        ("budget", 0, "from 1"),
    ],
)
def test_a_mistake_is_named(cpu: tidemark.Renderer, scan: tidemark.Scan, name: str, value: Any, message: str) -> None:
    arguments: dict[str, Any] = {"viewmats": VIEWMATS, "Ks": KS, "width": WIDTH, "height": HEIGHT, name: value}
    with pytest.raises(ValueError, match=f"^{name}.*{message}"):
        cpu.render(scan, **arguments)


def test_a_wrong_type_is_named(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    wrong: Any = "64"
    with pytest.raises(TypeError, match=r"^width"):
        cpu.render(scan, VIEWMATS, KS, wrong, HEIGHT)
    with pytest.raises(TypeError, match=r"^subject"):
        cpu.render(wrong, VIEWMATS, KS, WIDTH, HEIGHT)
    with pytest.raises(ValueError, match=r"^backend"):
        tidemark.Renderer(wrong)
    with pytest.raises(ValueError, match=r"^threads"):
        tidemark.Renderer("cpu", threads=10**6)


def test_more_than_memory_holds_is_refused_at_once(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    with pytest.raises(MemoryError, match="fewer at a time"):
        cpu.render(scan, np.broadcast_to(np.eye(4), (10**9, 4, 4)), KS[0], 4096, 4096)


def test_extreme_cameras_give_finite_pictures(renderer: tidemark.Renderer, scan: tidemark.Scan) -> None:
    Ks = [changed(KS[0], ([0, 1], [0, 1]), focal) for focal in ([1e-5, 1e-5], [1e11, 1e11], [1e-5, 1e11])]
    Ks += [changed(KS[0], (0, 2), 1e11), KS[0]]
    viewmats = [VIEWMATS[0]] * 4 + [changed(VIEWMATS[0], (2, 3), 1e11)]
    out = renderer.render(scan, viewmats, Ks, 17, 1, near_plane=1e-12)
    assert all(np.isfinite(array).all() for array in out)


def test_renderers_and_scans_can_be_pickled(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    renderer, copy = pickle.loads(pickle.dumps((cpu, scan)))
    assert (renderer.backend, renderer.threads) == ("cpu", 2)
    assert are_equal(renderer.render(copy, VIEWMATS, KS, WIDTH, HEIGHT), cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT))
