"""What the tests of confinement, secrets and resources share."""

import json
import socket

import pytest
from live_support import wait_until


@pytest.fixture
def deaf():
    """An address that is the test's own, and takes no connection."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def flow(source=None, target=None, **parts):
    """The text of a flow that copies one input to one output, which are files unless they say otherwise."""
    source = source or {"path": "in.jsonl"}
    target = target or {"path": "out.jsonl"}

    def stage(options):
        return options if {"connection", "dataset"} & options.keys() else {"type": "file"} | options

    ends = {"inputs": {"source": stage(source)}, "outputs": {"target": {"from": "source"} | stage(target)}}
    return json.dumps({"penstock": 1} | parts | ends)


def errors(server, draft, text=None):
    """The errors that a check finds, which opens no connection."""
    problems = server.post(f"/drafts/{draft}/check", {"text": text} if text else {})["problems"]
    return [problem for problem in problems if problem["level"] == "error"]


def sole_error(server, draft, text=None):
    (problem,) = errors(server, draft, text)
    return problem


def save(server, draft, text):
    revision = server.get(f"/drafts/{draft}")["revision"]
    return server.put(f"/drafts/{draft}", {"text": text, "revision": revision})["text"]


def run_job(server, draft):
    """Returns the job once it has ended."""
    job = server.post("/jobs", {"draft": draft})["id"]
    server.post(f"/jobs/{job}/start", {})
    wait_until(lambda: server.get(f"/jobs/{job}")["job"]["status"] in ("finished", "failed"))
    return server.get(f"/jobs/{job}")["job"]


def add_resource(server, name, kind="connection", status=None, **options):
    return server.post("/resources", {"name": name, "kind": kind, "options": options}, status=status)


def try_stage(server, draft, text=None, stage="source"):
    text = text or server.get(f"/drafts/{draft}")["text"]
    return server.post(f"/drafts/{draft}/connection-test", {"yaml": text, "stage": stage})


def try_resource(server, kind="connection", replaces=None, **options):
    body = {"resource": {"name": "tried", "kind": kind, "options": options}}
    return server.post("/resource-test", body | ({"replaces": replaces} if replaces else {}))
