"""Draws scans and worlds into NumPy arrays."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _camera, _native, _views
from ._camera import Camera
from ._locks import Guard
from ._scan import Scan
from ._views import CameraModel
from ._warnings import warn
from ._world import World

if TYPE_CHECKING:
    from ._native import RenderOptions, Shots

_PIXEL_BYTES = 20
"""Colour, alpha and depth."""
_VIEW_BYTES = 2048
"""A camera, on its way to the native module."""
_BATCH_BYTES = 256 << 20
_BATCH_VIEWS_PER_THREAD = 8


class Rendering(NamedTuple):
    """Float32 pictures, top row first. `render` gives them for C views, and `render_cameras` for one, with no C axis.

    Attributes:
        rgb: (C, H, W, 3) display colour over the background, from 0 to 1.
        alpha: (C, H, W) coverage, whatever the background.
        depth: (C, H, W), along the camera's z axis. For a fisheye or a panorama it is the distance from the eye.
    """

    rgb: NDArray[np.float32]
    alpha: NDArray[np.float32]
    depth: NDArray[np.float32]


class Renderer:
    """A backend and its threads. Keep one, since it caches what it has last drawn.

    Threads take turns at a renderer. In a forked child, the CPU backend starts new threads by itself, and a GPU
    raises RuntimeError.

    Args:
        backend: "auto" takes a real GPU if there is one, and else the CPU.
        adapter: Part of a GPU's name.
        threads: By default there is one for each core. Pictures are the same with any number.

    Raises:
        RuntimeError: The backend cannot run here.
    """

    def __init__(
        self,
        backend: Literal["auto", "cpu", "wgpu", "vulkan"] = "auto",
        *,
        adapter: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._again = functools.partial(Renderer, backend, adapter=adapter, threads=threads)
        name = _arguments.choice("backend", backend, ["auto", "cpu", "wgpu", "vulkan"])
        if name != "cpu" and _native.is_device_select_noisy():
            os.environ["NODEVICE_SELECT"] = "1"
        native = _native.Renderer(name, adapter, _arguments.threads(threads))
        self._backend = native.backend
        self._device = native.device
        self._threads = native.threads
        self._adapter = adapter
        self._guard = Guard()
        self._session: _Session | None = _Session(native)

    @property
    def backend(self) -> str:
        """The backend that it draws with: "cpu", "wgpu" or "vulkan"."""
        return self._backend

    @property
    def device(self) -> str:
        """The name of the GPU, or of the CPU's architecture."""
        return self._device

    @property
    def threads(self) -> int:
        """How many threads it draws with."""
        return self._threads

    def render(
        self,
        subject: Scan | World,
        viewmats: ArrayLike,
        Ks: ArrayLike,
        width: int,
        height: int,
        *,
        camera_model: CameraModel = "pinhole",
        radial_coeffs: ArrayLike | None = None,
        tangential_coeffs: ArrayLike | None = None,
        backgrounds: ArrayLike | None = None,
        near_plane: float = 0.01,
        sh_degree: int | None = None,
        depth: Literal["ED", "median"] = "ED",
        order: Literal["depth", "distance"] = "depth",
        budget: int | None = None,
    ) -> Rendering:
        """Draws C views, in the conventions of gsplat's `rasterization`.

        An array may be anything that NumPy can read, such as a list or a PyTorch tensor on the CPU. Those that
        describe the cameras may leave out their C axis, and then hold for all.

        Args:
            subject: A scan, in its file's coordinates, or a world.
            viewmats: (C, 4, 4) rigid transforms from the subject to x right, y down and z forward. One matrix of
                (4, 4) makes C one.
            Ks: (C, 3, 3) intrinsics. The first pixel's centre is (0.5, 0.5).
            width: In pixels, up to 8192.
            height: Likewise. The area is at most that of 4096×4096.
            camera_model: For "ortho", focal lengths are in pixels to a unit. "equirectangular" shows the whole
                sphere, whatever `Ks` are.
            radial_coeffs: OpenCV's k1, k2 and so on: up to (C, 6) for a pinhole, and (C, 4) for a fisheye.
            tangential_coeffs: (C, 2), OpenCV's p1 and p2, for a pinhole.
            backgrounds: (C, 3) colours from 0 to 1. The default is black, or a scene's own.
            near_plane: Nothing at this depth or less is drawn.
            sh_degree: The highest SH band to draw. The default is all.
            depth: "ED" is the expected depth, and 0 where nothing is drawn. "median" is where transmittance falls
                below a half, and infinite where it never does.
            order: Splats are sorted by "depth", as in training, or by "distance", which does not pop as a camera
                turns.
            budget: The most splats to draw in a view, from levels of detail. The default is exact, or a scene's own.

        Raises:
            ValueError: An argument is wrong, or the camera model cannot draw what the world holds.
            MemoryError: The pictures would not fit in memory.
            OSError: A part of a streamed scan cannot be read.
            RuntimeError: The GPU has failed. The next call opens it again.
        """
        options = _options(subject, near_plane, sh_degree, depth, order, budget)
        width, height = _views.size(width, height)
        poses = _arguments.array("viewmats", viewmats, ("C", 4, 4), (4, 4))
        count = math.prod(poses.shape[:-2])
        _check_memory(count, width, height)
        views = _views.views(poses, Ks, camera_model, radial_coeffs, tangential_coeffs)
        colours = None if backgrounds is None else _backgrounds("backgrounds", backgrounds, count)
        return self._draw(subject, {"views": views, "width": width, "height": height, "backgrounds": colours}, options)

    def render_cameras(
        self,
        subject: Scan | World,
        cameras: Iterable[Camera],
        *,
        background: ArrayLike | None = None,
        near_plane: float = 0.01,
        sh_degree: int | None = None,
        depth: Literal["ED", "median"] = "ED",
        order: Literal["depth", "distance"] = "depth",
        budget: int | None = None,
    ) -> Iterator[tuple[Camera, Rendering]]:
        """Yields each camera with its picture. The cameras may differ in size and model.

        It draws a batch ahead, so a long list takes little memory; do not change a world meanwhile. At the end it
        warns if most cameras saw nothing. The options are those of `render`, with one `background` for all.
        """
        options = _options(subject, near_plane, sh_degree, depth, order, budget)
        colour = None if background is None else _backgrounds("background", background, 1)
        return self._draw_cameras(subject, list(cameras), colour, options)

    def _draw_cameras(
        self, subject: Scan | World, cameras: list[Camera], background: list[list[float]] | None, options: RenderOptions
    ) -> Iterator[tuple[Camera, Rendering]]:
        views = [_camera.to_view(f"cameras[{index}]", camera) for index, camera in enumerate(cameras)]
        blank = 0
        for batch in _batches(cameras, self._threads):
            shots: Shots = {
                "views": [views[index] for index in batch],
                "width": cameras[batch[0]].width,
                "height": cameras[batch[0]].height,
                "backgrounds": None if background is None else background * len(batch),
            }
            for index, rgb, alpha, depth in zip(batch, *self._draw(subject, shots, options), strict=True):
                blank += not alpha.any()
                yield cameras[index], Rendering(rgb, alpha, depth)
        if 2 * blank > len(cameras):
            cause = "Nerfstudio moves its poses in training, so give load_cameras the scan, or the run as `align`"
            warn([f"{blank} of {len(cameras)} cameras see nothing: they may not be in the scan's coordinates. {cause}"])

    def _draw(self, subject: Scan | World, shots: Shots, options: RenderOptions) -> Rendering:
        shape = len(shots["views"]), shots["height"], shots["width"]
        out = Rendering(np.empty((*shape, 3), np.float32), np.empty(shape, np.float32), np.empty(shape, np.float32))
        with self._guard.lock:
            if self._session is None or self._session.process != os.getpid():
                self._session = _Session(_native.Renderer(self._backend, self._adapter, self._threads))
            with self._session.stage(subject) as world:
                try:
                    notes = self._session.native.render(world, shots, options, out)
                except RuntimeError:
                    self._session = None
                    raise
        warn(notes, depth=2)
        return out

    def __repr__(self) -> str:
        return f"<tidemark.Renderer: {self._backend} on {self._device}, {self._threads} threads>"

    def __reduce__(self) -> tuple[Callable[[], Renderer], tuple[()]]:
        return self._again, ()


