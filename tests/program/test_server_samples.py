"""Samples of each kind of input, uploads and the live tail."""

import gzip
import json
import os
import socket
import stat
import threading

import message_support
import pytest
from hub_support import in_seconds, lags, numbered, send
from live_support import free_port, wait_until
from preview_support import Draft, column, rows_of, types_of
from registry_server import Registry
from test_mqtt import Broker


@pytest.fixture
def hub(server, penstock):
    """The command line, on the workspace's hub."""
    penstock.env["PENSTOCK_HUB"] = str(server.files.parent / "hub")
    return penstock


def stored(server):
    return list((server.files.parent / "samples").iterdir())


def test_files_are_sampled_by_count_or_time_and_left_where_they_are(server):
    lines = [f"{n},2024-01-01T00:{n // 60:02}:{n % 60:02}Z,007\n" for n in range(1500)]
    path = server.write("in/a.csv", "n,t,code\n" + "".join(lines))
    source = {"type": "file", "path": "in/", "watch": True, "after_commit": "delete", "timestamp_by": "t"}
    draft = Draft(server, inputs={"rows": source | {"fields": {"code": {"remove": True}}}})
    sample = draft.sample(limit=2)
    assert (sample["info"]["rows"], sample["info"]["complete"], len(sample["rows"])) == (1000, False, 2)
    assert types_of(sample["fields"]) == {"n": "int", "t": "datetime", "code": "string"}
    assert draft.sample()["info"]["taken_at"] == sample["info"]["taken_at"]

    assert column(draft.sample(take={"from": "newest", "rows": 2})) == ["1498", "1499"]
    assert column(draft.sample(take={"start": "2024-01-01T00:20:00Z", "duration": "3s"})) == ["1200", "1201", "1202"]
    assert [row["n"] for row in draft.after("rows", refresh=True)] == ["1200", "1201", "1202"]
    assert [row["code"] for row in draft.ask("sample/download", input="rows")] == ["007"] * 3
    assert draft.sample(take={"rows": 1500})["info"]["complete"]
    draft.sample(take={"start": "yesterday"}, status=422)
    assert path.exists()

    (kept,) = stored(server)
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    kept.write_bytes(kept.read_bytes()[:-9])
    assert draft.sample()["info"]["rows"] == 1000
    os.utime(kept, (0, 0))
    server.restart()
    wait_until(lambda: not stored(server))


def test_a_changed_file_is_sampled_again(server):
    draft = Draft(server, inputs={"rows": {"type": "file", "path": "a.jsonl"}})
    assert "a.jsonl" in draft.sample(status=422)["message"]
    for rows in (numbered(0, 1), numbered(5, 7)):
        server.write("a.jsonl", rows)
        assert draft.after("rows") == rows


def test_a_topic_is_sampled_and_tailed_with_no_trace(server, hub):
    hub("hub", "create", "calls", "--partitions", "3")
    draft = Draft(
        server,
        inputs={"rows": {"type": "hub", "topic": "calls", "group": "jobs"}},
        steps={"when": {"type": "select", "from": "rows", "columns": ["EventEnqueuedUtcTime", "_topic"]}},
    )
    assert draft.after("rows") == []
    send(hub, "calls", numbered(0, 1200))
    assert len(draft.after("rows")) == 1000
    middle = in_seconds(0)
    send(hub, "calls", numbered(1200, 1205))
    assert 1204 not in column(draft.sample())
    assert 1204 in column(draft.sample(refresh=True))
    assert sorted(column(draft.sample(take={"rows": 5}))) == list(range(1200, 1205))
    assert sorted(column(draft.sample(take={"start": middle, "duration": "1h"}))) == list(range(1200, 1205))
    assert max(column(draft.sample(take={"from": "first", "rows": 1200}, limit=1200))) == 1199
    row = draft.after("when")[0]
    assert (row["_topic"], row["EventEnqueuedUtcTime"][:2]) == ("calls", "20")

    tail = draft.ask("tail", input="rows", limit=5)
    assert (sorted(column(tail)), tail["live"]) == (list(range(1200, 1205)), True)
    tail = draft.ask("tail", input="rows", cursor=tail["cursor"])
    assert tail["rows"] == []
    send(hub, "calls", [{"n": -1}])
    assert column(draft.ask("tail", input="rows", cursor=tail["cursor"])) == [-1]
    draft.ask("tail", input="rows", cursor="[]", status=422)
    assert lags(hub, "calls") == {}


