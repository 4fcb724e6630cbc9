"""Times the Python package for the survey, on the backend that TIDEMARK_BACKEND names.

in_python.py SUBJECT WxH:FRAMES...

Unlike the other interfaces, it reads every frame back: colour, alpha and depth, as floats.
"""

import json
import os
import re
import sys
import time
from typing import Any

import tidemark


def now() -> float:
    return time.perf_counter() * 1e3


def mean(renderer: tidemark.Renderer, world: tidemark.World, width: int, height: int, frames: int) -> float:
    """The mean milliseconds of a step and a frame."""
    began = now()
    for _ in range(frames):
        world.step()
        camera = world.camera(width, height)
        renderer.render(world, camera.viewmat, camera.K, width, height)
    return (now() - began) / frames


def main() -> None:
    backend: Any = os.environ["TIDEMARK_BACKEND"]
    sizes = [[int(number) for number in re.split("[x:]", text)] for text in sys.argv[2:]]
    first_width, first_height, _ = sizes[0]

    began = now()
    world = tidemark.load_world(sys.argv[1])
    load = now() - began
    mean(tidemark.Renderer(backend), world, first_width, first_height, 1)
    start = now() - began
    renderer = tidemark.Renderer(backend)
    mean(renderer, world, first_width, first_height, 1)
    change = now() - began - start

    resizes, frames = [], []
    for width, height, count in sizes:
        resizes.append(mean(renderer, world, width, height, 1))
        frames.append(mean(renderer, world, width, height, count))
    print(json.dumps({"load": load, "start": start, "change": change, "frames": frames, "resizes": resizes}))


if __name__ == "__main__":
    main()
