import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.server.clients import PATHS, body, http, post
from tests.server.upstream import Say

KEY = "gateway-key"


def test_a_page_on_another_site_cannot_use_the_gateway(gateway, upstream):
    url = gateway()
    for headers in ({"host": "other.test"}, {"origin": "http://other.test"}, {"origin": "null"}):
        assert post(url, "chat", headers=headers).status_code == 403
    assert post(url, "chat", headers={"origin": "http://127.0.0.1:1"}).status_code == 403
    assert upstream.seen == []
    for headers in ({"origin": url}, {"host": "localhost:80"}, {"host": "[::1]:80"}):
        assert post(url, "chat", headers=headers).status_code == 200


def test_an_allowed_host_is_served(gateway):
    headers = {"host": "gate.test", "origin": "https://gate.test"}
    assert post(gateway(allowed_hosts=("gate.test",)), "chat", headers=headers).status_code == 200


def test_every_route_but_health_needs_the_key(gateway):
    url = gateway(api_key=KEY)
    documented = http().get(f"{url}/openapi.json", auth=("anyone", KEY)).json()["paths"]
    for path in {*documented, "/", "/ui/runs", "/openapi.json", "/missing"} - {"/health"}:
        for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Basic !"}):
            response = http().post(url + path, headers=headers)
            assert response.status_code == 401
            assert response.headers["www-authenticate"].startswith("Basic")
    assert http().get(f"{url}/health").json()["status"] == "ok"
    assert "<html" in http().get(url, auth=("", KEY)).text


@pytest.mark.parametrize(
    ("headers", "forwarded"),
    [
        ({"authorization": f"Bearer {KEY}"}, None),
        ({"authorization": f"Bearer {KEY}", "x-api-key": KEY}, None),
        ({"authorization": "Bearer theirs", "x-mendgate-key": KEY}, "Bearer theirs"),
    ],
)
def test_the_gateways_key_never_reaches_the_upstream(gateway, upstream, headers, forwarded):
    assert post(gateway(api_key=KEY), "chat", headers=headers).status_code == 200
    assert upstream.seen[0].headers.get("authorization") == forwarded
    assert KEY not in str(upstream.seen[0].headers)


@pytest.mark.parametrize(
    "rest",
    [
        "content-length: 9999999\r\n\r\n",
        f"transfer-encoding: chunked\r\n\r\n800\r\n{'x' * 2048}\r\n",
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_arrived(gateway, rest):
    address = httpx2.URL(gateway(max_body_bytes=1000))
    with socket.create_connection((address.host, address.port), timeout=10) as client:
        client.sendall(f"POST /v1/messages HTTP/1.1\r\nhost: localhost\r\n{rest}".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_that_never_finishes_gets_408(gateway, monkeypatch):
    monkeypatch.setattr("mendgate.server.guards._SECONDS_FOR_BODY", 0.05)
    address = httpx2.URL(gateway())
    with socket.create_connection((address.host, address.port), timeout=10) as client:
        client.sendall(
            b"POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n"
        )
        assert client.recv(100).startswith(b"HTTP/1.1 408")


def test_a_conversation_too_long_to_screen_is_not_forwarded(gateway, upstream):
    response = post(gateway(), "chat", "word " * 400_001)
    assert (response.status_code, upstream.seen) == (400, [])
    assert "at most 2,000,000" in response.text


def test_too_many_requests_a_minute_get_429(gateway):
    responses = [post(gateway(requests_per_minute=2), "messages") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(responses[-1].headers["retry-after"]) <= 30
    assert responses[-1].json()["error"]["type"] == "rate_limit_error"


def test_too_many_requests_at_once_get_429_and_health_still_answers(gateway, upstream):
    url = gateway(max_concurrent=1)
    upstream.says(Say("Hello.", pause_at=1))
    with http().stream("POST", url + PATHS["chat"], json=body("chat", stream=True)):
        assert post(url, "chat").status_code == 429
        assert http().get(f"{url}/health").status_code == 200
        upstream.resume.set()


def test_concurrent_streams_each_get_their_own_reply(gateway, upstream):
    url = gateway()
    upstream.says(lambda request: Say(f"<{request['user']}>", pause_at=2))
    with ThreadPoolExecutor(40) as pool:
        replies = pool.map(lambda n: post(url, "chat", stream=True, user=str(n)).text, range(40))
        upstream.wait_for(40)
        upstream.resume.set()
        assert all(f"<{n}>" in reply for n, reply in enumerate(replies))
