"""A preloaded application whose workers are replaced while Entra is down."""

import os
import socket
import subprocess
import sys
import urllib.request

from support import ARM_SCOPE

REQUESTS = 20
APPLICATION = f"""
import os
import aztoken

credential = aztoken.Credential.from_env()
credential.get_token({ARM_SCOPE!r})

def application(request, start_response):
    # One that is built anew has no lease, so only the library's own cache can answer it.
    tokens = [it.get_token({ARM_SCOPE!r}).token for it in (credential, credential.from_env())]
    start_response("200 OK", [])
    return [" ".join([str(os.getpid()), *tokens]).encode()]
"""


def test_every_new_worker_serves_its_parents_token_in_an_outage(emulator, tmp_path):
    (tmp_path / "service.py").write_text(APPLICATION)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--preload --workers 2 --max-requests 2 --bind fd://{listener.fileno()}"
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options.split(), "service:application"],
            cwd=tmp_path,
            env={**os.environ, **emulator.variables(), "HOME": str(tmp_path)},
            pass_fds=[listener.fileno()],
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    def ask():
        with urllib.request.urlopen(url, timeout=60) as reply:
            return reply.read().decode().split()

    try:
        _, parents_token, _ = ask()
        emulator.run("add_fault", fault={"kind": "status", "status": 503}, times=1000)
        answers = [ask() for _ in range(REQUESTS)]
    finally:
        server.terminate()
        server.wait(60)
    assert len({worker for worker, *_ in answers}) >= REQUESTS / 2
    assert {token for _, *tokens in answers for token in tokens} == {parents_token}
    assert emulator.claims(parents_token)["appid"] == emulator.client_id
    assert len(emulator.token_forms()) == 1
