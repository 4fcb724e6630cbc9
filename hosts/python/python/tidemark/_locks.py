"""Lets one thread at a time use a native object, in a way that survives `fork`.

The locks are Python's own, so a thread that waits for one holds no GIL and stops on Ctrl-C.
"""

import os
import threading
import weakref

from . import _native


class Guard:
    """A lock, which a forked child finds free."""

    def __init__(self) -> None:
        # Reentrant, so that a signal handler that uses the object gets an error and no deadlock.
        self.lock = threading.RLock()
        # If so, its object may be half changed, by a thread that this process does not have.
        self.was_held_at_fork = False
        _guards.add(self)


_guards: weakref.WeakSet[Guard] = weakref.WeakSet()


def _in_child() -> None:
    _native.after_fork()
    for guard in _guards:
        guard.was_held_at_fork |= not guard.lock.acquire(blocking=False)
        guard.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_native.before_fork, after_in_parent=_native.after_fork, after_in_child=_in_child)
