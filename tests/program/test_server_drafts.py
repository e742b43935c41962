"""Drafts: saving, copying, import and export."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

from test_server_jobs import worker_of

TEXT = "# Ünïcode, and a comment\r\npenstock: 1\nsteps: {a: {type: filter, where: 'n > 9007199254740993'}}\n"


def test_text_comes_back_as_it_was_after_a_kill(server):
    draft = server.draft(TEXT, 'Tolls "2026"\r\n/ü')
    server.kill()
    server.start()
    assert server.get(f"/drafts/{draft}")["text"] == TEXT
    export = server.send("GET", f"/drafts/{draft}/export")
    assert export.body == TEXT.encode()
    name = "Tolls%20%222026%22%0D%0A%2F%C3%BC.flow.yaml"
    assert export.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{name}"


def test_text_that_is_not_yaml_is_saved_too(server):
    draft = server.draft(TEXT)
    assert server.put(f"/drafts/{draft}", {"text": "steps: {a: [", "revision": 1})["text"] == "steps: {a: ["


def test_of_editors_who_save_at_once_one_wins_and_the_rest_are_told(server):
    draft = server.draft(TEXT)
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda n: server.send("PUT", f"/drafts/{draft}", {"text": f"# {n}", "revision": 1}), range(8))
        )
    assert sorted(reply.status for reply in replies) == [200] + [409] * 7
    winner = next(n for n, reply in enumerate(replies) if reply.status == 200)
    saved = server.get(f"/drafts/{draft}")
    assert (saved["text"], saved["revision"]) == (f"# {winner}", 2)


def test_names_are_kept_apart(server):
    first = server.draft(TEXT, "Tolls")
    second = server.draft(TEXT, "Tolls")
    copy = server.post(f"/drafts/{first}/duplicate")
    assert (copy["name"], copy["text"]) == ("Tolls copy", TEXT)
    server.patch(f"/drafts/{second}", {"name": "Tolls"}, status=409)
    server.delete(f"/drafts/{first}")
    server.get(f"/drafts/{first}", status=404)
    assert [draft["name"] for draft in server.get("/drafts")] == ["Tolls copy", "Tolls 2"]


def test_a_flow_that_is_slow_to_read_holds_up_no_other_call(server):
    names = [f"n{number}" for number in range(10_000)]
    inputs = {name: {"connection": "missing"} for name in names} | {"secret": {"type": "mqtt", "password": "word"}}
    text = json.dumps({"penstock": 1, "connections": {name: {"type": "mqtt"} for name in names}, "inputs": inputs})
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(server.send, "POST", "/drafts", {"name": "slow", "text": text})
        worker = worker_of(server)
        server.draft(TEXT, "quick")
        os.kill(worker, signal.SIGKILL)
        assert saving.result().status >= 500
    assert [draft["name"] for draft in server.get("/drafts")] == ["quick"]
