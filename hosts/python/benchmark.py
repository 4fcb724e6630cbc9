"""Times the package against `tidemark bench`, and a batch of small views on one core and on all.

cargo build --release && pip install ./hosts/python
python hosts/python/benchmark.py SCAN
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import tidemark

ROUNDS = 11


def orbit(path: str, count: int, seconds: float) -> tuple[NDArray[np.float64], tidemark.Camera]:
    """The poses that `bench` draws, this far apart, in the scan's coordinates; and the camera."""
    world = tidemark.load_world(path)
    file_from_world = world.place(tidemark.Camera(np.eye(4), np.eye(3), 1, 1)).viewmat
    viewmats = []
    for _ in range(count):
        world.step(seconds)
        viewmats.append(world.camera().viewmat @ np.linalg.inv(file_from_world))
    return np.stack(viewmats), world.camera()


def milliseconds(work: Callable[[], object]) -> tuple[float, float]:
    """The wall time and the CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return 1e3 * (time.perf_counter() - wall), 1e3 * (time.process_time() - cpu)


def against_bench(path: str, command: str) -> None:
    """The two take turns, so that a drift in the machine's speed affects both."""
    scan = tidemark.load(path)
    renderer = tidemark.Renderer("cpu")
    viewmats, camera = orbit(path, 100, 1 / 60)
    views, frames = [], []
    for _ in range(ROUNDS):
        wall, _ = milliseconds(lambda: renderer.render(scan, viewmats, camera.K, camera.width, camera.height))
        views.append(wall / 100)
        report = subprocess.check_output([command, "bench", path, "--backend=cpu", "--frames=100", "--json"])
        frames.append(json.loads(report)["runs"][0]["frame_ms"]["mean"])
    ratio = statistics.median(view / frame for view, frame in zip(views, frames, strict=True))
    view, frame = statistics.median(views), statistics.median(frames)
    print(f"100 views of {camera.width}x{camera.height}: {view:.2f} ms each, {ratio:.2f} of bench's {frame:.2f}")


def small_views(path: str) -> None:
    """Prints how many cores the batch keeps busy, and what that gains."""
    scan = tidemark.load(path)
    viewmats, _ = orbit(path, 64, 15 / 64)
    K = tidemark.intrinsics(128, 128)

    def measure(renderer: tidemark.Renderer) -> tuple[float, float]:
        rounds = [milliseconds(lambda: renderer.render(scan, viewmats, K, 128, 128)) for _ in range(ROUNDS)]
        return sorted(rounds)[ROUNDS // 2]

    renderer = tidemark.Renderer("cpu")
    wall, cpu = measure(renderer)
    alone, _ = measure(tidemark.Renderer("cpu", threads=1))
    print(
        f"64 views of 128x128: {wall:.0f} ms with {cpu / wall:.2f} of {renderer.threads} cores busy,"
        f" {alone / wall:.2f} times as fast as one thread"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints medians of several rounds on the CPU backend.")
    parser.add_argument("scan")
    parser.add_argument("--command", default="target/release/tidemark", help="the tidemark program")
    arguments = parser.parse_args()
    against_bench(arguments.scan, arguments.command)
    small_views(arguments.scan)
