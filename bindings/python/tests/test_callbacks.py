import asyncio
import gc
import logging
import pickle
import queue
import threading
import time
import weakref

import pytest

import aztoken
from support import PATIENCE, SCOPE, finish

AUDIENCE = "api://AzureADTokenExchange"


@pytest.fixture
def settings(emulator):
    return emulator.settings | {"client_secret": None}


@pytest.fixture
def mint(emulator):
    return lambda audience: emulator.run("mint_assertion", audience=audience)


def cache_entries():
    return aztoken.Client.shared().stats().entries


def test_a_callback_is_asked_for_each_exchange_and_shares_no_token(settings, mint):
    asked = []

    def callback(audience):
        asked.append(audience)
        return mint(audience)

    first, second = (aztoken.Credential(**settings, assertion_callback=callback) for _ in range(2))
    assert first.source == "assertion_callback"
    token = first.get_token(SCOPE)
    assert first.get_token(SCOPE, timeout=PATIENCE) == token
    assert second.get_token(SCOPE) != token
    assert first.invalidate(token)
    assert first.get_token(SCOPE) != token
    assert asked == [AUDIENCE] * 3


@pytest.mark.parametrize(
    ("callback", "mentions"),
    [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: b"a.b.c", "returned bytes, not str")],
)
def test_a_callbacks_failure_is_the_callers_error(emulator, settings, callback, mentions):
    with pytest.raises(aztoken.UnavailableError, match=mentions):
        aztoken.Credential(**settings, assertion_callback=callback).get_token(SCOPE)
    assert emulator.request_count() == 0


def test_a_callback_that_hangs_times_out_and_delays_no_other(settings, mint):
    over = threading.Event()
    stuck = aztoken.Credential(
        **settings, assertion_callback=lambda _: over.wait(PATIENCE), timeout_seconds=0.2
    )
    with pytest.raises(aztoken.TimeoutError):
        stuck.get_token(SCOPE)
    assert aztoken.Credential(**settings, assertion_callback=mint).get_token(SCOPE).token
    over.set()


def test_an_exception_loses_the_secrets_of_the_environment(settings, monkeypatch):
    header = "7e4a4700-0000-4000-8000-00000000c0de"
    monkeypatch.setenv("IDENTITY_HEADER", header)

    def callback(audience):
        raise OSError(f"it refused {header}")

    with pytest.raises(aztoken.UnavailableError, match=r"OSError: it refused \[redacted\]"):
        aztoken.Credential(**settings, assertion_callback=callback).get_token(SCOPE)


def test_a_wrong_callback_is_refused_and_none_is_pickled(settings, mint):
    for wrong, mentions in (("a.b.c", "not callable"), (asyncio.sleep, "aztoken.aio")):
        with pytest.raises(aztoken.ConfigError, match=mentions):
            aztoken.Credential(**settings, assertion_callback=wrong)
    with pytest.raises(aztoken.ConfigError, match="assertion_callback cannot be pickled"):
        pickle.dumps(aztoken.Credential(**settings, assertion_callback=mint))


def test_a_coroutine_runs_on_the_callers_loop_or_else_on_its_own(emulator, settings, mint):
    loops = []

    async def callback(audience):
        loops.append(asyncio.get_running_loop())
        return mint(audience)

    async def main():
        await credential.get_token(SCOPE)
        return asyncio.get_running_loop()

    warm = ["api://warm/.default"]
    credential = aztoken.aio.Credential(**settings, assertion_callback=callback, keep_warm=warm)
    emulator.run("wait_for_requests", count=1)
    callers = asyncio.run(main())
    assert [loop is callers for loop in loops] == [False, True]


def test_dropping_leaves_nothing_though_the_callback_holds_its_credential(emulator, settings, mint):
    class Owner:
        def assertion(self, audience):
            return mint(audience)

    gc.collect()
    owner, before = Owner(), cache_entries()
    owner.credential = aztoken.Credential(
        **settings, assertion_callback=owner.assertion, keep_warm=[SCOPE]
    )
    emulator.run("wait_for_requests", count=1)
    assert cache_entries() == before + 1
    dropped, limit = weakref.ref(owner), time.monotonic() + PATIENCE
    del owner
    while dropped() is not None or cache_entries() > before:
        assert time.monotonic() < limit
        gc.collect()


def test_a_callback_works_after_a_fork(emulator, mint):
    process = emulator.start_python(f"""
        import os
        del SETTINGS["client_secret"]
        credential = aztoken.Credential(**SETTINGS, assertion_callback=lambda _: {mint(AUDIENCE)!r})
        parents = credential.get_token(SCOPE)
        if os.fork() == 0:
            other = credential.get_token("api://other/.default", timeout=30)
            os._exit(other == parents or credential.get_token(SCOPE) != parents)
        print(os.wait()[1])
    """)
    assert finish(process) == "0"


def test_the_choice_is_logged_once(emulator, caplog, monkeypatch):
    records, handler = queue.SimpleQueue(), logging.Handler()
    handler.emit = lambda record: records.put(record.getMessage())
    monkeypatch.setattr(logging.getLogger("aztoken"), "handlers", [handler])
    caplog.set_level(logging.INFO, "aztoken")
    with aztoken.Credential(**emulator.settings, keep_warm=[SCOPE]):
        aztoken.Credential(**emulator.settings | {"client_id": "last"})
    before = []
    while "last" not in (message := records.get(timeout=PATIENCE)):
        before.append(message)
    assert sum(message.startswith("using ") for message in before) == 1


def test_one_prompt_serves_every_scope(settings, emulator):
    emulator.run("set_pending_polls")
    shown = []

    def prompt(url, user_code):
        shown.append(url)
        emulator.run("answer_sign_in", user_code=user_code, answer="approve")

    credential = aztoken.Credential(**settings, source="device_code", prompt=prompt)
    assert credential.get_token(SCOPE) != credential.get_token("api://b/user_impersonation")
    assert [url.rpartition("/")[2] for url in shown] == ["devicelogin"]
    with pytest.raises(aztoken.InteractionRequiredError, match="nobody to prompt"):
        aztoken.Credential(**settings, source="device_code").get_token(SCOPE)
