"""What earlier versions of the server have stored still opens."""

import contextlib
import shutil
import sqlite3

from conftest import ROOT
from guard_support import run_job
from server_support import Server

FIXTURE = ROOT / "tests/fixtures/server-1"


def test_the_first_database_keeps_its_users_drafts_connections_secrets_and_jobs(penstock):
    server = Server(penstock)
    server.write("in.jsonl", [{"card": "4111"}])
    shutil.copy(FIXTURE / "key", server.data)
    with contextlib.closing(sqlite3.connect(server.data / "penstock.db")) as database:
        database.executescript((FIXTURE / "penstock.sql").read_text())
    try:
        server.start()
        analyst = server.log_in(user="analyst", password="a stored password")
        (draft,) = analyst.get("/drafts")
        assert [job["status"] for job in analyst.get("/jobs")] == ["finished"]
        assert run_job(analyst, draft["id"])["status"] == "finished"
        # The mask is a hash under the stored secret.
        assert (server.files / "lake/out.jsonl").read_text() == (FIXTURE / "expected.jsonl").read_text()
    finally:
        server.finish()
