"""The manual's code, and the package as it is installed."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import reference
import tidemark
import writers

CHECKOUT = Path(__file__).parents[3]


def test_the_manual_runs(scan: tidemark.Scan, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("run/point_cloud/iteration_30000").mkdir(parents=True)
    scan.save("run/point_cloud/iteration_30000/point_cloud.ply")
    writers.inria_cameras(Path("run/cameras.json"), *reference.cameras(3))
    writers.triangle(Path("boat.gltf"))

    manual = (CHECKOUT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})  # noqa: S102

    for index in range(3):
        with Image.open(f"pictures/photo{index}.png") as picture:
            assert np.asarray(picture).std() > 20
        assert 2 < np.load(f"pictures/photo{index}.depth.npy").max() < 5


def test_every_public_name_has_a_docstring() -> None:
    for name in tidemark.__all__:
        item = getattr(tidemark, name)
        members = [member for key, member in vars(item).items() if not key.startswith("_")]
        assert item.__doc__, name
        assert all(it.__doc__ for it in members if inspect.isfunction(it) or isinstance(it, property)), name
