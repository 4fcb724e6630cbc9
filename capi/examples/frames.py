"""Gets frames as NumPy arrays, through ctypes.

TIDEMARK_APP=scene python3 frames.py PREFIX/lib/libtidemark.so last.npy
"""

import ctypes
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def frames(library: str, width: int, height: int, count: int) -> Iterator[NDArray[np.uint8]]:
    """Yields `count` frames of height x width x RGBA, a sixtieth of a second apart."""
    tm = ctypes.CDLL(library)
    tm.tm_create.restype = ctypes.c_void_p
    tm.tm_frame.restype = ctypes.POINTER(ctypes.c_uint8)
    app = ctypes.c_void_p(tm.tm_create(width, height))
    if not app:
        raise RuntimeError("cannot make the app: check the size, TIDEMARK_APP and TIDEMARK_BACKEND")
    try:
        for _ in range(count):
            tm.tm_step(app, 16667)
            # The library's memory lasts only until the next call.
            yield np.ctypeslib.as_array(tm.tm_frame(app), (height, width, 4)).copy()
    finally:
        tm.tm_destroy(app)


if __name__ == "__main__":
    film = np.stack(list(frames(sys.argv[1], 96, 64, 60)))
    print(film.shape, "with the mean colour", film.mean(axis=(0, 1, 2)).round(1))
    np.save(sys.argv[2], film[-1])
