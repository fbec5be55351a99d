import asyncio
import threading

import pytest

import aztoken
from support import SCOPE


def test_waiting_tasks_share_one_request_and_leave_the_loop_free(emulator):
    async def main():
        async with aztoken.aio.Credential(**emulator.settings) as credential:
            threads = threading.active_count()
            tasks = [asyncio.create_task(credential.get_token(SCOPE)) for _ in range(200)]
            # Only a loop that still runs can release the reply.
            await asyncio.sleep(0)
            emulator.run("wait_for_requests", count=1)
            assert not any(task.done() for task in tasks)
            assert threading.active_count() <= threads + 1
            emulator.run("release")
            assert len(set(await asyncio.gather(*tasks))) == 1
        with pytest.raises(aztoken.ConfigError, match="closed"):
            await credential.get_token(SCOPE)

    emulator.fail("hang")
    asyncio.run(main())
    assert emulator.request_count() == 1


def test_a_cancelled_task_ends_at_once_and_spares_the_others(emulator):
    async def main():
        credential = aztoken.aio.Credential(**emulator.settings)
        first, second = (asyncio.create_task(credential.get_token_info(SCOPE)) for _ in range(2))
        await asyncio.sleep(0)
        emulator.run("wait_for_requests", count=1)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        emulator.run("release")
        assert (await second).token

    emulator.fail("hang")
    asyncio.run(main())
    assert emulator.request_count() == 1
