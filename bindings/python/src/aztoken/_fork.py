"""What a forked child must do first, and what a fork must wait for."""

import os
import threading
from collections.abc import Callable

# Held around a late import. A child forked in the middle of one would wait for ever at its own.
importing = threading.RLock()


def in_each_child(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=importing.acquire,
        after_in_parent=importing.release,
        after_in_child=importing.release,
    )
