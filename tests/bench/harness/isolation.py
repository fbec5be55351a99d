"""A network namespace with only loopback: Microsoft's SDKs call Microsoft unless told not to."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
from typing import NoReturn

from harness.suite import BenchError, Command

# From <linux/sockios.h> and <linux/if.h>.
SIOCGIFFLAGS = 0x8913
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
IFREQ = struct.Struct("16sH22x")


def find_command() -> Command:
    """Return the prefix that runs a program in a new network namespace."""
    refusal = "unshare, from util-linux, is not installed"
    if shutil.which("unshare"):
        for command in (["unshare", "--net"], ["unshare", "--map-root-user", "--net"]):
            trial = subprocess.run([*command, "true"], capture_output=True, text=True, check=False)
            if trial.returncode == 0:
                return command
            refusal = trial.stderr.strip()
    raise BenchError(
        f"cannot make a network namespace ({refusal}); "
        "run on Linux, as root or with unprivileged user namespaces enabled"
    )


def replace_process(command: Command) -> NoReturn:
    os.execvp(command[0], list(command))


def enable_loopback_alone() -> None:
    """Bring loopback up, having checked that no other interface is."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        # Tunnel drivers put an interface in every new namespace, but leave it down.
        for _, name in socket.if_nameindex():
            if name != "lo" and _flags(control, name) & IFF_UP:
                raise BenchError(f"the interface {name} is up, so this process is not isolated")
        fcntl.ioctl(control, SIOCSIFFLAGS, IFREQ.pack(b"lo", _flags(control, "lo") | IFF_UP))


def _flags(control: socket.socket, interface: str) -> int:
    reply = fcntl.ioctl(control, SIOCGIFFLAGS, IFREQ.pack(interface.encode(), 0))
    return int(IFREQ.unpack(reply)[1])
