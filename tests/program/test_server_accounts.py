"""Logging in, tokens, users and workspaces."""

import stat

PASSWORD = "correct horse battery"


def code_of(link):
    return link.strip().split("#code=")[1]


def test_a_link_logs_in_once_and_is_no_token(server):
    code = code_of(server.post("/api/users/admin/link")["link"])
    server.bearer(code).get("/api/account", status=401)
    assert server.log_in(code=code).get("/api/account")["name"] == "admin"
    assert "has been used" in server.anonymous.post("/api/login", {"code": code}, status=401)["message"]


def test_a_token_is_no_link(server):
    secret = server.post("/api/account/tokens", {"name": "t", "workspace": "default", "role": "viewer"})["secret"]
    server.anonymous.post("/api/login", {"code": secret}, status=401)
    assert server.bearer(secret).get("/api/account")["workspaces"] == [{"name": "default", "role": "viewer"}]


def test_the_cookie_is_kept_from_scripts_and_other_sites(server):
    code = code_of(server.post("/api/users/admin/link")["link"])
    cookie = server.anonymous.send("POST", "/api/login", {"code": code}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie


def test_logging_out_revokes_the_session(server):
    editor = server.member("editor")
    editor.post("/api/logout")
    editor.get("/api/account", status=401)


def test_a_new_password_needs_the_old_and_ends_other_sessions(server):
    server.put("/api/account/password", {"password": "short"}, status=400)
    server.put("/api/account/password", {"password": PASSWORD})
    other = server.log_in(user="ADMIN", password=PASSWORD)
    server.put("/api/account/password", {"password": PASSWORD + "!"}, status=403)
    server.put("/api/account/password", {"password": PASSWORD + "!", "current_password": PASSWORD})
    other.get("/api/account", status=401)
    assert server.get("/api/account")["has_password"]

    server.stop()
    server.start()
    server.process.terminate()
    assert b"#code=" not in server.process.communicate()[0]


def test_guesses_are_limited(server):
    server.post("/api/users", {"name": "analyst", "password": PASSWORD})
    wrong = [
        server.anonymous.post("/api/login", {"user": "analyst", "password": "guess"}, status=401) for _ in range(5)
    ]
    assert wrong[0] == server.anonymous.post("/api/login", {"user": "absent", "password": "guess"}, status=401)
    refusal = server.anonymous.post("/api/login", {"user": "Analyst", "password": PASSWORD}, status=429)
    assert "Try again in" in refusal["hint"]


def test_a_token_never_exceeds_its_user(server):
    editor = server.member("editor")
    editor.post("/api/account/tokens", {"name": "t", "workspace": "default", "role": "admin"}, status=403)
    token = editor.post("/api/account/tokens", {"name": "t", "workspace": "default", "role": "editor", "days": 1})
    assert editor.get("/api/account/tokens") == [{key: value for key, value in token.items() if key != "secret"}]
    program = server.bearer(token["secret"])
    program.draft("penstock: 1\n")
    server.put("/members/editor", {"role": "viewer"})
    program.post("/drafts", {"name": "another"}, status=403)
    server.delete(f"/api/account/tokens/{token['id']}", status=404)
    editor.delete(f"/api/account/tokens/{token['id']}")
    program.get("/drafts", status=401)


def test_deleting_a_user_ends_their_sessions(server):
    viewer = server.member("viewer")
    server.delete("/api/users/viewer")
    viewer.get("/drafts", status=401)
    assert server.get("/members") == []


def test_the_last_owner_and_workspace_stay(server):
    server.delete("/api/users/admin", status=409)
    server.patch("/api/users/admin", {"is_owner": False}, status=409)
    server.delete("/api/workspaces/default", status=409)
    assert server.get("/api/account")["is_owner"]


def test_a_workspace_made_again_inherits_nothing(server):
    server.post("/api/workspaces", {"name": "../up"}, status=400)
    server.post("/api/workspaces", {"name": "team"})
    server.post("/api/workspaces/team/drafts", {"name": "flow"})
    member = server.member("editor", workspace="team")
    (server.data / "workspaces/team/files/a.csv").write_text("a\n1\n")
    server.delete("/api/workspaces/team")
    server.post("/api/workspaces", {"name": "team"})
    assert server.get("/api/workspaces/team/drafts") == []
    assert list((server.data / "workspaces/team/files").iterdir()) == []
    member.get("/api/workspaces/team/drafts", status=403)


def test_the_servers_own_folder_cannot_be_allowed(server, tmp_path):
    for folder in (server.data, server.data / "workspaces", "relative", tmp_path / "absent"):
        server.put("/allowed-folders", {"folders": [str(folder)]}, status=422)
    (tmp_path / "lake").mkdir()
    allowed = server.put("/allowed-folders", {"folders": [f"{tmp_path}/work/../lake"]})["allowed_folders"]
    assert allowed == [f"{tmp_path.resolve()}/lake/"]


def test_whoever_has_the_folder_can_get_in(server, penstock):
    link = penstock("access", "link", "--data", server.data).stdout
    assert link.startswith(f"{server.url}/login#code=")
    assert server.log_in(code=code_of(link)).get("/api/account")["is_owner"]
    token = penstock("access", "token", "--data", server.data).stdout.strip()
    assert server.bearer(token).get("/api/users")[0]["name"] == "admin"
    assert "No server has run" in penstock("access", "link", "--data", "elsewhere", status=2).stderr


def test_no_credential_is_stored_or_logged(server):
    server.put("/api/account/password", {"password": PASSWORD})
    secrets = [PASSWORD, server.post("/api/account/tokens", {"name": "t"})["secret"]]
    secrets.append(server.headers["Cookie"].split("=")[1])
    for path in [server.log_path, *(path for path in server.data.rglob("*") if path.is_file())]:
        assert not any(secret.encode() in path.read_bytes() for secret in secrets), path
    for name in (".", "penstock.db", "penstock.db-wal", "key"):
        assert stat.S_IMODE((server.data / name).stat().st_mode) & 0o077 == 0, name
