"""Worlds of scans, models, shapes and water."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _camera, _native, _views
from ._arguments import Path, UpAxis
from ._camera import Camera
from ._locks import Guard
from ._scan import Scan, load
from ._warnings import warn

if TYPE_CHECKING:
    from ._native import Placement


class Model:
    """The meshes of a glTF model, which any number of entities can share. Get one from `load_model`."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<tidemark.Model of {self._native.triangles} triangles>"


def load_model(path: Path) -> Model:
    """Loads a glTF or GLB model."""
    return Model(_native.Model.load(_arguments.path("path", path)))


class WaterSurface(NamedTuple):
    """The water at N points, as it is drawn."""

    height: NDArray[np.float32]
    """(N,): the surface's y."""
    normal: NDArray[np.float32]
    """(N, 3): its unit normal."""
    velocity: NDArray[np.float32]
    """(N, 3), in m/s: y is the rate at which it rises, and x and z are the waves' orbital velocity."""
    bed_depth: NDArray[np.float32]
    """(N,): how far below y = 0 the bed is, or a fixed mesh or scan. Negative on dry land, and infinite with none."""


class World:
    """Scans, models, shapes and water, with a clock. `World()` is empty and black, and `load_world` reads a scene.

    Space is y-up and right-handed, and lengths are metres where there is water. Threads take turns at a world.

    Each `add_` method returns the new entity, and takes these:
        position: Its origin, in its parent's frame or else the world's.
        rotation: A (3, 3) matrix, or degrees about x, then its own y, then its own z.
        scale: One number or three.
        parent: The entity that it moves with.
        density: Makes it float, with this density relative to the water's, from 0.05 to 0.99.
    """

    def __init__(self) -> None:
        self._guard = Guard()
        self._native = _native.World()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[_native.World]:
        if self._guard.was_held_at_fork:
            raise RuntimeError("another thread was using this world when the process forked: make it anew here")
        with self._guard.lock:
            yield self._native

    def add_scan(
        self,
        scan: Scan | Path,
        *,
        up_axis: UpAxis | None = None,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0),
        scale: ArrayLike = 1.0,
        parent: Entity | None = None,
        density: float | None = None,
    ) -> Entity:
        """Adds a scan, or a scan's file. It is first turned so that `up_axis`, or else `scan.up`, points up."""
        placement = self._placement(position, rotation, scale, parent, density)
        loaded = scan if isinstance(scan, Scan) else load(_arguments.path("scan", scan))
        with self._turn() as world:
            return Entity(self, world.add_scan(loaded._native, up_axis, placement))

    def add_model(
        self,
        model: Model | Path,
        *,
        color: str | ArrayLike = "FFFFFF",
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0),
        scale: ArrayLike = 1.0,
        parent: Entity | None = None,
        density: float | None = None,
    ) -> Entity:
        """Adds a model, or a glTF file. `color`, as "RRGGBB" or three numbers from 0 to 1, multiplies its own."""
        placement = self._placement(position, rotation, scale, parent, density)
        colour = _arguments.colour("color", color)
        loaded = model if isinstance(model, Model) else load_model(_arguments.path("model", model))
        with self._turn() as world:
            return Entity(self, world.add_model(loaded._native, colour, placement))

    def add_shape(
        self,
        shape: Literal["box", "sphere", "plane"],
        *,
        color: str | ArrayLike = "FFFFFF",
        texture: Path | None = None,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0),
        scale: ArrayLike = 1.0,
        parent: Entity | None = None,
        density: float | None = None,
    ) -> Entity:
        """Adds a shape that is one unit across. `texture` is a picture's file, and `color` is as for `add_model`."""
        kind = _arguments.choice("shape", shape, ["box", "sphere", "plane"])
        placement = self._placement(position, rotation, scale, parent, density)
        colour = _arguments.colour("color", color)
        picture = None if texture is None else _arguments.path("texture", texture)
        with self._turn() as world:
            return Entity(self, world.add_shape(kind, colour, picture, placement))

    def _placement(
        self, position: ArrayLike, rotation: ArrayLike, scale: ArrayLike, parent: Entity | None, density: float | None
    ) -> Placement:
        if parent is not None and not (isinstance(parent, Entity) and parent._world is self):
            raise ValueError("parent must be an entity of this world")
        return {
            "pose": {
                "position": _position(position),
                "rotation": _arguments.rotation("rotation", rotation).tolist(),
                "scale": _scale(scale),
            },
            "parent": None if parent is None else parent._id,
            "density": None if density is None else _arguments.number("density", density),
        }

    @property
    def named(self) -> dict[str, Entity]:
        """The entities to which its scene file gave names."""
        with self._turn() as world:
            return {name: Entity(self, number) for name, number in world.named_entities()}

    def set_water(
        self,
        *,
        wind_speed: float | None = None,
        wind_direction: float | None = None,
        wave_height: float | None = None,
        depth: float | None = None,
        clarity: float | None = None,
        seabed: bool | None = None,
        headland: bool | None = None,
    ) -> None:
        """Fills the world with water up to y = 0, or changes its water. What is left out stays as it is.

        Args:
            wind_speed: From 0.5 to 20 m/s. Waves grow with it.
            wind_direction: Where the wind blows to, in degrees from +x toward +z.
            wave_height: A factor from 0, which is flat calm, to 3.
            depth: From 0.1 to 20 m.
            clarity: Scales the distance that light travels in the water, from 0.05 to 20.
            seabed: Whether there is a bed of stones. Without one it is open water, or a scan or a mesh is the bed.
            headland: Whether land stands on the horizon.
        """
        changes = _numbers(
            wind_speed=wind_speed, wind_direction=wind_direction, wave_height=wave_height, depth=depth, clarity=clarity
        )
        flags = {"seabed": seabed, "headland": headland}
        self._configure("water", changes | {name: bool(value) for name, value in flags.items() if value is not None})

    def set_light(
        self,
        *,
        elevation: float | None = None,
        azimuth: float | None = None,
        sun: float | None = None,
        ambient: float | None = None,
        color: str | ArrayLike | None = None,
        shadows: bool | None = None,
    ) -> None:
        """Changes the light on meshes and water. Scans carry their own. What is left out stays as it is.

        Args:
            elevation: The sun above the horizon, from 0 to 90 degrees.
            azimuth: The sun to the right of −z, in degrees.
            sun: Its irradiance. At π, a surface that faces it shows its own colour.
            ambient: The irradiance on every surface.
            color: The sun's, as "RRGGBB" or three numbers from 0 to 1.
            shadows: Whether the sun casts any.
        """
        changes = _numbers(elevation=elevation, azimuth=azimuth, sun=sun, ambient=ambient)
        if color is not None:
            changes["colour"] = bytes(_arguments.colour("color", color)).hex()
        if shadows is not None:
            changes["shadows"] = bool(shadows)
        self._configure("light", changes)

    def set_lens(
        self,
        *,
        exposure: float | None = None,
        bloom: float | None = None,
        glare: float | None = None,
        grain: float | None = None,
    ) -> None:
        """Changes how the water's radiance becomes a picture. Each number multiplies the standard amount."""
        self._configure("lens", _numbers(exposure=exposure, bloom=bloom, glare=glare, grain=grain))

    def _configure(self, table: str, changes: dict[str, Any]) -> None:
        with self._turn() as world:
            settings = json.loads(world.settings())
            settings[table] = (settings[table] or {}) | changes
            world.configure(json.dumps(settings))

    @property
    def time(self) -> float:
        """The clock, in seconds."""
        with self._turn() as world:
            return world.time

    def step(self, seconds: float = 1 / 60) -> None:
        """Advances the clock. Ripples and floating bodies move in ticks of 1/60 s, however long the steps are."""
        with self._turn() as world:
            world.step(_arguments.number("seconds", seconds, 0))

    def seek(self, seconds: float) -> None:
        """Sets the clock. The world is then as if it had been stepped there from 0, with no `ripple` or `push`."""
        with self._turn() as world:
            world.seek(_arguments.number("seconds", seconds, 0))

    def ripple(self, x: float, z: float) -> None:
        """Drops a pebble on the water. Its rings spread as the world is stepped."""
        with self._turn() as world:
            world.ripple([_arguments.number("x", x), _arguments.number("z", z)])

    def water_height(self, x: float, z: float) -> float:
        """The height of the ripples, and of the long waves that floating bodies ride."""
        with self._turn() as world:
            return world.water_height([_arguments.number("x", x), _arguments.number("z", z)])

    def water_surface(self, points: ArrayLike) -> WaterSurface:
        """The surface and the bed at points (x, z), of shape (N, 2) or (2,)."""
        given = _arguments.finite("points", points, (2,), ("N", 2)).reshape(-1, 2)
        with self._turn() as world:
            rows = np.array(world.water_surface(given.tolist()), np.float32).reshape(-1, 8)
        return WaterSurface(rows[:, 0], rows[:, 1:4], rows[:, 4:7], rows[:, 7])

    def camera(self, width: int | None = None, height: int | None = None) -> Camera:
        """The scene's camera as it is now, or without a scene one that frames the entities.

        The size is by default the scene's, or 640×360.
        """
        with self._turn() as world:
            own_width, own_height = world.size
            size = _views.size(own_width if width is None else width, own_height if height is None else height)
            return _camera.from_view(world.camera(*size), *size)

    def place(self, camera: Camera) -> Camera:
        """Moves a camera from the coordinates of the first scan's file to the world's, so that it sees the same."""
        view = _camera.to_view("camera", camera)
        with self._turn() as world:
            placed = world.place(view, camera.width, camera.height)
        return _camera.from_view(placed, camera.width, camera.height, camera.name, camera.photo)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a World cannot be pickled: build it in each process")


