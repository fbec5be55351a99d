"""The helpers for requests and httpx, each through the same cases."""

import asyncio
import io

import httpx
import pytest
import requests

import aztoken
import aztoken.httpx
import aztoken.requests
from aztoken._origins import Origins
from support import SCOPE

PATH = "/resource?audience=api://python"


def with_requests(settings, hosts, url, body):
    auth = aztoken.requests.Auth(aztoken.Credential(**settings), SCOPE, hosts=hosts)
    return requests.post(url, data=body, auth=auth).status_code


def with_httpx(settings, hosts, url, body):
    auth = aztoken.httpx.Auth(aztoken.Credential(**settings), SCOPE, hosts=hosts)
    return httpx.post(url, content=body, auth=auth, follow_redirects=True).status_code


def with_async_httpx(settings, hosts, url, body):
    async def post():
        auth = aztoken.httpx.Auth(aztoken.aio.Credential(**settings), SCOPE, hosts=hosts)
        async with httpx.AsyncClient(auth=auth, follow_redirects=True) as client:
            return (await client.post(url, content=body)).status_code

    return asyncio.run(post())


@pytest.fixture(params=[with_requests, with_httpx, with_async_httpx])
def post(request, emulator):
    def post(url=emulator.url + PATH, body=b"body"):
        return request.param(emulator.settings, [emulator.url], url, body)

    return post


def received(emulator):
    """The Authorization header and the body of each request to the API."""
    calls = [call for call in emulator.run("requests") if call["path"] == "/resource"]
    headers = [{name.lower(): value for name, value in dict(c["headers"]).items()} for c in calls]
    return [(h.get("authorization"), c["body"]) for h, c in zip(headers, calls, strict=True)]


def elsewhere(emulator):
    return emulator.url.replace("127.0.0.1", "localhost") + PATH


def test_an_accepted_request_is_sent_once(emulator, post):
    assert post() == 200
    assert len(received(emulator)) == 1


@pytest.mark.parametrize(("refusals", "status"), [(1, 200), (5, 401)])
def test_a_401_is_retried_once_with_a_new_token(emulator, post, refusals, status):
    emulator.fail("challenge", times=refusals, matching="/resource")
    assert post() == status
    (first, body), (second, body_again) = received(emulator)
    assert first != second
    assert body == body_again == "body"


def test_another_host_gets_no_token(emulator, post):
    assert post(elsewhere(emulator)) == 401
    assert received(emulator) == [(None, "body")]
    assert emulator.request_count() == 1


def test_a_redirect_to_another_host_takes_no_token_along(emulator, post):
    headers = {"Location": elsewhere(emulator)}
    emulator.fail("status", matching="/resource", status=307, headers=headers)
    assert post() == 401
    assert [header is None for header, _ in received(emulator)] == [False, True]


@pytest.mark.parametrize(("send", "bodies"), [(with_requests, 2), (with_httpx, 1)])
def test_a_file_is_sent_again_whole_or_not_at_all(emulator, send, bodies):
    emulator.fail("challenge", matching="/resource")
    send(emulator.settings, [emulator.url], emulator.url + PATH, io.BytesIO(b"file"))
    assert [body for _, body in received(emulator)] == ["file"] * bodies


def test_a_host_matches_only_itself_over_https():
    origins = Origins(["API.example"])
    assert "https://api.example:443/path" in origins
    for url in (
        "http://api.example/",
        "https://api.example:8443/",
        "https://api.example.other.example/",
        "https://sub.api.example/",
        "https://api.example@other.example/",
        "https://other.example\\@api.example/",
    ):
        assert url not in origins


@pytest.mark.parametrize(
    "hosts",
    ["a.example", None, [], [""], [7], ["*.example"], ["http://a.example"], ["a.example/b"]],
)
def test_wrong_hosts_are_refused(credential, hosts):
    with pytest.raises(aztoken.ConfigError):
        aztoken.requests.Auth(credential, SCOPE, hosts=hosts)
