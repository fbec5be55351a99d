"""Runs the agent in QEMU, plays the modem on its UART, and checks the story and the sizes.

Usage: run.py AGENT.elf LIBRARY.a EMULATOR
"""

import http.client
import json
import re
import socket
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

LIMITS = {"flash": 40_000, "static RAM": 12_000, "stack": 4_000}
PATIENCE_SECONDS = 60
LONGEST_TOKEN = "T" * 4096
# Two tokens, an outage that outlasts one flow's three tries, and a token that fills the cache.
STATUSES = [200, 200, 503, 503, 503, 200]
OUTAGE = [
    {"op": "add_fault", "fault": {"kind": "status", "status": 503}, "times": 3},
    {
        "op": "add_fault",
        "fault": {
            "kind": "status",
            "status": 200,
            "body": json.dumps({"access_token": LONGEST_TOKEN, "expires_in": 3600}),
        },
    },
]
ALLOCATOR_SYMBOLS = ["malloc", "calloc", "realloc", "sbrk", "_alloc", "dealloc", "alloc::"]
# The bounds checks in dependencies remain, as jumps to a trap with no message.
PANIC_SYMBOLS = ["core::fmt", "unwrap_failed", "expect_failed", "slice_error_fail", "_Unwind"]
UNUSED_SYMBOLS = [
    "assertion_callback",
    "azure_cli",
    "azure_developer_cli",
    "azure_pipelines",
    "client_certificate",
    "cloud",
    "github_actions",
    "kubernetes",
    "managed_identity",
    "sha1",
    "workload_identity",
]
# A text of each unused source and host, since inlined code has no symbol.
UNUSED_TEXTS = [
    b"--no-prompt",
    b"169.254",
    b"2017-09-01",
    b"2019-07-01-preview",
    b"ACTIONS_ID_TOKEN",
    b"Metadata",
    b"X-IDENTITY-HEADER",
    b"api-version",
    b"azcmagent",
    b"callback gave no",
    b"cloud_shell",
    b"federated",
    b"get-access-token",
    b"himds",
    b"microsoftonline",
    b"serviceConnectionId",
    b"serviceaccounts",
    b"x5t#S256",
]

Log = list[tuple[str, int]]


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"firmware: {complaint}")


def control(server: dict[str, str], operation: str, fields: object) -> Any:
    connection = http.client.HTTPConnection(urlsplit(server["http_url"]).netloc)
    connection.request("POST", f"/_emulator/{operation}", json.dumps(fields))
    with connection.getresponse() as reply:
        answer = json.load(reply)
        require(reply.status == 200, f"the emulator refused {operation}: {answer}")
    connection.close()
    return answer


def messages(connection: socket.socket) -> Iterator[tuple[bytes, bytes]]:
    """Each HTTP head and body. A UART has no end of file, so they are framed by length."""
    with connection.makefile("rb") as stream:
        while head := stream.readline():
            length = 0
            for line in iter(stream.readline, b""):
                head += line
                if line.lower().startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
                if line == b"\r\n":
                    break
            yield head, stream.read(length)


def relay(uart: socket.socket, server: dict[str, str]) -> list[tuple[int, bytes]]:
    """Carries each request to the emulator over TLS. Returns the statuses and bodies."""
    url = urlsplit(server["https_url"])
    tls = ssl.create_default_context(cafile=server["ca_file"])
    replies: list[tuple[int, bytes]] = []
    for request in messages(uart):
        require(len(replies) < len(STATUSES), "the agent sent too many requests")
        if len(replies) == STATUSES.index(503):
            control(server, "batch", OUTAGE)
        plain = socket.create_connection(("127.0.0.1", url.port), PATIENCE_SECONDS)
        with tls.wrap_socket(plain, server_hostname=url.hostname) as connection:
            connection.sendall(b"".join(request))
            head, body = next(messages(connection))
        uart.sendall(head + body)
        replies.append((int(head.split()[1]), body))
    return replies


