"""Calibrated cameras, and the files that hold them."""

from __future__ import annotations

import dataclasses
import logging
import math
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native, _views
from ._arguments import Path
from ._scan import Scan
from ._views import CameraModel

if TYPE_CHECKING:
    from ._native import View


@dataclasses.dataclass(frozen=True, eq=False)
class Camera:
    """One camera, in gsplat's conventions. `dataclasses.replace` makes a changed copy.

    Attributes:
        viewmat: (4, 4), from the scan's or the world's coordinates to x right, y down and z forward.
        K: (3, 3) intrinsics, in pixels. The first pixel's centre is (0.5, 0.5).
        width: In pixels.
        height: In pixels.
        camera_model: As for `Renderer.render`.
        radial_coeffs: Likewise.
        tangential_coeffs: Likewise.
        name: The photo's name less its extension, as a relative path that stays inside any folder. No two cameras
            of a file have the same. It may hold "/".
        photo: The photo's path as the file gives it, which may be any text.
    """

    viewmat: NDArray[np.float64]
    K: NDArray[np.float64]
    width: int
    height: int
    camera_model: CameraModel = "pinhole"
    radial_coeffs: NDArray[np.float64] | None = None
    tangential_coeffs: NDArray[np.float64] | None = None
    name: str = ""
    photo: str = ""


def load_cameras(
    path: Path,
    scan: Scan | Path | None = None,
    *,
    scale: float = 1.0,
    align: bool | Path = True,
    photo_size: tuple[int, int] | None = None,
) -> list[Camera]:
    """Reads a 3DGS cameras.json, a COLMAP model or a Nerfstudio transforms.json.

    The cameras are in the coordinates of the scan's file. If their poses had to be moved for that, the logger
    "tidemark" says how, at the level INFO.

    Args:
        path: The file, or the folder of a model, a dataset or a training run.
        scan: The scan that they are for. Nerfstudio's poses need it, to find the run that moved them.
        scale: Multiplies each size and its intrinsics. A size past a frame's limits is made to fit them.
        align: False leaves Nerfstudio's poses as they are written. A path names the run's
            dataparser_transforms.json, or its folder.
        photo_size: The width and height of a photo that is missing, if the file states none.

    Raises:
        OSError: The file cannot be read.
        ValueError: It is damaged, or holds no cameras.
    """
    scan_path = scan.path if isinstance(scan, Scan) else scan
    if photo_size is not None:
        width, height = _arguments.array("photo_size", photo_size, (2,)).tolist()
        photo_size = _arguments.integer("photo_size", width, 1), _arguments.integer("photo_size", height, 1)
    listed, note = _native.read_cameras(
        _arguments.path("path", path),
        {
            "scan": None if scan_path is None else _arguments.path("scan", scan_path),
            "run": None if isinstance(align, bool) else _arguments.path("align", align),
            "as_written": align is False,
            "photo_size": photo_size,
            "scale": _arguments.positive("scale", scale),
        },
    )
    if note:
        logging.getLogger("tidemark").info("%s", note)
    return [from_view(view, width, height, name, photo) for name, photo, (width, height), view in listed]


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0)) -> NDArray[np.float64]:
    """The (4, 4) viewmat of a level camera at `eye` that faces `target`. For a bare scan, `up` is `scan.up`."""
    position = _arguments.finite("eye", eye, (3,))
    forward = _arguments.finite("target", target, (3,)) - position
    if not forward.any():
        raise ValueError("target must differ from eye")
    forward /= math.hypot(*forward)
    right = np.cross(forward, _arguments.finite("up", up, (3,)))
    if math.hypot(*right) < 1 / _arguments.LARGEST:
        raise ValueError("up must not lie along the line from eye to target")
    right /= math.hypot(*right)
    viewmat = np.eye(4)
    viewmat[:3, :3] = right, np.cross(forward, right), forward
    viewmat[:3, 3] = -viewmat[:3, :3] @ position
    return viewmat


def intrinsics(width: int, height: int, fov: float = 50.0) -> NDArray[np.float64]:
    """The (3, 3) K of a centred pinhole with square pixels, and a vertical field of view of `fov` degrees."""
    width, height = _views.size(width, height)
    focal = height / 2 / math.tan(math.radians(_arguments.number("fov", fov, 0.01, 179)) / 2)
    return np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])


def from_view(view: View, width: int, height: int, name: str = "", photo: str = "") -> Camera:
    """A camera that the native module has described."""
    (fx, fy), (cx, cy) = view["focal"], view["principal"]
    radial = view["radial"][:4] if view["model"] == "fisheye" else view["radial"]
    return Camera(
        viewmat=np.array(view["viewmat"]),
        K=np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        width=width,
        height=height,
        camera_model=cast(CameraModel, view["model"]),
        radial_coeffs=np.array(radial) if any(radial) else None,
        tangential_coeffs=np.array(view["tangential"]) if any(view["tangential"]) else None,
        name=name,
        photo=photo,
    )


def to_view(name: str, camera: Camera) -> View:
    """Checks a camera, and describes it to the native module."""
    if not isinstance(camera, Camera):
        raise TypeError(f"{name} must be a Camera, not {type(camera).__name__}")
    try:
        _views.size(camera.width, camera.height)
        viewmat = _arguments.array("viewmat", camera.viewmat, (4, 4))
        return _views.views(viewmat, camera.K, camera.camera_model, camera.radial_coeffs, camera.tangential_coeffs)[0]
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
