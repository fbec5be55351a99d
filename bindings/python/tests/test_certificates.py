import pathlib
import pickle

import pytest

import aztoken
from support import SCOPE

KEYS = pathlib.Path(__file__).parents[3] / "tests/emulator/test-keys"


@pytest.mark.parametrize(("file", "password"), [("app.pem", None), ("modern.pfx", "pässword")])
def test_a_certificate_may_be_bytes_and_is_not_pickled(emulator, file, password):
    pem = (KEYS / "app.pem").read_text()
    emulator.run("add_certificate", client_id=emulator.settings["client_id"], pem=pem)
    credential = aztoken.Credential(
        **emulator.settings | {"client_secret": None},
        certificate=(KEYS / file).read_bytes(),
        certificate_password=password,
    )
    assert credential.source == "client_certificate"
    assert credential.get_token(SCOPE).token
    with pytest.raises(aztoken.ConfigError, match="inline certificate"):
        pickle.dumps(credential)
