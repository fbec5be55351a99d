"""Waits for the library on the caller's thread."""

from __future__ import annotations

from ._failures import translating
from ._native import CallResult, PendingCall

# Python runs signal handlers only between calls into the library.
_SLICE_MILLIS = 50


def wait(call: PendingCall) -> CallResult:
    """Waits without the GIL. A call shares no state, so a fork or a signal can come at any time."""
    with translating:
        try:
            while (outcome := call.wait(_SLICE_MILLIS)) is None:
                pass
        except BaseException:
            # A traceback may keep the call alive.
            call.cancel()
            raise
    return outcome
