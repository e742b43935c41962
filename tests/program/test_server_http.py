"""Starting the server, and what it does with any request."""

import http.client
import re
import sqlite3
import ssl
import subprocess

import pytest
from server_support import Server, W


def test_the_web_app_is_embedded_and_names_no_other_host(server):
    page = server.request("GET", "/w/default/drafts/anything")
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
    links = re.findall(r'(?:src|href)="([^"]+)"', page.body.decode())
    assert links and all(link.startswith("/") and not link.startswith("//") for link in links)
    assert all(server.request("GET", link).status == 200 for link in links)
    assert server.request("GET", "/assets/absent.js").status == 404
    assert server.request("GET", "/assets/../../openapi.json").status == 404


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example", "192.0.2.1"])
def test_another_host_name_is_refused(server, host):
    for path in ("/", "/api/account"):
        assert server.request("GET", path, headers=server.headers | {"Host": host}).status == 403
    assert server.send("GET", "/api/account", headers={"Host": f"localhost:{server.port}"}).status == 200


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_another_sites_page_is_refused(server, headers):
    assert server.send("POST", "/drafts", {"name": "a"}, headers=headers).status == 403
    assert server.anonymous.send("POST", "/api/login", {"code": "a"}, headers=headers).status == 403
    assert server.send("POST", "/drafts", {"name": "a"}, headers={"Origin": server.url}).status == 201


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "The body is not JSON"),
        (b"[]", 400, 'The body must be of type "object"'),
        (b"{}", 400, "The body lacks 'name'"),
        (b'{"name": 1}', 400, "'name' must be of type \"string\""),
        (b'{"name": ""}', 400, "'name' must be at least 1 characters long"),
        (b'{"name": "a", "txet": ""}', 400, "'txet' is not known here"),
        (b'{"name": "\xff"}', 400, "The body is not JSON"),
        (b"[" * 100_000, 413, "The body is over the limit of 64 levels or 10000 values"),
        (b"[" + b"{}," * 300_000 + b"{}]", 413, "The body is over the limit of 64 levels or 10000 values"),
    ],
    ids=range(9),
)
def test_a_wrong_body_is_named(server, body, status, message):
    assert server.post("/drafts", body, status=status)["message"] == message


def test_a_body_past_its_limit_is_refused_unread(server):
    connection = server.connect()
    connection.request("POST", W + "/drafts", headers=server.headers | {"Content-Length": str(1 << 30)})
    assert connection.getresponse().status == 413
    connection.close()
    pieces = (b" " * 1024 for _ in range(9))
    assert server.request("POST", "/api/login", pieces).status == 413


def test_unknown_operations(server):
    server.get("/api/absent", status=404)
    assert server.put("/drafts", status=405)["message"] == "This path takes GET, POST"
    assert server.send("POST", "/api/" + "a" * 8000, b"{}").status == 404


def test_a_folder_and_a_port_have_one_server(server, penstock):
    assert "Another server" in penstock("serve", "--data", server.data, "--port", 0, status=1).stderr
    assert "Cannot listen" in penstock("serve", "--data", "second", "--port", server.port, status=1).stderr


def test_a_later_versions_database_is_left_alone(server, penstock):
    server.stop()
    with sqlite3.connect(server.data / "penstock.db") as database:
        database.execute("INSERT INTO migrations VALUES ('future/001.sql')")
    database.close()
    assert "later version" in penstock("serve", "--data", server.data, "--port", 0, status=1).stderr


def test_tls(penstock):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, "-out", "cert.pem"], cwd=penstock.folder, check=True)
    wrong = penstock("serve", "--data", "wrong", "--tls-cert", "key.pem", "--tls-key", "cert.pem", status=1)
    assert "not a pair" in wrong.stderr

    secure = Server(penstock, "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--host-name", "flows.example")
    trust = ssl.create_default_context(cafile=penstock.folder / "cert.pem")
    secure.connect = lambda: http.client.HTTPSConnection("127.0.0.1", secure.port, context=trust, timeout=120)
    try:
        secure.start()
        assert secure.url == f"https://flows.example:{secure.port}"
        assert secure.replies[0].headers["Set-Cookie"].endswith("; Secure")
        assert secure.send("GET", "/drafts", headers={"Host": "flows.example"}).json == []
        assert "TLS key" in secure.put("/allowed-folders", {"folders": [str(penstock.folder)]}, status=422)["message"]
    finally:
        secure.finish()

    key = secure.write("key.pem", penstock.read("key.pem"))
    exposed = penstock(
        "serve", "--data", secure.data, "--port", 0, "--tls-cert", "cert.pem", "--tls-key", key, status=2
    )
    assert "could read the TLS key" in exposed.stderr


def test_only_the_server_starts_workers(penstock):
    assert "Only the server" in penstock("worker", "job", status=2).stderr
