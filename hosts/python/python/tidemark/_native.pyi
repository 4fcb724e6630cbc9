from collections.abc import Sequence
from typing import Final, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

__all__ = [
    "VERSION",
    "Model",
    "Renderer",
    "Scan",
    "World",
    "after_fork",
    "before_fork",
    "check_size",
    "convert",
    "is_device_select_noisy",
    "read_arrays",
    "read_cameras",
]

_Vector: TypeAlias = Sequence[float]
_Rows: TypeAlias = Sequence[Sequence[float]]
_Floats: TypeAlias = NDArray[np.float32]

VERSION: Final[str]

@type_check_only
class Arrays(TypedDict):
    means: NDArray[np.float64]
    quats: _Floats
    scales: _Floats
    opacities: _Floats
    colors: _Floats
    sh_degree: int | None

@type_check_only
class View(TypedDict):
    viewmat: _Rows
    focal: _Vector
    principal: _Vector
    model: str
    radial: _Vector
    tangential: _Vector

@type_check_only
class Pose(TypedDict):
    position: _Vector
    rotation: _Rows
    scale: _Vector

@type_check_only
class Placement(TypedDict):
    pose: Pose
    parent: int | None
    density: float | None

@type_check_only
class RenderOptions(TypedDict):
    near_plane: float
    sh_degree: int | None
    budget: int | None
    median_depth: bool
    by_distance: bool

@type_check_only
class Shots(TypedDict):
    views: Sequence[View]
    width: int
    height: int
    backgrounds: _Rows | None

@type_check_only
class CameraOptions(TypedDict):
    scan: str | None
    run: str | None
    as_written: bool
    photo_size: Sequence[int] | None
    scale: float

@type_check_only
class Edits(TypedDict):
    crop: _Vector | None
    crop_sphere: _Vector | None
    sh_degree: int
    scale: float
    rotation: _Rows
    translation: _Vector
    floater_neighbours: int | None
    keep_fraction: float | None
    keep_count: int | None

@final
class Scan:
    @staticmethod
    def load(path: str, threads: int) -> Scan: ...
    @staticmethod
    def pack(arrays: Arrays, up_axis: str | None, antialiased: bool) -> Scan: ...
    def save(self, arrays: Arrays, path: str) -> list[str]: ...
    @property
    def count(self) -> int: ...
    @property
    def dropped(self) -> int: ...
    @property
    def sh_degree(self) -> int: ...
    @property
    def antialiased(self) -> bool: ...
    @property
    def up(self) -> _Vector: ...
    @property
    def bounds(self) -> _Rows: ...

@final
class Model:
    @staticmethod
    def load(path: str) -> Model: ...
    @property
    def triangles(self) -> int: ...

@final
class World:
    def __new__(cls) -> Self: ...
    @staticmethod
    def load(app: str, path: str) -> tuple[World, str | None]: ...
    def show_only(self, scan: Scan) -> None: ...
    @property
    def size(self) -> Sequence[int]: ...
    @property
    def time(self) -> float: ...
    def step(self, seconds: float) -> None: ...
    def seek(self, seconds: float) -> None: ...
    def settings(self) -> str: ...
    def configure(self, settings: str) -> None: ...
    def ripple(self, at: _Vector) -> None: ...
    def water_height(self, at: _Vector) -> float: ...
    def water_surface(self, points: Sequence[_Vector]) -> list[Sequence[float]]: ...
    def push(self, entity: int, impulse: _Vector, at: _Vector | None) -> None: ...
    def camera(self, width: int, height: int) -> View: ...
    def place(self, view: View, width: int, height: int) -> View: ...
    def named_entities(self) -> list[tuple[str, int]]: ...
    def add_scan(self, scan: Scan, up_axis: str | None, at: Placement) -> int: ...
    def add_model(self, model: Model, colour: Sequence[int], at: Placement) -> int: ...
    def add_shape(self, shape: str, colour: Sequence[int], texture: str | None, at: Placement) -> int: ...
    def remove(self, entity: int) -> None: ...
    def pose(self, entity: int) -> Pose: ...
    def set_pose(self, entity: int, pose: Pose) -> None: ...
    def matrix(self, entity: int) -> _Rows: ...

@final
class Renderer:
    def __new__(cls, backend: str, adapter: str | None, threads: int) -> Self: ...
    def render(self, world: World, shots: Shots, options: RenderOptions, outputs: Sequence[_Floats]) -> list[str]: ...
    @property
    def backend(self) -> str: ...
    @property
    def device(self) -> str: ...
    @property
    def threads(self) -> int: ...

def before_fork() -> None: ...
def after_fork() -> None: ...
def check_size(width: int, height: int) -> None: ...
def convert(
    inputs: Sequence[tuple[str, str | None]], output: str, edits: Edits, threads: int
) -> tuple[int, int, list[str]]: ...
def is_device_select_noisy() -> bool: ...
def read_arrays(path: str) -> Arrays: ...
def read_cameras(
    path: str, options: CameraOptions
) -> tuple[list[tuple[str, str, Sequence[int], View]], str | None]: ...
