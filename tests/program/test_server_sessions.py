"""Test sessions: their queues and switches, and that they give what a job gives."""

import json
import os
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import hub_support as hub
import pytest
from conftest import ROOT
from live_support import committed_rows, wait_until
from server_support import Server

SYSLOG = """penstock: 1
parameters:
  query: {default: SELECT * FROM logs}
  password: {sensitive: true}
inputs:
  logs: {type: hub, topic: logs}
steps:
  critical: {type: sql, from: logs, query: "${query}"}
outputs:
  alerts: {type: hub, from: critical, topic: alerts}
"""
COPY = """penstock: 1
inputs:
  rows: {type: file, path: in.jsonl}
steps:
  kept: {type: filter, from: rows, where: n >= 0}
outputs:
  out: {type: file, from: kept, path: out.jsonl}
"""


class Session:
    def __init__(self, server, text):
        self.server = server
        self.draft = f"/drafts/{server.draft(text)}"
        self.path = f"{self.draft}/session"
        self.first = server.post(self.path)
        server.penstock.env["PENSTOCK_HUB"] = str(server.files.parent / "hub")

    def switch(self, running, *stages):
        return self.server.post(f"{self.path}/stages", {"running": running} | ({"stages": stages} if stages else {}))

    def start(self, *stages):
        return self.switch(True, *stages)

    def stop(self, *stages):
        return self.switch(False, *stages)

    def status(self):
        return self.server.get(self.path)

    def stage(self, name):
        return next(stage for stage in self.status()["stages"] if stage["name"] == name)

    def wait_for(self, name, **wanted):
        wait_until(lambda: wanted.items() <= self.stage(name).items(), explain=self.status)

    def queue(self, source, reader, **options):
        return self.server.get(f"{self.path}/queue", **{"from": source, "to": reader}, **options)

    def wait_for_queue(self, source, reader, count):
        wait_until(lambda: self.queue(source, reader, limit=1)["total"] == count, explain=self.status)

    def rows(self, source, reader):
        return [json.loads(row["row"]) for row in self.queue(source, reader, limit=1000)["rows"]]

    def edit(self, old, new):
        draft = self.server.get(self.draft)
        assert old in draft["text"]
        self.server.put(self.draft, {"text": draft["text"].replace(old, new), "revision": draft["revision"]})


