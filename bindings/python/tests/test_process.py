"""Threads, signals, forks and exits."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import aztoken
from support import PATIENCE, SCOPE, claims_of, finish


def test_waiting_threads_release_the_gil_and_share_one_request(emulator, credential):
    emulator.fail("hang")
    with ThreadPoolExecutor(8) as pool:
        tokens = [pool.submit(credential.get_token, SCOPE) for _ in range(8)]
        emulator.run("wait_for_requests", count=1)
        emulator.run("release")
        assert len({token.result() for token in tokens}) == 1
    assert emulator.request_count() == 1


def test_ctrl_c_interrupts_a_wait(emulator):
    emulator.fail("hang")
    process = emulator.start_python("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        credential = aztoken.Credential(**SETTINGS, timeout_seconds=3600)
        try:
            credential.get_token(SCOPE)
        except KeyboardInterrupt:
            print(credential.get_token("api://other/.default").token)
    """)
    emulator.run("wait_for_requests", count=1)
    process.send_signal(signal.SIGINT)
    assert claims_of(finish(process))["aud"] == "api://other"


def test_the_interpreter_exits_with_fetches_in_flight(emulator):
    emulator.fail("hang", times=3)
    process = emulator.start_python("""
        import asyncio, logging, sys, threading
        logging.basicConfig(level=logging.DEBUG)
        SETTINGS["timeout_seconds"] = 3600
        credential = aztoken.Credential(**SETTINGS, keep_warm=["api://warm/.default"])
        threading.Thread(target=credential.get_token, args=[SCOPE], daemon=True).start()
        waiting = aztoken.aio.Credential(**SETTINGS).get_token("api://aio/.default")
        threading.Thread(target=asyncio.run, args=[waiting], daemon=True).start()
        sys.stdin.read()
    """)
    emulator.run("wait_for_requests", count=3)
    finish(process)


def test_a_forked_child_gets_tokens_and_records_while_its_parent_waits(emulator):
    emulator.fail("hang", matching="api://python")
    process = emulator.start_python("""
        import asyncio, logging, os, queue, sys, threading
        credential = aztoken.Credential(**SETTINGS, timeout_seconds=3600)
        awaitable = aztoken.aio.Credential(**SETTINGS)
        records, handler = queue.SimpleQueue(), logging.Handler()
        handler.emit = lambda record: records.put(record.process)
        logging.basicConfig(level=logging.DEBUG, handlers=[handler])
        asyncio.run(awaitable.get_token("api://before/.default"))
        threading.Thread(target=credential.get_token, args=[SCOPE], daemon=True).start()
        sys.stdin.read()
        if os.fork() == 0:
            assert credential.get_token(SCOPE) == asyncio.run(awaitable.get_token(SCOPE))
            while records.get(timeout=30) != os.getpid():
                pass
            sys.exit()
        print(os.wait()[1])
    """)
    emulator.run("wait_for_requests", count=2)
    assert finish(process) == "0"


def token_in_worker(credential):
    return credential.get_token(SCOPE).token


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_process_can_be_handed_a_credential(emulator, tmp_path, method):
    secret = tmp_path / "secret"
    secret.write_text(emulator.settings.pop("client_secret"))
    credential = aztoken.Credential(**emulator.settings, client_secret_file=secret)
    credential.get_token(SCOPE)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        token = pool.submit(token_in_worker, credential).result(PATIENCE)
    assert claims_of(token)["appid"] == credential.client_id


def test_a_first_token_imports_nothing_slow(emulator):
    process = emulator.start_python("""
        import sys
        aztoken.Credential(**SETTINGS).get_token(SCOPE)
        print(sys.modules.keys() & {"asyncio", "azure", "httpx", "logging", "requests"})
    """)
    assert finish(process) == "set()"
