"""Tells the user of a result that may not be what was meant."""

import warnings
from collections.abc import Iterable


class TidemarkWarning(UserWarning):
    """Something was left out or changed, such as splats that cannot be drawn."""


def warn(lines: Iterable[str], depth: int = 1) -> None:
    """Warns of each line, from the user's code, which is `depth` calls above the caller."""
    for line in lines:
        warnings.warn(line, TidemarkWarning, stacklevel=depth + 2)