def workers(server):
    """The ids of its sessions' processes."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = f"PPid:\t{server.process.pid}\n" in (process / "status").read_text()
            if is_child and b"session" in (process / "cmdline").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return found


def test_rows_queue_between_stages_and_a_parameter_applies(server):
    session = Session(server, SYSLOG)
    assert {stage["state"] for stage in session.first["stages"]} == {"stopped"}
    events = [{"n": n, "severity": n % 8} for n in range(80)]
    hub.send(server.penstock, "logs", events, "--key", "web-1")

    session.start("logs")
    session.wait_for_queue("logs", "critical", 80)
    second = session.queue("logs", "critical", offset=1, limit=1)["rows"][0]
    assert (second["number"], json.loads(second["row"])) == (2, events[1])
    expected = {"_topic": "logs", "_partition": 0, "_offset": 1, "_key": "web-1"}
    assert expected.items() <= json.loads(second["attributes"]).items()

    query = "SELECT * FROM logs WHERE severity <= 2"
    server.put(f"{session.draft}/parameters", {"values": {"query": query}})
    session.start("critical")
    session.wait_for_queue("critical", "alerts", 30)
    critical = [event for event in events if event["severity"] <= 2]
    assert session.rows("critical", "alerts") == critical
    assert json.loads(session.queue("critical", "alerts")["rows"][-1]["attributes"])["_offset"] == 74
    assert hub.count(server.penstock, "alerts") == 0

    session.start("alerts")
    session.wait_for("alerts", rows_in=30, rows_out=30)
    session.stop("logs")
    hub.send(server.penstock, "logs", [{"n": 80, "severity": 0}])
    session.start("logs")
    session.wait_for("alerts", rows_in=31)
    assert (session.stage("critical")["rows_in"], session.stage("critical")["rows_out"]) == (81, 31)
    server.delete(session.path)
    assert hub.values(server.penstock, "alerts") == [*critical, {"n": 80, "severity": 0}]
    assert hub.lags(server.penstock, "logs") == {}
    assert workers(server) == []
    assert list((server.files.parent / "sessions").iterdir()) == []


def test_a_full_queue_holds_back_what_feeds_it(server):
    server.write("in.jsonl", hub.numbered(0, 25_000))
    session = Session(server, COPY)
    session.start("rows")
    session.wait_for("rows", state="held_back", rows_out=10_000)
    assert [(queue["rows"], queue["full"]) for queue in session.status()["queues"]] == [(10_000, True), (0, False)]

    server.delete(f"{session.path}/queue", **{"from": "rows", "to": "kept"})
    session.wait_for("rows", state="held_back", rows_out=20_000)
    session.start()
    session.wait_for("out", state="finished")
    assert server.penstock.rows(server.files / "out.jsonl") == hub.numbered(10_000, 25_000)


STEPS = {
    "stateless": """
  tagged: {type: attributes, from: calls, set: {switch: UPPER(SwitchNum)}}
  hidden: {type: mask, from: tagged, fields: [CallingNum]}
  split: {type: route, from: hidden, routes: {far: "switch <> 'US'"}}
  last: {type: derive, from: split.far, columns: {place: switch, byte: _offset, at: System.Timestamp()}}""",
    "windows": """
  counts: {type: group_by, from: calls, by: [SwitchNum], aggregates: {n: count}, window: 5s}
  last: {type: group_by, from: counts, aggregates: {most: {function: max, field: n}}, window: 1m}""",
    "join": """
  us: {type: filter, from: calls, where: SwitchNum = 'US'}
  pairs: {type: join, from: [us, calls], keys: [CallingIMSI], within: 5s, kind: left}
  last: {type: filter, from: pairs, where: right_SwitchNum <> 'US'}""",
    "lookup and top": """
  named: {type: lookup, from: [calls, places], keys: {SwitchNum: code}}
  last: {type: sql, from: named, query: SELECT TOP 3000 * FROM named}""",
    "rejects": """
  checked: {type: assert, from: calls, checks: {near: "SwitchNum <> 'US'"}}
  bad: {type: rejects, from: [checked]}
  last: {type: select, from: bad, columns: [stage, reason, raw]}""",
}


@pytest.mark.parametrize("kind", STEPS)
def test_files_give_what_a_job_gives(server, kind):
    server.penstock("generate", "calls", "--rows", 12_000, "-o", server.files / "calls.jsonl")
    server.write("places.csv", "code,zip\nUS,00501\nUK,1.50\n")
    text = f"""penstock: 1
inputs:
  calls: {{type: file, path: calls.jsonl, timestamp_by: CallRecTime}}
  places: {{type: file, path: places.csv, reference: true}}
steps:{STEPS[kind]}
outputs:
  out: {{type: file, from: last, path: OUT.jsonl}}
"""
    job = server.write("job.flow.yaml", text.replace("OUT", "job"))
    server.penstock("run", job, status=3 if kind == "rejects" else 0)
    session = Session(server, text)
    session.start()
    session.wait_for("out", state="finished")
    session.wait_for("calls", state="finished", rows_out=12_000)
    expected = (server.files / "job.jsonl").read_text()
    assert expected.count("\n") > 3
    assert (server.files / "OUT.jsonl").read_text() == expected


FRAUD = (ROOT / "examples/fraud/fraud.sql").read_text()
LIVE = {
    "windows": ("timestamp_by: CallRecTime", STEPS["windows"]),
    "join": ("timestamp_by: CallRecTime", STEPS["join"]),
    "sql": (
        "",
        f"\n  last: {{type: sql, from: {{CallStream: calls}}, query: {json.dumps(FRAUD)}}}",
    ),
}


@pytest.mark.parametrize("kind", LIVE)
def test_live_time_crosses_queues_and_survives_a_stop(server, kind):
    """A last call in each partition, long after the others, closes all their windows."""
    timing, steps = LIVE[kind]
    text = f"""penstock: 1
