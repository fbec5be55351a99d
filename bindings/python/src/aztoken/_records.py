"""Forwards the library's records to the logger `aztoken`."""

from __future__ import annotations

import itertools
import logging
import os

from . import _operations
from ._listener import Listener

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING}
_logger = logging.getLogger("aztoken")
_ids = itertools.count()
# The process that last asked for records, and at which level.
_subscribed = (os.getpid(), "off")


def _hear(message: _operations.Json) -> None:
    if message["type"] == "log":
        _logger.log(_LEVELS[message["level"]], "%s", message["message"])


_listener = Listener("aztoken-log", _hear)


def follow_logger() -> None:
    """Asks for the records that the logger would handle. While there are none, no thread runs."""
    global _subscribed
    enabled = (name for name, level in _LEVELS.items() if _logger.isEnabledFor(level))
    level = next(enabled, "off") if _logger.hasHandlers() else "off"
    if _subscribed == (os.getpid(), level):
        return
    if level != "off" or _subscribed[0] == os.getpid():
        _listener.session().submit(next(_ids), _operations.request("log", {"level": level}))
    _subscribed = (os.getpid(), level)