def run_agent(elf: str, server: dict[str, str]) -> tuple[Log, list[tuple[int, bytes]]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        command = ["qemu-system-arm", "-M", "mps2-an386", "-kernel", elf]
        command += ["-display", "none", "-monitor", "none", "-nic", "none"]
        command += ["-serial", f"tcp:127.0.0.1:{listener.getsockname()[1]},nodelay=on"]
        command += ["-semihosting-config", "enable=on,target=native"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as qemu:
            try:
                with listener.accept()[0] as uart:
                    uart.settimeout(PATIENCE_SECONDS)
                    replies = relay(uart, server)
                qemu.wait(PATIENCE_SECONDS)
            finally:
                qemu.kill()
                console = qemu.communicate()[1]
                if qemu.returncode != 0:
                    print(console, file=sys.stderr)
    require(qemu.returncode == 0, f"the agent exited with {qemu.returncode}")
    lines = (line.partition("=") for line in console.splitlines())
    return [(name, int(value)) for name, _, value in lines if value.isdigit()], replies


def check_story(log: Log, replies: list[tuple[int, bytes]], requests: list[Any]) -> None:
    def values(wanted: str) -> list[int]:
        return [value for name, value in log if name == wanted]

    statuses = [status for status, _ in replies]
    require(statuses == STATUSES, f"the server answered {statuses}")
    require(len(requests) == len(STATUSES), f"the server saw {len(requests)} requests")
    require(
        all(it["tls"] and it["path"].endswith("/oauth2/v2.0/token") for it in requests),
        "a request was not for a token over TLS",
    )
    tokens = [json.loads(body)["access_token"] for status, body in replies if status == 200]
    sums = [reduce(lambda sum, byte: (sum * 31 + byte) % 2**32, it.encode(), 0) for it in tokens]
    served = [checksum for checksum, _ in groupby(values("served"))]
    require(served == sums, f"the tokens served were not those issued: {log}")
    require(values("failed") == [503], f"one flow should have failed: {log}")
    after_failure = log[log.index(("failed", 503)) + 1]
    require(after_failure == ("served", sums[1]), f"the outage lost the token: {log}")
    refreshes = zip(values("due_at")[:2], values("fetch_at")[1:3], strict=True)
    # In the agent's own ticks, which stall when QEMU does.
    delays = [at - due for due, at in refreshes]
    require(all(0 <= it < 500 for it in delays), f"untimely refresh: {log}")
    require(values("last_tick") < values("first_tick"), "the tick counter did not wrap")
    print(f"The agent served {len(values('served'))} calls from {len(tokens)} tokens, refreshed on")
    print("time, and kept its token through an outage and a wrap of its tick counter.")


def binutil(name: str, *arguments: str) -> str:
    return subprocess.check_output([f"arm-none-eabi-{name}", *arguments], text=True)


def check_library(library: str) -> None:
    """What the image must lack has to be in the library, or its absence would prove nothing."""
    symbols, content = binutil("nm", "--demangle", "--quiet", library), Path(library).read_bytes()
    for word in UNUSED_SYMBOLS:
        require(word in symbols, f"the library has no symbol with {word}: update the list")
    for text in UNUSED_TEXTS:
        require(text in content, f"the library lacks {text!r}: update the list")


def check_image(elf: str) -> None:
    symbols = binutil("nm", "--demangle", elf)
    require("aztoken_bare_flow_poll" in symbols, "the image has no symbols to check")
    sources = re.findall(r"\baztoken_bare_(?:source|endpoint)_(\w+)$", symbols, re.MULTILINE)
    require(sources == ["client_secret"], f"the image holds the sources {sources}")
    for word in ALLOCATOR_SYMBOLS + UNUSED_SYMBOLS + PANIC_SYMBOLS:
        found = [line for line in symbols.splitlines() if word in line]
        require(not found, f"the image holds {found}")
    with tempfile.NamedTemporaryFile() as image:
        binutil("objcopy", "-O", "binary", elf, image.name)
        flash = Path(image.name).read_bytes()
    require(b"client_credentials" in flash, "the image has no texts to check")
    for text in [*UNUSED_TEXTS, b".rs"]:
        require(text not in flash, f"the image holds {text!r}, which the agent does not use")
    print(
        "The image holds no allocator, no panic message, no formatting code, and no unused source."
    )


def check_sizes(elf: str, stack: int) -> None:
    text, data, bss = map(int, binutil("size", elf).splitlines()[1].split()[:3])
    sizes = {"flash": text + data, "static RAM": data + bss, "stack": stack}
    for name, size in sizes.items():
        print(f"{name:<11}{size:>6} bytes; the limit is {LIMITS[name]}")
    require(all(0 < size <= LIMITS[name] for name, size in sizes.items()), "a size is too large")


def main(elf: str, library: str, emulator: str) -> None:
    command = [emulator, "--exit-on-stdin-close"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        server = json.loads(process.stdout.readline())
        control(server, "set_refresh_in", {"seconds": 2})
        log, replies = run_agent(elf, server)
        check_story(log, replies, control(server, "requests", {}))
    check_sizes(elf, dict(log)["stack"])
    check_library(library)
    check_image(elf)


if __name__ == "__main__":
    main(*sys.argv[1:])
