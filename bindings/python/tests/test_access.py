import asyncio
import contextlib
import os
import sys
import time
from pathlib import Path

import pytest

import aztoken
from support import PATIENCE


@pytest.fixture
def settings(emulator):
    own = {name: value for name, value in emulator.settings.items() if name != "authority_host"}
    fields = emulator.fields
    return {**own, "metadata_host": fields["https_url"], "ca_file": fields["ca_file"]}


def test_a_named_operation_runs_as_the_credential(emulator, settings):
    group_id = emulator.run("add_group", name="team")
    grant = {"scope": emulator.fields["cluster_id"], "role": "Reader", "group": "team"}
    with aztoken.Credential(**settings) as credential:
        assert credential.run("role_assign", **grant, dry_run=True)["outcome"] == "created"
        assert emulator.run("counts")["write_count"] == 0
        made = credential.run("role_assign", **grant)
        assert (made["outcome"], made["principal_id"]) == ("created", group_id)
        assert credential.run("role_assign", **grant)["outcome"] == "unchanged"
        with pytest.raises(aztoken.ConfigError, match="unknown key"):
            credential.run("role_remove", **grant, dryrun=True)
    assert emulator.run("counts")["write_count"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it watches threads in /proc")
def test_a_cancelled_operation_sends_nothing_more(emulator, settings):
    def is_working():
        for name in Path("/proc/self/task").glob("*/comm"):
            with contextlib.suppress(OSError):
                if name.read_text().startswith("aztoken-work"):
                    return True
        return False

    async def main():
        async with aztoken.aio.Credential(**settings) as credential:
            assert await credential.run("group_find", name="team") == {"group": None}
            requests = emulator.request_count()
            emulator.fail("hang")
            task = asyncio.create_task(credential.run("group_ensure", name="team"))
            await asyncio.sleep(0)
            emulator.run("wait_for_requests", count=requests + 1)
            assert is_working()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            emulator.run("release")
            limit = time.monotonic() + PATIENCE
            while is_working():
                assert time.monotonic() < limit
                os.sched_yield()
            assert emulator.request_count() == requests + 1

    asyncio.run(main())
