"""Threads, signals and `fork`."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import reference
import tidemark
import writers
from reference import HEIGHT, WIDTH, are_equal

VIEWMATS, KS = reference.cameras(4)

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.. may lead to deadlocks:DeprecationWarning")


def assert_stops(work: Callable[[], object]) -> None:
    """`work` takes many seconds. The signal comes from a Python thread, which needs the GIL."""
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    # A shell starts a background job with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    began = time.process_time()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, earlier)
    # CPU time, since a busy machine stretches the wall's.
    assert time.process_time() - began < 2.5


def test_ctrl_c_stops_a_render(renderer: tidemark.Renderer) -> None:
    scan = tidemark.Scan.from_arrays(**reference.splats(30_000, 0))
    before = renderer.render(scan, VIEWMATS[:2], KS[:2], 16, 16)
    assert_stops(lambda: renderer.render(scan, np.tile(VIEWMATS, (2500, 1, 1)), tidemark.intrinsics(16, 16), 16, 16))
    assert are_equal(renderer.render(scan, VIEWMATS[:2], KS[:2], 16, 16), before)


def test_ctrl_c_stops_the_building_of_levels_of_detail(cpu: tidemark.Renderer) -> None:
    scan = tidemark.Scan.from_arrays(**reference.splats(2_000_000, 0))
    assert_stops(lambda: cpu.render(scan, VIEWMATS[0], KS[0], 16, 16, budget=1000))


def test_ctrl_c_stops_a_load_and_a_conversion(tmp_path: Path) -> None:
    source, output = tmp_path / "a.ply", tmp_path / "b.spz"
    writers.endless_ply(source)
    output.write_text("earlier")
    assert_stops(lambda: tidemark.load(source, threads=2))
    assert_stops(lambda: tidemark.convert(source, output, threads=2))
    assert sorted(tmp_path.iterdir()) == [source, output]
    assert output.read_text() == "earlier"
    source.unlink()


def test_ctrl_c_stops_a_long_step() -> None:
    world = tidemark.World()
    world.set_water()
    for x in range(200):
        world.add_shape("box", position=[x, 0, 0], density=0.5)
    assert_stops(lambda: world.step(600))
    assert 0 < world.time < 600


def test_threads_share_scans_worlds_and_renderers(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    world = tidemark.World()
    world.add_scan(scan)
    expected = cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)

    def draw(number: int) -> bool:
        renderer = cpu if number % 2 else tidemark.Renderer("cpu")
        world.step()
        return are_equal(renderer.render(scan if number % 3 else world, VIEWMATS, KS, WIDTH, HEIGHT), expected)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(draw, range(30)))
    assert world.time == pytest.approx(0.5)


def assert_passes_in_a_child(work: Callable[[], None]) -> None:
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    exitcode = child.exitcode
    child.kill()
    assert exitcode == 0


def test_a_forked_child_draws_on_the_cpu_and_says_why_not_on_a_gpu(
    renderer: tidemark.Renderer, cpu: tidemark.Renderer, scan: tidemark.Scan
) -> None:
    world = tidemark.World()
    world.add_scan(scan)
    expected = cpu.render(world, VIEWMATS, KS, WIDTH, HEIGHT)
    in_parent = renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)
    to_drop = [tidemark.Renderer("cpu", threads=3)]

    def work() -> None:
        to_drop.clear()
        assert are_equal(cpu.render(world, VIEWMATS, KS, WIDTH, HEIGHT), expected)
        if renderer.backend != "cpu":
            with pytest.raises(RuntimeError, match="forked"):
                renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)
            assert tidemark.Renderer().backend == "cpu"

    assert_passes_in_a_child(work)
    assert are_equal(renderer.render(scan, VIEWMATS, KS, WIDTH, HEIGHT), in_parent)


def test_a_fork_while_another_thread_draws_does_not_hang(cpu: tidemark.Renderer, scan: tidemark.Scan) -> None:
    world = tidemark.World()
    world.add_scan(scan)
    expected = cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT)
    is_done = threading.Event()

    def keep_drawing() -> None:
        while not is_done.is_set():
            cpu.render(world, VIEWMATS, KS, 512, 512)

    def work() -> None:
        assert are_equal(cpu.render(scan, VIEWMATS, KS, WIDTH, HEIGHT), expected)
        try:
            assert are_equal(cpu.render(world, VIEWMATS, KS, WIDTH, HEIGHT), expected)
        except RuntimeError as error:
            assert "when the process forked" in str(error)  # noqa: PT017

    thread = threading.Thread(target=keep_drawing)
    thread.start()
    try:
        for _ in range(10):
            assert_passes_in_a_child(work)
    finally:
        is_done.set()
        thread.join()
