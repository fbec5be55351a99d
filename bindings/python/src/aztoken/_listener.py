"""A session with a thread that hears its messages, for what no caller is blocked on."""

from __future__ import annotations

import atexit
import json
import os
import threading
from collections.abc import Callable

from ._native import Session
from ._operations import Json

# A logging handler that hangs must not hold up the exit.
_EXIT_SECONDS = 1.0


class Listener:
    """Passes every message to `hear`. The thread starts on first use, and again after a fork."""

    _running: tuple[Session, threading.Thread] | None

    def __init__(self, name: str, hear: Callable[[Json], None]) -> None:
        self._name = name
        self._hear = hear
        self._abandon()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._abandon)

    def session(self) -> Session:
        with self._lock:
            if self._running is None:
                session = Session()
                thread = threading.Thread(
                    target=self._listen, args=(session,), name=self._name, daemon=True
                )
                thread.start()
                self._running = session, thread
            return self._running[0]

    def current(self) -> Session | None:
        """The session, if its thread runs in this process."""
        running = self._running
        return running[0] if running else None

    def _listen(self, session: Session) -> None:
        while (message := session.next(None)) is not None:
            try:
                self._hear(json.loads(message))
            except Exception as error:  # noqa: BLE001
                # Such as a logging filter's. Report it, and stay for the next message.
                failure = (type(error), error, error.__traceback__, threading.current_thread())
                threading.excepthook(threading.ExceptHookArgs(failure))

    def _abandon(self) -> None:
        self._lock = threading.RLock()
        self._running = None

    def _stop(self) -> None:
        running, self._running = self._running, None
        if running is not None:
            session, thread = running
            session.close()
            thread.join(_EXIT_SECONDS)
