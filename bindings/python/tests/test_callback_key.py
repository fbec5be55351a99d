import asyncio
import gc
import threading
import time
import weakref

import pytest

import aztoken
from support import PATIENCE, SCOPE


@pytest.fixture
def settings(emulator):
    own = {"client_secret": None, "callback_key": "a", "client": aztoken.Client()}
    return emulator.settings | own


@pytest.fixture
def mint(emulator):
    assertion = emulator.run("mint_assertion")
    return lambda _: assertion


def get_once(settings, callback):
    with aztoken.Credential(**settings, assertion_callback=callback) as credential:
        return credential.get_token(SCOPE).token


def repeat_until(is_done):
    """Python cannot set the library's clock, so a refresh comes due in real time."""
    limit = time.monotonic() + PATIENCE
    while not is_done():
        assert time.monotonic() < limit


def first_token_of_two(emulator, settings, mint):
    """A token that is due for a refresh within a second. The next one is not."""
    emulator.run("set_refresh_in", seconds=1)
    token = get_once(settings, mint)
    emulator.run("set_refresh_in", seconds=1800)
    return token


def assert_is_refreshed(first, settings, mint):
    repeat_until(lambda: get_once(settings, mint) != first)
    stats = settings["client"].stats()
    assert (stats.fetches, stats.failures) == (2, 0)


def test_equal_settings_and_keys_share_tokens_that_outlive_close(emulator, settings, mint):
    first = get_once(settings, mint)
    assert {get_once(settings, lambda _: 1 / 0) for _ in range(20)} == {first}
    assert emulator.request_count() == 1
    for other in ({"callback_key": "b"}, {"callback_key": None}, {"subscription_id": "s"}):
        assert get_once(settings | other, mint) != first


@pytest.mark.parametrize(("key", "mentions"), [("", "is empty"), (7, "has the wrong type")])
def test_a_wrong_key_is_refused(settings, mint, key, mentions):
    with pytest.raises(aztoken.ConfigError, match=f"callback_key {mentions}"):
        get_once(settings | {"callback_key": key}, mint)


@pytest.mark.parametrize("closes", [True, False])
def test_a_refresh_outlives_the_credential_that_started_it(emulator, settings, mint, closes):
    is_gone, functions = threading.Event(), weakref.WeakSet()

    def starts_refresh():
        def callback(audience):
            is_gone.wait(PATIENCE)
            return mint(audience)

        functions.add(callback)
        credential = aztoken.Credential(**settings, assertion_callback=callback)
        assert credential.get_token(SCOPE).token == first
        if closes:
            credential.close()
        return settings["client"].stats().fetches == 2

    def all_are_released():
        get_once(settings, mint)
        gc.collect()
        return not functions

    first = first_token_of_two(emulator, settings, mint)
    # The refresh's first try fails, so the callback is asked again after its credential is gone.
    emulator.fail("status", status=503)
    repeat_until(starts_refresh)
    is_gone.set()
    assert_is_refreshed(first, settings, mint)
    repeat_until(all_are_released)


def test_a_refresh_outlives_the_loop_that_started_it(emulator, settings, mint):
    async def main():
        loop, is_asked = asyncio.get_running_loop(), asyncio.Event()

        async def callback(audience):
            if asyncio.get_running_loop() is loop:
                is_asked.set()
                await loop.create_future()
            return mint(audience)

        while settings["client"].stats().fetches < 2:
            async with aztoken.aio.Credential(**settings, assertion_callback=callback) as it:
                await it.get_token(SCOPE)
        await asyncio.wait_for(is_asked.wait(), PATIENCE)

    first = first_token_of_two(emulator, settings, mint)
    asyncio.run(main())
    assert_is_refreshed(first, settings, mint)


def test_keep_warm_goes_on_when_the_first_of_two_credentials_is_closed(emulator, settings, mint):
    def warm():
        return aztoken.Credential(
            **settings, assertion_callback=lambda it: mint(it), keep_warm=[SCOPE]
        )

    emulator.run("set_refresh_in", seconds=1)
    first, second = warm(), warm()
    with second:
        first.close()
        emulator.run("wait_for_requests", count=emulator.request_count() + 2)
    assert settings["client"].stats().failures == 0
