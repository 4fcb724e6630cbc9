"""Turns gsplat's camera arguments into the views that the native module takes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _native

if TYPE_CHECKING:
    from ._native import View

CameraModel: TypeAlias = Literal["pinhole", "ortho", "fisheye", "equirectangular"]

_COEFFICIENT_COUNTS = {"pinhole": (6, 2), "fisheye": (4, 0)}
"""The most radial and tangential coefficients that a model takes."""
_LEAST_FOCAL = 1e-6
_TOLERANCE = 1e-5
"""For the entries of a matrix that must be 0 or 1."""


def size(width: int, height: int) -> tuple[int, int]:
    """Checks the size of a frame."""
    sides = _arguments.integer("width", width, 1), _arguments.integer("height", height, 1)
    _native.check_size(*sides)
    return sides


def views(
    viewmats: ArrayLike,
    Ks: ArrayLike,
    camera_model: CameraModel,
    radial_coeffs: ArrayLike | None,
    tangential_coeffs: ArrayLike | None,
) -> list[View]:
    """One for each of `viewmats`. The other arrays are given once for all, or once for each."""
    model = _arguments.choice("camera_model", camera_model, get_args(CameraModel))
    poses = _poses(viewmats).reshape(-1, 4, 4)
    count = len(poses)
    calibrations = np.broadcast_to(_calibrations(Ks, count), (count, 3, 3))
    radial_count, tangential_count = _COEFFICIENT_COUNTS.get(model, (0, 0))
    radial = np.zeros((count, 6))
    tangential = np.zeros((count, 2))
    _fill(radial[:, :radial_count], "radial_coeffs", radial_coeffs, model)
    _fill(tangential[:, :tangential_count], "tangential_coeffs", tangential_coeffs, model)
    return [
        {
            "viewmat": pose,
            "focal": (K[0][0], K[1][1]),
            "principal": (K[0][2], K[1][2]),
            "model": model,
            "radial": k,
            "tangential": p,
        }
        for pose, K, k, p in zip(
            poses.tolist(), calibrations.tolist(), radial.tolist(), tangential.tolist(), strict=True
        )
    ]


def _poses(viewmats: ArrayLike) -> _arguments.Doubles:
    poses = _arguments.finite("viewmats", viewmats, ("C", 4, 4), (4, 4))
    is_affine = np.abs(poses[..., 3, :] - [0, 0, 0, 1]).max(axis=-1) <= _TOLERANCE
    _arguments.require("viewmats", is_affine, "must have the last row (0, 0, 0, 1); is it transposed?")
    _arguments.require_rotations("viewmats", poses[..., :3, :3])
    return poses


def _calibrations(Ks: ArrayLike, count: int) -> _arguments.Doubles:
    K = _arguments.finite("Ks", Ks, (count, 3, 3), (1, 3, 3), (3, 3))
    focal = np.minimum(K[..., 0, 0], K[..., 1, 1])
    _arguments.require("Ks", focal >= _LEAST_FOCAL, "is singular or mirrors: fx and fy must be above 0")
    is_affine = np.abs(K[..., 2, :] - [0, 0, 1]).max(axis=-1) <= _TOLERANCE
    _arguments.require("Ks", is_affine, "must have the last row (0, 0, 1); is it transposed?")
    skew = np.maximum(np.abs(K[..., 0, 1]), np.abs(K[..., 1, 0]))
    _arguments.require("Ks", skew <= _TOLERANCE * focal, "has skew, which cannot be drawn")
    return K


def _fill(out: _arguments.Doubles, name: str, value: ArrayLike | None, model: str) -> None:
    """Coefficients that are left out stay zero."""
    if value is None:
        return
    count, most = out.shape
    given = _arguments.finite(name, value, (count, "K"), (1, "K"), ("K",))
    if given[..., most:].any():
        raise ValueError(f"{name}: camera_model={model!r} takes {f'at most {most}' if most else 'none'}")
    out[:, : given.shape[-1]] = given[..., :most]