settings: {{out_of_order: 5m}}
inputs:
  calls: {{type: hub, topic: calls, bounded: false, {timing}}}
steps:{steps}
outputs:
  out: {{type: file, from: last, path: out/}}
"""
    session = Session(server, text)
    penstock = server.penstock
    calls = penstock("generate", "calls", "--rows", 3000).rows
    penstock("hub", "create", "calls", "--partitions", 2)
    for partition in (0, 1):
        hub.send(penstock, "calls", calls[partition::2], "--partition", partition)
    penstock("run", server.write("job.flow.yaml", text.replace("false", "true").replace("out/", "job/")))
    expected = committed_rows(penstock, server.files / "job")
    assert len(expected) > 3

    session.start()
    session.wait_for("calls", rows_out=3000)
    session.stop()
    for partition in (0, 1):
        late = calls[0] | {"CallRecTime": hub.in_seconds(-60), "SwitchNum": "UK"}
        hub.send(penstock, "calls", [late], "--partition", partition)
    session.start()
    session.wait_for("out", rows_in=len(expected))
    assert [stage["problems"] for stage in session.status()["stages"] if stage["rows_rejected"]] == []
    server.delete(session.path)
    assert hub.unordered(committed_rows(penstock, server.files / "out")) == hub.unordered(expected)


def test_an_edit_leaves_open_windows_and_tables_in_place(server):
    server.write("places.csv", "code,zip\nUS,00501\n")
    session = Session(
        server,
        """penstock: 1
inputs:
  calls: {type: hub, topic: calls, timestamp_by: at}
  places: {type: file, path: places.csv, reference: true}
steps:
  named: {type: lookup, from: [calls, places], keys: {place: code}, matches: first}
  counts: {type: group_by, from: named, by: [zip], aggregates: {n: count}, window: 1h}
  big: {type: filter, from: counts, where: n > 9}
