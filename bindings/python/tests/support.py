"""The emulator program, and what several test files need."""

import base64
import http.client
import json
import subprocess
import sys
import textwrap

SCOPE = "api://python/.default"
# Reached only when a test fails.
PATIENCE = 60


class Emulator:
    def __init__(self):
        self._process = subprocess.Popen(
            ["aztoken-emulator", "--exit-on-stdin-close"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.fields = json.loads(self._process.stdout.readline())
        self.url = self.fields["http_url"]
        self.settings = {
            "authority_host": self.url,
            **{name: self.fields[name] for name in ("tenant_id", "client_id", "client_secret")},
        }

    def stop(self):
        self._process.communicate(timeout=PATIENCE)

    def post(self, op, body):
        connection = http.client.HTTPConnection(self.url.split("/")[2], timeout=PATIENCE)
        try:
            connection.request("POST", f"/_emulator/{op}", json.dumps(body))
            reply = connection.getresponse()
            text = reply.read()
        finally:
            connection.close()
        assert reply.status == 200, text
        return json.loads(text)

    def run(self, op, **fields):
        return self.post(op, fields)

    def fail(self, kind, times=1, matching=None, **fields):
        self.run("add_fault", fault={"kind": kind, **fields}, times=times, matching=matching)

    def request_count(self):
        return self.run("counts")["request_count"]

    def start_python(self, code):
        """Runs `code` in a new interpreter, with `aztoken`, `SETTINGS` and `SCOPE` defined."""
        preamble = f"import aztoken\nSETTINGS = {self.settings!r}\nSCOPE = {SCOPE!r}\n"
        return subprocess.Popen(
            [sys.executable, "-c", preamble + textwrap.dedent(code)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )


def finish(process):
    """What the process printed, once it has ended well."""
    try:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == 0, stderr
    return stdout.strip()


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