def load_world(path: Path) -> World:
    """Loads a scene file, a PNG that carries a scene, or the default scene for a scan or a model.

    The strings "water", "splat", "scene" and "core" name the built-in apps.

    Raises:
        OSError: A file cannot be read.
        ValueError: A file is damaged, or the scene has a mistake.
    """
    world = World()
    app = path if isinstance(path, str) and path.isascii() else ""
    world._native, warning = _native.World.load(app, _arguments.path("path", path))
    warn([warning] if warning else [])
    return world


class Entity:
    """Something in a world. Assign to `position`, `rotation` or `scale` to move it.

    The arrays that it gives are read-only copies.
    """

    __slots__ = ("_id", "_world")

    def __init__(self, world: World, number: int) -> None:
        self._world = world
        self._id = number

    def _get(self, key: Literal["position", "rotation", "scale"]) -> NDArray[np.float64]:
        with self._world._turn() as world:
            return _read_only(world.pose(self._id)[key])

    def _set(self, key: Literal["position", "rotation", "scale"], value: Any) -> None:
        with self._world._turn() as world:
            pose = world.pose(self._id)
            pose[key] = value
            world.set_pose(self._id, pose)

    @property
    def position(self) -> NDArray[np.float64]:
        """Its origin, in its parent's frame. A floating body is moored there, and `matrix` has where it is."""
        return self._get("position")

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self._set("position", _position(value))

    @property
    def rotation(self) -> NDArray[np.float64]:
        """A (3, 3) matrix. It can also be set to degrees about x, then its own y, then its own z."""
        return self._get("rotation")

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self._set("rotation", _arguments.rotation("rotation", value).tolist())

    @property
    def scale(self) -> NDArray[np.float64]:
        """A factor for each axis. It can also be set to one number."""
        return self._get("scale")

    @scale.setter
    def scale(self, value: ArrayLike) -> None:
        self._set("scale", _scale(value))

    @property
    def matrix(self) -> NDArray[np.float64]:
        """(4, 4), from its own coordinates to the world's as of now. A scan's own are those of its file."""
        with self._world._turn() as world:
            return _read_only(world.matrix(self._id))

    def push(self, impulse: ArrayLike, at: ArrayLike | None = None) -> None:
        """Gives a floating body an impulse in newton seconds: at a point of the world, or else at its centre of mass.

        It is then adrift, and no longer returns to its `position`.
        """
        vector = list(_arguments.finite("impulse", impulse, (3,)))
        point = None if at is None else list(_arguments.finite("at", at, (3,)))
        with self._world._turn() as world:
            world.push(self._id, vector, point)

    def remove(self) -> None:
        """Takes it out of its world, with its descendants. Any later use of those raises ValueError."""
        with self._world._turn() as world:
            world.remove(self._id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and self._world is other._world and self._id == other._id

    def __hash__(self) -> int:
        return hash(self._id)


def _position(value: ArrayLike) -> list[float]:
    return list(_arguments.finite("position", value, (3,)))


def _scale(value: ArrayLike) -> list[float]:
    return list(np.broadcast_to(_arguments.finite("scale", value, (), (3,)), 3))


def _numbers(**given: float | None) -> dict[str, Any]:
    return {name: _arguments.number(name, value) for name, value in given.items() if value is not None}


def _read_only(values: ArrayLike) -> NDArray[np.float64]:
    """So that `entity.position[0] = 1` fails, and is not lost."""
    result = np.array(values, dtype=np.float64)
    result.flags.writeable = False
    return result
