import copy
import pickle

import pytest

import aztoken
from support import SCOPE


def test_a_client_has_a_cache_and_counters_of_its_own(emulator, credential):
    shared, client = credential.get_token(SCOPE), aztoken.Client()
    own = client.credential(**emulator.settings).get_token(SCOPE)
    assert own != shared
    assert aztoken.Credential.from_env(client=client, **emulator.settings).get_token(SCOPE) == own
    with pytest.raises(aztoken.RejectedError):
        client.credential(**emulator.settings | {"client_secret": "wrong"}).get_token(SCOPE)
    assert client.stats() == aztoken.Stats(fetches=2, failures=1, requests=2, entries=2)
    assert client.credential(**emulator.settings).run("stats") == vars(client.stats())


def test_the_shared_client_is_the_default(emulator, credential):
    before = aztoken.Client.shared().stats().fetches
    token = credential.get_token(SCOPE)
    assert aztoken.Client.shared().credential(**emulator.settings).get_token(SCOPE) == token
    assert aztoken.Client.shared().stats().fetches == before + 1


def test_max_entries_bounds_the_cache(emulator):
    client = aztoken.Client(max_entries=2)
    for number in range(5):
        client.credential(**emulator.settings).get_token(f"api://{number}/.default")
    assert (client.stats().entries, client.stats().fetches) == (2, 5)


@pytest.mark.parametrize("wrong", [0, -1, 1.5, "2", True, 2**64])
def test_a_wrong_bound_is_refused(wrong):
    with pytest.raises(aztoken.ConfigError, match="max_entries"):
        aztoken.Client(max_entries=wrong)


def test_a_client_is_never_duplicated():
    client = aztoken.Client()
    assert copy.copy(client) is copy.deepcopy(client) is client
    with pytest.raises(aztoken.ConfigError, match="cannot be pickled"):
        pickle.dumps(client)


def test_a_client_id_is_not_taken_for_a_client(emulator):
    with pytest.raises(aztoken.ConfigError, match="did you mean client_id"):
        aztoken.Credential(**emulator.settings, client="app")
