"""Forwards the library's records to the logger `aztoken`."""

from __future__ import annotations

import atexit
import logging
import threading

from ._fork import in_each_child
from ._native import Log

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING}
# A handler that hangs must not hold up the exit.
_EXIT_SECONDS = 1.0

_logger = logging.getLogger("aztoken")


class _Forwarder:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.RLock()
        self._level = "off"
        self._log = Log()
        self._thread = threading.Thread(target=self._forward, name="aztoken-log", daemon=True)

    def follow_logger(self) -> None:
        """Asks for the records that the logger would handle. The first level starts a thread."""
        enabled = (name for name, level in _LEVELS.items() if _logger.isEnabledFor(level))
        level = next(enabled, "off") if _logger.hasHandlers() else "off"
        if level == self._level:
            return
        with self._lock:
            self._level = level
            self._log.set_level(level)
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._log.close()
        if self._thread.is_alive():
            self._thread.join(_EXIT_SECONDS)

    def _forward(self) -> None:
        while (record := self._log.next()) is not None:
            try:
                _logger.log(_LEVELS[record.level], "%s", record.message)
            except Exception as error:  # noqa: BLE001
                # Such as a logging filter's. Report it, and stay for the next record.
                failure = (type(error), error, error.__traceback__, self._thread)
                threading.excepthook(threading.ExceptHookArgs(failure))


forwarder = _Forwarder()
in_each_child(forwarder.reset)
atexit.register(forwarder.stop)
