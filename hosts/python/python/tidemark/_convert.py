"""Converts scans from file to file."""

import numbers
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _arguments, _native
from ._arguments import Path, UpAxis
from ._warnings import warn

_FLOATER_NEIGHBOURS = 16


class Converted(NamedTuple):
    """What `convert` wrote: the number of splats, and their highest SH band."""

    splats: int
    sh_degree: int


def convert(
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    up_axis: UpAxis | Sequence[UpAxis | None] | None = None,
    crop: ArrayLike | None = None,
    crop_sphere: ArrayLike | None = None,
    sh_degree: int = 3,
    scale: float = 1.0,
    rotate: ArrayLike = (0, 0, 0),
    translate: ArrayLike = (0, 0, 0),
    remove_floaters: bool | int = False,
    keep: float | None = None,
    threads: int | None = None,
) -> Converted:
    """Merges, edits and thins scans, as `tidemark convert` does. The edits apply in the order of the arguments.

    Each input is turned to the up axis of the output's format. After an error or Ctrl-C, whatever was at `output` is
    as it was.

    Args:
        inputs: One scan's file or folder, or several.
        output: A .ply, .compressed.ply, .spz, .sog or .glb file; DIR/meta.json; or DIR/lod-meta.json for streamed
            SOG.
        up_axis: The axis that points up in all inputs, or in each, whatever the files say.
        crop: (x0, y0, z0, x1, y1, z1): keeps the splats in this box, in each input's own coordinates.
        crop_sphere: (x, y, z, radius), likewise.
        sh_degree: The highest SH band to keep.
        scale: A factor about the origin.
        rotate: A (3, 3) matrix, or degrees about x, y and z, of which z applies first.
        translate: A vector along the first input's axes.
        remove_floaters: Removes the splats that have fewer neighbours than this. True is 16.
        keep: Merges splats until this fraction (a float) or this number (an int) is left.
        threads: By default there is one for each core.

    Raises:
        OSError: A file cannot be read or written.
        ValueError: An input is damaged, or nothing is left to write.
    """
    names = [inputs] if isinstance(inputs, str | bytes | os.PathLike) else list(inputs)
    paths = [_arguments.path("inputs", name) for name in names]
    axes = [up_axis] * len(paths) if up_axis is None or isinstance(up_axis, str) else list(up_axis)
    if len(axes) != len(paths):
        raise ValueError("up_axis must be one axis for all inputs, or one for each")
    if isinstance(remove_floaters, bool):
        remove_floaters *= _FLOATER_NEIGHBOURS
    keep_count = _arguments.integer("keep", keep, 1) if isinstance(keep, numbers.Integral) else None
    keep_fraction = None if keep is None or keep_count else _arguments.number("keep", keep, 1e-9, 1)

    splats, sh_degree, notes = _native.convert(
        list(zip(paths, axes, strict=True)),
        _arguments.path("output", output),
        {
            "crop": None if crop is None else _arguments.finite("crop", crop, (6,), (2, 3)).ravel().tolist(),
            "crop_sphere": None if crop_sphere is None else _sphere(crop_sphere),
            "sh_degree": _arguments.integer("sh_degree", sh_degree, 0, 3),
            "scale": _arguments.positive("scale", scale),
            "rotation": _arguments.rotation("rotate", rotate).tolist(),
            "translation": _arguments.finite("translate", translate, (3,)).tolist(),
            "floater_neighbours": _arguments.integer("remove_floaters", remove_floaters, 0) or None,
            "keep_fraction": keep_fraction,
            "keep_count": keep_count,
        },
        _arguments.threads(threads),
    )
    warn(notes)
    return Converted(splats, sh_degree)


def _sphere(value: ArrayLike) -> list[float]:
    x, y, z, radius = _arguments.finite("crop_sphere", value, (4,)).tolist()
    return [x, y, z, _arguments.positive("crop_sphere's radius", radius)]
