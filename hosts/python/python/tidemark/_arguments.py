"""Checks arguments. Every error starts with the argument's name."""

import math
import operator
import os
from collections.abc import Sequence
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path: TypeAlias = str | os.PathLike[str]
UpAxis: TypeAlias = Literal["y", "-y", "z", "-z"]
Doubles: TypeAlias = NDArray[np.float64]
Shape: TypeAlias = tuple[int | str, ...]
"""A name, such as "N", stands for any length."""

LARGEST = 1e12
"""Lengths and times are within this of zero, as in a scene file."""
_MAX_THREADS = 1024
_ROTATION_TOLERANCE = 2e-3
"""It allows for a matrix that was written with three decimals."""


def path(name: str, value: Path) -> str:
    """An absolute path, so that files that are read later do not depend on the working folder."""
    try:
        text = os.fsdecode(value)
    except TypeError:
        raise TypeError(f"{name} must be a path, not {type(value).__name__}") from None
    if not text or "\0" in text:
        raise ValueError(f"{name} must be a path, not {text!r}")
    return text if os.path.isabs(text) else os.path.join(os.getcwd(), text)


def integer(name: str, value: SupportsIndex, least: int, most: int = 2**32 - 1) -> int:
    """A whole number within a range."""
    try:
        result = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not least <= result <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {result}")
    return result


def number(name: str, value: SupportsFloat, least: float = -LARGEST, most: float = LARGEST) -> float:
    """A number within a range."""
    if not isinstance(value, SupportsFloat):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    result = float(value)
    if not least <= result <= most:
        raise ValueError(f"{name} must be from {least:g} to {most:g}, not {result:g}")
    return result


def positive(name: str, value: SupportsFloat) -> float:
    """A length or a factor above zero."""
    return number(name, value, 1 / LARGEST)


def threads(value: int | None) -> int:
    """0 stands for one on each core."""
    return 0 if value is None else integer("threads", value, 1, _MAX_THREADS)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    """One of some words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def array(name: str, value: ArrayLike, *shapes: Shape) -> NDArray[Any]:
    """Real numbers in one of these shapes. Their type and their memory stay as they are."""
    # PyTorch does not hand over a tensor that is being trained.
    if getattr(value, "requires_grad", False):
        value = value.detach()  # type: ignore[union-attr]
    try:
        result = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array: {error}") from error
    if result.dtype.kind not in "fiu":
        raise ValueError(f"{name} must hold real numbers, not {result.dtype}")
    if not any(_fits(result.shape, shape) for shape in shapes):
        wanted = " or ".join(str(shape).replace("'", "") for shape in shapes)
        raise ValueError(f"{name} must have the shape {wanted}, not {result.shape}")
    return result


def _fits(found: tuple[int, ...], shape: Shape) -> bool:
    if len(found) != len(shape):
        return False
    return all(isinstance(wanted, str) or wanted == length for length, wanted in zip(found, shape, strict=True))


def finite(name: str, value: ArrayLike, *shapes: Shape) -> Doubles:
    """As `array`, in float64, and with no NaN or huge number."""
    result = array(name, value, *shapes).astype(np.float64)
    is_sound = np.abs(result) <= LARGEST
    if not is_sound.all():
        where = tuple(np.argwhere(~is_sound)[0].tolist())
        element = f"{name}{list(where)}" if where else name
        raise ValueError(f"{element} is {result[where]:g}: it must be finite, and within {LARGEST:g} of zero")
    return result


def require(name: str, is_right: np.bool_ | NDArray[np.bool_], rule: str) -> None:
    """Names the first of an argument's items that breaks a rule."""
    if not is_right.all():
        index = f"[{np.argmin(is_right)}]" if is_right.ndim else ""
        raise ValueError(f"{name}{index} {rule}")


def require_rotations(name: str, matrices: Doubles) -> None:
    """`matrices` has the shape (..., 3, 3)."""
    error = np.abs(matrices @ np.swapaxes(matrices, -1, -2) - np.eye(3)).max(axis=(-1, -2))
    require(name, error <= _ROTATION_TOLERANCE, "is not rigid: it scales or shears")
    require(name, np.linalg.det(matrices) > 0, "is not rigid: it mirrors")


def rotation(name: str, value: ArrayLike) -> Doubles:
    """A matrix, from one or from a scene file's Euler angles."""
    given = finite(name, value, (3,), (3, 3))
    if given.ndim == 2:
        require_rotations(name, given)
        return given
    matrix = np.eye(3)
    for axis, degrees in enumerate(given):
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        plane = [(axis + 1) % 3, (axis + 2) % 3]
        matrix[:, plane] = matrix[:, plane] @ [[cosine, -sine], [sine, cosine]]
    return matrix


def colour(name: str, value: str | ArrayLike) -> list[int]:
    """Three bytes, from "RRGGBB" or from numbers from 0 to 1."""
    rule = f'{name} must be "RRGGBB", or three numbers from 0 to 1'
    if isinstance(value, str):
        try:
            red, green, blue = bytes.fromhex(value.removeprefix("#"))
        except ValueError:
            raise ValueError(rule) from None
        return [red, green, blue]
    channels = finite(name, value, (3,))
    if channels.min() < 0 or channels.max() > 1:
        raise ValueError(rule)
    return [round(255 * channel) for channel in channels.tolist()]
