"""A test that takes `renderer` runs on every backend. Without a GPU or lavapipe, pass `-k "not wgpu and not vulkan"`."""

import pytest

import reference
import tidemark


@pytest.fixture(scope="session", params=["cpu", "wgpu", "vulkan"])
def renderer(request: pytest.FixtureRequest) -> tidemark.Renderer:
    return tidemark.Renderer(backend=request.param)


@pytest.fixture(scope="session")
def cpu() -> tidemark.Renderer:
    return tidemark.Renderer(backend="cpu", threads=2)


@pytest.fixture(scope="session")
def scan() -> tidemark.Scan:
    return tidemark.Scan.from_arrays(**reference.splats())