def test_messages_of_avro_and_of_csv_with_no_header(server, hub):
    with Registry() as registry:
        message_support.write(hub, [{"n": 1, "car": {"make": "Kia"}}], registry=registry.url)
        sample = Draft(server, inputs={"rows": {"type": "hub", "topic": "t", "registry": registry.url}}).sample()
    assert types_of(sample["fields"]) == {"n": "int", "car": "record", "car.make": "string"}

    hub("hub", "send", "cells", stdin="7,x\n")
    source = {"type": "hub", "topic": "cells", "format": "csv", "header": False, "fields": {"n": "int", "s": "string"}}
    assert Draft(server, inputs={"rows": source}).after("rows") == [{"n": 7, "s": "x"}]


def test_an_upload_stands_in_for_an_input_that_is_not_set_up(server):
    draft = Draft(server, inputs={"rows": {"type": "kafka", "fields": {"n": "int"}}})
    assert draft.preview("rows")["status"] == "invalid"
    info = draft.upload("my calls.csv.gz", gzip.compress(b"n\n1\n2\n"))
    assert (info["origin"], info["file_name"], info["rows"]) == ("upload", "my calls.csv.gz", 2)
    assert draft.after("rows", refresh=True) == [{"n": 1}, {"n": 2}]
    draft.upload("again.json", json.dumps(draft.ask("sample/download", input="rows"), indent=2).encode())
    assert json.loads(draft.sample()["rows"][0]["attributes"])["_topic"] == "again.json"
    for name, content in (("a.exe", b"x"), ("a.json", b"no"), ("a.json", b""), ("a.parquet", b"no")):
        assert name in draft.upload(name, content, status=422)["message"]
    assert draft.after("rows") == [{"n": 1}, {"n": 2}]

    server.delete(f"/drafts/{draft.id}/sample/upload", input="rows")
    assert draft.preview("rows")["status"] == "invalid"
    draft.upload("a.json", b'{"n": 1}')
    server.delete(f"/drafts/{draft.id}")
    assert stored(server) == []


def test_syslog_is_listened_to_for_a_while(server):
    port = free_port()
    draft = Draft(server, inputs={"rows": {"type": "syslog", "listen": f"127.0.0.1:{port}", "protocol": "udp"}})
    done = threading.Event()

    def keep_sending():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            while not done.wait(0.01):
                sender.sendto(b"<34>1 2024-03-05T10:00:00Z host app 7 - - hello", ("127.0.0.1", port))

    thread = threading.Thread(target=keep_sending)
    thread.start()
    try:
        rows = wait_until(lambda: rows_of(draft.sample(take={"rows": 2})))
    finally:
        done.set()
        thread.join()
    assert (rows[0]["severity"], rows[0]["hostname"]) == (2, "host")
    assert draft.after("rows") == rows
    with socket.socket(type=socket.SOCK_DGRAM) as job:
        job.bind(("127.0.0.1", port))
        assert "listening there" in draft.sample(refresh=True, status=422)["hint"]


def test_mqtt_is_sampled_outside_the_session_and_share_of_a_job(server, penstock, request):
    broker = Broker(penstock)
    request.addfinalizer(broker.stop)
    broker.start()
    source = {"type": "mqtt", "broker": f"127.0.0.1:{broker.port}", "topic": "$share/jobs/plant/#", "client_id": "job"}
    for topic in ("plant/a", "plant/b"):
        broker.publish(topic, [{"n": 1}], "-r")
    draft = Draft(server, inputs={"rows": source})
    assert wait_until(lambda: column(draft.sample(take={"rows": 1}))) == [1]
    log = penstock.read("broker.log")
    assert " as job " not in log
    assert ", c1," in next(line for line in log.splitlines() if " as penstock" in line)  # A clean session.
