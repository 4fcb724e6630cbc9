"""Scans: from files and from arrays, and back."""

from __future__ import annotations

import functools
import glob
import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import Path, UpAxis
from ._warnings import warn

if TYPE_CHECKING:
    from ._native import Arrays

_MAX_SH_DEGREE = 3
_AXES: tuple[UpAxis, ...] = ("y", "z", "-y", "-z")


class SplatArrays(TypedDict):
    """Splats as keyword arguments for `Scan.from_arrays`, or for gsplat's `rasterization`."""

    means: NDArray[np.floating]
    quats: NDArray[np.float32]
    scales: NDArray[np.float32]
    opacities: NDArray[np.float32]
    colors: NDArray[np.float32]
    sh_degree: int | None


class _File:
    """A scan's file or folder, as it was when it was loaded."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp = self._read_stamp()

    def _read_stamp(self) -> list[tuple[int, int]]:
        is_folder = os.path.isdir(self.path)
        files = glob.glob(os.path.join(glob.escape(self.path), "*meta.json")) if is_folder else [self.path]
        return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, sorted(files))]

    def check(self) -> None:
        if self._read_stamp() != self._stamp:
            raise OSError(f"{self.path} has changed since it was loaded: load it again")

    def pack(self, threads: int = 0) -> _native.Scan:
        return _native.Scan.load(self.path, threads)

    def read(self) -> Arrays:
        self.check()
        arrays = _native.read_arrays(self.path)
        count = len(arrays["opacities"])
        arrays["means"] = arrays["means"].reshape(count, 3)
        arrays["quats"] = arrays["quats"].reshape(count, 4)
        arrays["scales"] = arrays["scales"].reshape(count, 3)
        arrays["colors"] = arrays["colors"].reshape(count, -1, 3)
        return arrays


class _Memory:
    """A copy of the arrays that a scan was made from."""

    def __init__(self, arrays: Arrays, up_axis: UpAxis | None, antialiased: bool) -> None:
        self._arrays = arrays
        self._up_axis = up_axis
        self._antialiased = antialiased

    def pack(self) -> _native.Scan:
        return _native.Scan.pack(self._arrays, self._up_axis, self._antialiased)

    def read(self) -> Arrays:
        return self._arrays


class Scan:
    """Gaussian splats, packed for drawing. Get one from `load` or `Scan.from_arrays`.

    A scan never changes, so threads and forked processes can share it. One from a file is pickled as its path.
    """

    def __init__(self, source: _File | _Memory, native: _native.Scan) -> None:
        self._source = source
        self._native = native

    @staticmethod
    def from_arrays(
        means: ArrayLike,
        quats: ArrayLike,
        scales: ArrayLike,
        opacities: ArrayLike,
        colors: ArrayLike,
        sh_degree: int | None = None,
        *,
        up_axis: UpAxis | None = None,
        antialiased: bool = False,
    ) -> Scan:
        """Makes a scan from arrays in gsplat's layout, which it copies.

        A splat with a NaN, an infinity or a zero quaternion is not drawn, and a warning counts those.

        Args:
            means: (N, 3).
            quats: (N, 4), with w first. They need not be normalised.
            scales: (N, 3) standard deviations, not their logarithms.
            opacities: (N,) or (N, 1), from 0 to 1, not their logits.
            colors: (N, 3) colours, from 0 to 1 or as uint8, or (N, K, 3) SH coefficients with band 0 first.
            sh_degree: The highest band to keep, up to 3. By default it follows from K.
            up_axis: The axis that a world turns upward, and that a saved PLY states. By default a world does not
                turn the scan.
            antialiased: Whether it was trained with Mip-Splatting's filter.
        """
        centres = _arguments.array("means", means, ("N", 3))
        count = len(centres)
        colours, sh_degree = _colours(colors, sh_degree, count)
        arrays: Arrays = {
            "means": centres.astype(np.float64, order="C"),
            "quats": _floats(_arguments.array("quats", quats, (count, 4))),
            "scales": _floats(_arguments.array("scales", scales, (count, 3))),
            "opacities": _floats(_arguments.array("opacities", opacities, (count,), (count, 1)).reshape(count)),
            "colors": colours,
            "sh_degree": sh_degree,
        }
        if (arrays["scales"] < 0).any():
            raise ValueError("scales must not be negative: apply exp to a trainer's logarithms")
        if (arrays["opacities"] < 0).any():
            raise ValueError("opacities must not be negative: apply a sigmoid to a trainer's logits")
        source = _Memory(arrays, up_axis, bool(antialiased))
        return _warn_of_dropped(Scan(source, source.pack()))

    def to_arrays(self, *, double_means: bool = False) -> SplatArrays:
        """The splats as new float32 arrays in gsplat's layout, in their first order.

        A scan from arrays gives back the very values that it was given. A scan from a file reads that file again, so
        it loses nothing to packing, and gives (N, K, 3) SH coefficients. `up_axis` and `antialiased` are not among
        them, so pass those to `from_arrays` too.

        Args:
            double_means: Gives `means` as float64, which a georeferenced scan needs.

        Raises:
            OSError: The file is gone, or has changed.
        """
        arrays = self._source.read()
        is_shared = isinstance(self._source, _Memory)
        return {
            "means": arrays["means"].astype(np.float64 if double_means else np.float32, copy=is_shared),
            "quats": arrays["quats"].astype(np.float32, copy=is_shared),
            "scales": arrays["scales"].astype(np.float32, copy=is_shared),
            "opacities": arrays["opacities"].astype(np.float32, copy=is_shared),
            "colors": arrays["colors"].astype(np.float32, copy=is_shared),
            "sh_degree": arrays["sh_degree"],
        }

    def save(self, path: Path) -> None:
        """Writes the splats at their full precision, in the format that the name gives, as for `convert`.

        Coordinates stay as they are, so the same cameras fit the file. `convert` instead turns a scan to each
        format's up axis. A warning says when viewers will take another axis for up. After an error, whatever was at
        `path` is as it was.
        """
        output = _arguments.path("path", path)
        warn(self._native.save(self._source.read(), output))

    @property
    def path(self) -> str | None:
        """The file or folder that it was loaded from, if any."""
        return self._source.path if isinstance(self._source, _File) else None

    @property
    def sh_degree(self) -> int:
        """Its highest SH band."""
        return self._native.sh_degree

    @property
    def antialiased(self) -> bool:
        """Whether it is drawn with Mip-Splatting's filter."""
        return self._native.antialiased

    @property
    def up(self) -> NDArray[np.float64]:
        """The direction that its file states to be up, or that its format usually has."""
        return np.array(self._native.up)

    @property
    def up_axis(self) -> UpAxis:
        """The axis that is nearest to `up`, as `from_arrays` takes it."""
        return _AXES[int(np.argmax([*self.up[1:], *-self.up[1:]]))]

    @property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 3): the corners of the box around the centres, or of a streamed scan's coarsest level."""
        return np.array(self._native.bounds)

    def __len__(self) -> int:
        return self._native.count

    def __repr__(self) -> str:
        return f"<tidemark.Scan of {len(self)} splats, SH degree {self.sh_degree}>"

    def __reduce__(self) -> tuple[Callable[[], Scan], tuple[()]]:
        return functools.partial(_unpickle, self._source), ()


