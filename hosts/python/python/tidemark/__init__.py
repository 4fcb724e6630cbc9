"""Draws Gaussian-splat scans, meshes and water from any camera, on a CPU or any GPU.

    scan = tidemark.load("garden.spz")
    out = tidemark.Renderer(backend="cpu").render(scan, viewmats, Ks, width, height)
    out.rgb, out.alpha, out.depth

Cameras and arrays follow gsplat's conventions. Long calls release the GIL, and stop on Ctrl-C.
"""

from . import _native
from ._camera import Camera, intrinsics, load_cameras, look_at
from ._convert import Converted, convert
from ._renderer import Renderer, Rendering
from ._scan import Scan, SplatArrays, load
from ._warnings import TidemarkWarning
from ._world import Entity, Model, WaterSurface, World, load_model, load_world

__version__ = _native.VERSION
__all__ = [
    "Camera",
    "Converted",
    "Entity",
    "Model",
    "Renderer",
    "Rendering",
    "Scan",
    "SplatArrays",
    "TidemarkWarning",
    "WaterSurface",
    "World",
    "convert",
    "intrinsics",
    "load",
    "load_cameras",
    "load_model",
    "load_world",
    "look_at",
]