""",
    )
    session.start("calls", "places", "named", "counts")
    hub.send(server.penstock, "calls", [{"at": "2020-01-01T00:01:00Z", "place": "US"}] * 2)
    session.wait_for("counts", rows_in=2)
    session.edit("matches: first", "matches: all")
    session.edit("n > 9", "n > 1")
    hub.send(server.penstock, "calls", [{"at": f"2020-01-01T0{hour}:02:00Z", "place": "US"} for hour in (0, 2)])
    session.wait_for_queue("counts", "big", 1)
    assert [(row["zip"], row["n"]) for row in session.rows("counts", "big")] == [("00501", 3)]


def test_an_edit_keeps_the_queues_that_remain(server):
    server.write("in.csv", "n,zip\n1,00501\n2,1.50\n3,x\n")
    text = COPY.replace("in.jsonl", "in.csv").replace("n >= 0", "n >=")
    session = Session(server, text)
    assert [session.stage(name)["state"] for name in ("rows", "kept", "out")] == ["stopped", "invalid", "invalid"]
    session.start("rows")
    session.wait_for("rows", state="finished")

    session.edit("penstock: 1", "penstock: [")
    assert "earlier version" in session.status()["problem"]["message"]
    session.edit("penstock: [", "penstock: 1")
    session.edit("n >=", "zip <> 'x'")
    session.start("kept")
    session.wait_for_queue("kept", "out", 2)

    session.edit("steps:", "steps:\n  twice: {type: derive, from: kept, columns: {m: n * 2}}")
    assert [(queue["to"], queue["rows"]) for queue in session.status()["queues"]] == [
        ("kept", 0),
        ("out", 2),
        ("twice", 0),
    ]
    session.edit("type: file, from: kept, path: out.jsonl", "type: sqlite, from: kept, path: out.db")
    session.start("out")
    session.wait_for("out", state="finished", rows_out=2)
    with closing(sqlite3.connect(server.files / "out.db")) as database:
        assert database.execute("SELECT * FROM out").fetchall() == [("1", "00501"), ("2", "1.50")]


def test_errors_and_rejects_are_told_by_stage(server):
    session = Session(server, COPY.replace("out.jsonl", '"${target}"') + "parameters: {target: {}}\n")
    assert "'target' has no value" in session.stage("out")["problems"][0]["message"]
    session.start()
    session.wait_for("rows", state="failed", running=False)
    assert "in.jsonl" in session.stage("rows")["problems"][0]["message"]

    server.write("in.jsonl", '{"n":1}\nbroken\n')
    server.put(f"{session.draft}/parameters", {"values": {"target": "in.jsonl/out.jsonl"}})
    session.start("rows")
    session.wait_for("rows", state="finished", rows_in=2, rows_out=1, rows_rejected=1)
    assert [problem["count"] for problem in session.stage("rows")["problems"]] == [1]
    session.wait_for("out", state="failed")
    assert (
        "no stage called 'nope'"
        in server.post(f"{session.path}/stages", {"running": True, "stages": ["nope"]}, status=404)["message"]
    )


def test_raw_rows_are_shown_only_on_request_and_masks_fail_closed(server):
    server.write("in.jsonl", [{"card": "4111111111111111", "pin": "7391"}])
    session = Session(server, COPY.replace("type: filter", "type: mask").replace("where: n >= 0", "fields: [crad]"))
    session.start("rows", "kept")
    session.wait_for("kept", state="failed", rows_out=0)

    session.edit("crad", "card")
    session.start("rows")
    session.wait_for("rows", state="finished", rows_out=2)
    assert session.queue("rows", "kept") == {"total": 1, "withheld": True, "rows": []}
    session.start("kept")
    session.wait_for_queue("kept", "out", 1)
    assert session.rows("kept", "out") == [{"card": "x" * 16, "pin": "7391"}]
    assert not any(b"4111111111111111" in reply.body for reply in server.replies)

    session.edit("[card]", "[card, pin]")
    assert session.rows("kept", "out") == []
    session.stop("kept")
    session.start("rows")
    session.wait_for_queue("rows", "kept", 1)
    assert "4111111111111111" in session.queue("rows", "kept", reveal=True)["rows"][0]["row"]
    viewer = server.member("viewer")
    assert viewer.get(session.path)["active"]
    viewer.get(f"{session.path}/queue", status=403, **{"from": "kept", "to": "out"})


def test_a_watched_folder_keeps_its_files(server):
    server.write("drop/a.jsonl", [{"n": 1}])
    session = Session(server, COPY.replace("path: in.jsonl", "path: drop/, watch: true, after_commit: delete"))
    session.start("rows")
    session.wait_for_queue("rows", "kept", 1)
    server.delete(session.path)
    assert (server.files / "drop/a.jsonl").exists()


def test_a_session_ends_with_its_worker_draft_or_server(server):
    sessions = [Session(server, SYSLOG)]
    os.kill(workers(server)[0], signal.SIGKILL)
    assert "unexpectedly" in sessions[0].status()["ended_because"]
    server.post(f"{sessions[0].path}/stages", {"running": True}, status=409)

    sessions += [Session(server, SYSLOG), Session(server, SYSLOG)]
    sessions[2].start()
    server.delete(sessions[1].draft)
    (last,) = workers(server)
    server.restart()
    assert not Path(f"/proc/{last}").exists()
    assert not sessions[2].status()["active"]


@contextmanager
def serving(penstock, **environment):
    penstock.env |= environment
    running = Server(penstock).start()
    try:
        yield running
    finally:
        running.finish()


def test_the_number_of_sessions_is_limited(penstock):
    with serving(penstock, PENSTOCK_MAX_SESSIONS="1") as running:
        session = Session(running, SYSLOG)
        other = f"/drafts/{running.draft(SYSLOG)}/session"
        assert "already has 1 test session" in running.post(other, status=429)["message"]
        running.delete(session.path)
        assert running.post(other)["active"]


def test_an_idle_session_ends(penstock):
    with serving(penstock, PENSTOCK_SESSION_IDLE="1s") as running:
        session = Session(running, SYSLOG)
        wait_until(lambda: not workers(running))
        assert "No editor" in session.status()["ended_because"]
