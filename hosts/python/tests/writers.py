"""Writes other tools' files."""

import base64
import json
from pathlib import Path

import numpy as np

from reference import HEIGHT, WIDTH, Array


def inria_cameras(path: Path, viewmats: Array, Ks: Array) -> None:
    """It has no principal point."""
    cameras = [
        {
            "id": index,
            "img_name": f"photo{index}",
            "width": WIDTH,
            "height": HEIGHT,
            "position": pose[:3, 3].tolist(),
            "rotation": pose[:3, :3].tolist(),
            "fx": K[0, 0],
            "fy": K[1, 1],
        }
        for index, (pose, K) in enumerate(zip(np.linalg.inv(viewmats), Ks, strict=True))
    ]
    path.write_text(json.dumps(cameras))


def nerfstudio_cameras(path: Path, viewmats: Array, Ks: Array) -> None:
    frames = [
        {
            "file_path": f"images/photo{index}.jpg",
            "transform_matrix": (pose * [1, -1, -1, 1]).tolist(),
            "fl_x": K[0, 0],
            "fl_y": K[1, 1],
            "cx": K[0, 2],
            "cy": K[1, 2],
        }
        for index, (pose, K) in enumerate(zip(np.linalg.inv(viewmats), Ks, strict=True))
    ]
    path.write_text(json.dumps({"w": WIDTH, "h": HEIGHT, "frames": frames}))


def colmap_cameras(folder: Path, viewmats: Array, Ks: Array, model: str = "PINHOLE", distortion: str = "") -> None:
    cameras, images = "", ""
    for index, (viewmat, K) in enumerate(zip(viewmats, Ks, strict=True)):
        R = viewmat[:3, :3]
        quaternion = np.array([1 + R.trace(), R[2, 1] - R[1, 2], R[0, 2] - R[2, 0], R[1, 0] - R[0, 1]])
        pose = " ".join(map(str, [*quaternion / np.linalg.norm(quaternion), *viewmat[:3, 3]]))
        cameras += f"{index} {model} {WIDTH} {HEIGHT} {K[0, 0]} {K[1, 1]} {K[0, 2]} {K[1, 2]} {distortion}\n"
        images += f"{index} {pose} {index} photo{index}.jpg\n\n"
    folder.mkdir(parents=True)
    (folder / "cameras.txt").write_text(cameras)
    (folder / "images.txt").write_text(images)


def triangle(path: Path) -> None:
    """A white glTF model that faces +z."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [0, 1, 0]], np.float32).tobytes()
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0]}
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [
            {"byteLength": 36, "uri": f"data:application/octet-stream;base64,{base64.b64encode(corners).decode()}"}
        ],
    }
    path.write_text(json.dumps(model))


def endless_ply(path: Path) -> None:
    """A hundred million splats of zeros, which take no room on the disk."""
    names = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3".split()  # noqa: SIM905
    properties = "".join(f"property float {name}\n" for name in names)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 100000000\n{properties}end_header\n"
    with path.open("wb") as file:
        file.write(header.encode())
        file.truncate(len(header) + 100_000_000 * 4 * len(names))
