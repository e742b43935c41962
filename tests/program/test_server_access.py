"""Every operation, called with no credential and with each role."""

import re

import pytest

# What each caller may do, in the terms of x-role.
MAY = {
    "nobody's member": {"user", "account"},
    "send-only key": {"sender"},
    "viewer": {"user", "account", "viewer"},
    "editor": {"user", "account", "viewer", "editor", "sender"},
    "admin": {"user", "account", "viewer", "editor", "sender", "admin"},
    "owner's viewer token": {"user", "viewer"},
    "owner": {"user", "account", "viewer", "editor", "sender", "admin", "owner"},
}


def operations(server):
    paths = server.anonymous.get("/api/openapi.json")["paths"]
    found = [(method.upper(), path, spec) for path, methods in paths.items() for method, spec in methods.items()]
    # Logging out comes last, as it ends the credential.
    return sorted(found, key=lambda each: each[2]["operationId"] == "logOut")


def filled(path, workspace="default"):
    return re.sub(r"\{\w+\}", "absent", path.replace("{workspace}", workspace).replace("{topic}", "calls"))


def test_only_logging_in_is_public(server):
    public = [spec["operationId"] for _, _, spec in operations(server) if spec.get("security") == []]
    assert public == ["logIn"]


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer pst_wrong"}, {"Origin": "http://other.example"}])
def test_no_credential_is_401_before_any_other_check(server, headers):
    everything = operations(server)
    assert len(everything) > 60
    for method, path, spec in everything:
        if spec.get("security") != []:
            reply = server.anonymous.send(method, filled(path, "absent"), b"not JSON", {"limit": "x"}, headers)
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), spec["operationId"]
    assert server.anonymous.send("GET", "/api/no/such/thing").status == 401


def caller(server, name):
    if name == "owner":
        return server
    if name == "nobody's member":
        server.post("/api/workspaces", {"name": "other"})
        return server.member("admin", "stranger", "other")
    if name == "send-only key":
        server.post("/topics", {"name": "calls"})
        return server.bearer(server.post("/topics/calls/keys", {"name": "key"})["secret"])
    if name == "owner's viewer token":
        token = {"name": "token", "workspace": "default", "role": "viewer"}
        return server.bearer(server.post("/api/account/tokens", token)["secret"])
    return server.member(name, "member")


@pytest.mark.parametrize("name", MAY)
def test_each_role_may_call_its_operations_and_no_others(server, name):
    client = caller(server, name)
    for method, path, spec in operations(server):
        if spec.get("security") == []:
            continue
        reply = client.send(method, filled(path), b"{}" if "requestBody" in spec else None)
        about = f"{spec['operationId']}: {reply.status} {reply.body[:300]}"
        if spec["x-role"] in MAY[name]:
            assert reply.status < 500 and reply.status not in (401, 403, 405), about
        else:
            assert reply.status == 403, about


def test_viewers_change_nothing(server):
    """Beside GET, they have only the operations that send a flow's text or a request in a body, and store neither."""
    others = {
        spec["operationId"]
        for method, _, spec in operations(server)
        if method != "GET" and spec.get("x-role") == "viewer"
    }
    assert others <= {"checkDraft", "previewStage", "planDraft"}


def test_one_workspace_cannot_reach_anothers_draft(server):
    draft = server.draft("penstock: 1\n")
    server.post("/api/workspaces", {"name": "other"})
    stranger = server.member("admin", "stranger", "other")
    for method, path, spec in operations(server):
        if "{draft}" in path:
            body = b"{}" if "requestBody" in spec else None
            reply = stranger.send(method, filled(path.replace("{draft}", draft), "other"), body)
            assert reply.status in (400, 404), spec["operationId"]
    assert server.get(f"/drafts/{draft}")["revision"] == 1