def load(path: Path, *, threads: int | None = None) -> Scan:
    """Loads a scan: PLY, compressed PLY, SPZ, SOG, .splat, .ksplat or glTF, or the folder of a SOG.

    Of a streamed SOG it reads only the coarsest level. The rest is read as views need it.

    Args:
        path: The file or folder.
        threads: How many decode it. By default there is one for each core.

    Raises:
        OSError: The file cannot be read.
        ValueError: It is damaged, or is not a scan.
    """
    source = _File(_arguments.path("path", path))
    return _warn_of_dropped(Scan(source, source.pack(_arguments.threads(threads))))


def _unpickle(source: _File | _Memory) -> Scan:
    if isinstance(source, _File):
        source.check()
    return Scan(source, source.pack())


def _warn_of_dropped(scan: Scan) -> Scan:
    if dropped := scan._native.dropped:
        total = dropped + len(scan)
        warn([f"{dropped} of {total} splats are left out: they hold a NaN, an infinity or no rotation"], depth=2)
    return scan


def _floats(values: NDArray[np.generic]) -> NDArray[np.float32]:
    # What overflows becomes an infinity, and is dropped with a warning of its own.
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C")


def _colours(colors: ArrayLike, sh_degree: int | None, count: int) -> tuple[NDArray[np.float32], int | None]:
    """Returns just the coefficients that are kept, and their degree. Final colours have none."""
    given = _arguments.array("colors", colors, (count, 3), (count, "K", 3))
    if given.ndim == 2:
        if sh_degree is not None:
            raise ValueError(f"colors must have the shape ({count}, K, 3) if sh_degree is given")
        # Bytes are colours from 0 to 255, as in an image.
        return _floats(given / 255 if given.dtype == np.uint8 else given), None
    coefficients = given.shape[1]
    if sh_degree is None:
        if coefficients not in (1, 4, 9, 16):
            raise ValueError(f"colors has {coefficients} SH coefficients, not 1, 4, 9 or 16: give sh_degree")
        sh_degree = math.isqrt(coefficients) - 1
    sh_degree = _arguments.integer("sh_degree", sh_degree, 0, _MAX_SH_DEGREE)
    needed = (sh_degree + 1) ** 2
    if coefficients < needed:
        raise ValueError(f"colors has {coefficients} SH coefficients, and sh_degree={sh_degree} needs {needed}")
    return _floats(given[:, :needed]), sh_degree