class _Session:
    """What a renderer makes anew after a fork or a failure."""

    def __init__(self, native: _native.Renderer) -> None:
        self.native = native
        self.process = os.getpid()
        self._scan_world = _native.World()

    def stage(self, subject: Scan | World) -> contextlib.AbstractContextManager[_native.World]:
        """The world in which a subject is drawn."""
        if isinstance(subject, World):
            return subject._turn()
        self._scan_world.show_only(subject._native)
        return contextlib.nullcontext(self._scan_world)


def _options(
    subject: object, near_plane: float, sh_degree: int | None, depth: str, order: str, budget: int | None
) -> RenderOptions:
    if not isinstance(subject, Scan | World):
        raise TypeError(f"subject must be a Scan or a World, not {type(subject).__name__}")
    return {
        "near_plane": _arguments.positive("near_plane", near_plane),
        "sh_degree": None if sh_degree is None else _arguments.integer("sh_degree", sh_degree, 0, 4),
        "budget": None if budget is None else _arguments.integer("budget", budget, 1),
        "median_depth": _arguments.choice("depth", depth, ["ED", "median"]) == "median",
        "by_distance": _arguments.choice("order", order, ["depth", "distance"]) == "distance",
    }


def _backgrounds(name: str, value: ArrayLike, count: int) -> list[list[float]]:
    colours = _arguments.finite(name, value, (count, 3), (1, 3), (3,))
    _arguments.require(name, ((colours >= 0) & (colours <= 1)).all(axis=-1), "must be from 0 to 1")
    rows: list[list[float]] = np.broadcast_to(colours, (count, 3)).tolist()
    return rows


def _check_memory(count: int, width: int, height: int) -> None:
    """Linux may grant more than it has, and kill the process once that is touched. Windows refuses it."""
    needed = count * (width * height * _PIXEL_BYTES + _VIEW_BYTES)
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        raise MemoryError(
            f"{count} views of {width}x{height} take {needed / 1e9:.0f} GB, which is more than this machine has:"
            " draw fewer at a time, as render_cameras does"
        )


def _batches(cameras: list[Camera], threads: int) -> Iterator[list[int]]:
    """The indices of runs of cameras that have one size."""
    sizes = [(camera.width, camera.height) for camera in cameras]
    for (width, height), run in itertools.groupby(range(len(cameras)), sizes.__getitem__):
        fitting = max(_BATCH_BYTES // (width * height * _PIXEL_BYTES), 1)
        while batch := list(itertools.islice(run, min(fitting, _BATCH_VIEWS_PER_THREAD * threads))):
            yield batch
