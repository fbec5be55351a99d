"""The real `az`, in a home directory of its own, with the emulator as its cloud."""

import importlib.metadata
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from harness.suite import ROOT
from support import Emulator, output_of

AZ = ROOT / "target/interop/az"
CLOUD = "Loopback"
CONFIG = f"""
[core]
collect_telemetry = false
instance_discovery = false
[extension]
use_dynamic_install = no
[cloud]
name = {CLOUD}
"""


class Machine:
    """A user's machine, on which `az` and `aztoken` are on PATH and nobody is signed in yet."""

    def __init__(self, emulator: Emulator, folder: Path) -> None:
        self.emulator = emulator
        self.home, self.temp = folder / "home", folder / "temp"
        self.directory = self.home
        self.config_dir = self.home / ".azure"
        self.config_dir.mkdir(parents=True)
        self.temp.mkdir()
        self._configure()
        self.variables = {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "PATH": os.pathsep.join([f"{AZ}/bin", f"{ROOT}/target/debug", os.defpath]),
            "REQUESTS_CA_BUNDLE": emulator.ca_file,
            "AZTOKEN_ALLOWED_HOSTS": os.environ["AZTOKEN_ALLOWED_HOSTS"],
            # A request for any other host goes to the emulator, where `outside_hosts` finds it.
            "HTTPS_PROXY": emulator.http_url,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def _configure(self) -> None:
        """Write what `az config set` and `az cloud register` would, without their seconds."""
        url = self.emulator.https_url
        endpoints = ["active_directory", "active_directory_resource_id", "resource_manager"]
        cloud = "".join(f"endpoint_{name} = {url}\n" for name in endpoints)
        (self.config_dir / "config").write_text(CONFIG)
        (self.config_dir / "clouds.config").write_text(f"[{CLOUD}]\n{cloud}")
        # Without this file, az asks Microsoft for its latest version.
        path = [str(it) for it in AZ.glob("lib/*/site-packages")]
        (core,) = importlib.metadata.distributions(name="azure-cli-core", path=path)
        versions = {"versions": {"core": {"local": core.version}}}
        (self.config_dir / "versionCheck.json").write_text(json.dumps(versions))

    def start(self, *command: str, **variables: str) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        environment = {**self.variables, **variables}
        return subprocess.Popen(command, env=environment, cwd=self.directory, text=True, **pipes)

    def run(self, *command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        with self.start(*command, **variables) as process:
            try:
                stdout, stderr = process.communicate(timeout=120)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def az(self, *arguments: str) -> Any:
        return json.loads(output_of(self.run("az", *arguments)) or "null")

    def sign_in(self, name: str) -> None:
        self.emulator.run("set_user", name=name)
        self.az("login", "--use-device-code")

    def outside_hosts(self) -> list[str]:
        return [it["path"] for it in self.emulator.run("requests") if it["method"] == "CONNECT"]
