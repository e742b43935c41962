"""The server's hub: topics, events over HTTP, send-only keys and generators."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

from live_support import wait_until


def hub(server, *args, **options):
    return server.penstock("hub", *args, "--folder", server.data / "workspaces/default/hub", **options)


def stored(server, topic):
    """As another process reads them."""
    return hub(server, "read", topic, "--json").rows


def count(server, topic):
    return server.get(f"/topics/{topic}")["messages"]


def test_topics_are_created_altered_and_deleted(server):
    assert server.get("/topics") == []
    topic = server.post("/topics", {"name": "calls", "partitions": 3, "max_size": "1MB"}, status=201)
    assert (len(topic["partitions"]), topic["retention"], topic["max_size"]) == (3, "7d", 1_000_000)
    assert server.get("/topics") == [topic] == hub(server, "list", "--json").rows
    server.post("/topics", {"name": "calls"}, status=409)
    for wrong, reason in [
        ({"name": "../up"}, "cannot be the name"),
        ({"name": "t", "partitions": 65}, "1 to 64"),
        ({"name": "t", "partitions": -1}, "1 to 64"),
        ({"name": "t", "retention": "0s"}, "keep nothing"),
    ]:
        assert reason in server.post("/topics", wrong, status=422)["message"]

    altered = server.patch("/topics/calls", {"retention": "none"})
    assert (altered["retention"], altered["max_size"]) == (None, 1_000_000)
    server.delete("/topics/calls")
    assert server.get("/topics") == []
    assert server.get("/topics/calls", status=404)["message"] == "There is no topic 'calls'"
    server.post("/topics/calls/events", b"{}", status=404)


def test_a_group_starts_at_the_oldest_message(server):
    server.post("/topics", {"name": "t", "partitions": 2})
    server.post("/topics/t/events", b"{} {} {}")
    (group,) = server.post("/topics/t/groups", {"name": "billing"})["groups"]
    assert (group["group"], group["lag"], group["committed"]) == ("billing", 3, None)
    server.post("/topics/t/groups", {"name": "billing"}, status=409)
    server.post("/topics/t/groups", {"name": "../topic"}, status=422)
    server.delete("/topics/t/groups/billing")
    server.delete("/topics/t/groups/billing", status=404)
    assert server.get("/topics/t")["groups"] == []


def test_events_are_stored_as_spelled_or_not_at_all(server):
    server.post("/topics", {"name": "t"})
    events = ['{"id":9007199254740993,"price":1.50}', '{ "é": [1, {"a": null}] }', '{\n"b": "}\\n"\n}']
    bodies = [events[0], f"\ufeff [{' , '.join(events)}]\n", "\r\n".join(events) + "\n\n"]
    answers = [server.post("/topics/t/events", body.encode()) for body in bodies]
    assert [(answer["events"], answer["first_offset"]) for answer in answers] == [(1, 0), (3, 1), (3, 4)]

    for body, reason in [
        (b'{"a":1}\n{"a":"private\n', "event 2, on line 2"),
        (b'[{"a":1}, 5]', "event 2, on line 1, is wrong: it is not an object"),
        (b'[{"a":1}', "is missing"),
        (b'{"a":1}\0{}', "event 2"),
        (b'{"a":"\xff"}', "not UTF-8"),
        (b'{"a":' + b"[" * 100_000, "nested deeper"),
        (b" [] ", "has none"),
        (b"", "has none"),
    ]:
        message = server.post("/topics/t/events", body, status=422)["message"]
        assert reason in message
        assert "private" not in message
    assert "shorter key" in server.post("/topics/t/events", b"{}" * 40_000, key="k" * 4000, status=422)["hint"]
    assert [message["value"] for message in stored(server, "t")] == [events[0], *events, *events]


def test_a_key_chooses_the_partition_as_other_writers_do(server):
    server.post("/topics", {"name": "t", "partitions": 4})
    for key in "abcdef":
        server.post("/topics/t/events", b"{}{}", key=key)
        hub(server, "send", "t", "--key", key, stdin="{}")
    assert len({(message["key"], message["partition"]) for message in stored(server, "t")}) == 6
    assert {server.post("/topics/t/events", b"{}")["partition"] for _ in range(20)} == {0, 1, 2, 3}


def test_recent_messages_are_the_newest_of_all_partitions(server):
    server.post("/topics", {"name": "t", "partitions": 3})
    for first in range(0, 40, 4):
        server.post("/topics/t/events", [{"n": n} for n in range(first, first + 4)])
    hub(server, "send", "t", stdin=b"\xff\x00")
    binary, *others = server.get("/topics/t/messages", limit=11)
    assert (binary["value"], binary["is_binary"]) == ("/wA=", True)
    assert [json.loads(message["value"])["n"] for message in others] == list(range(39, 29, -1))

    for n in range(3):
        server.post("/topics/t/events", {"n": n, "large": "x" * 3_000_000})
    assert [json.loads(message["value"])["n"] for message in server.get("/topics/t/messages")] == [2, 1]


def test_acknowledged_events_survive_a_kill_and_no_request_is_half_stored(server):
    server.post("/topics", {"name": "t", "partitions": 2})
    size = 200
    acknowledged = []

    def send_until_it_dies(sender):
        for number in range(1_000_000):
            try:
                server.post("/topics/t/events", [{"request": f"{sender}-{number}", "n": n} for n in range(size)])
            except (OSError, HTTPException):
                return
            acknowledged.append(f"{sender}-{number}")

    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(send_until_it_dies, sender) for sender in range(3)]
        try:
            wait_until(lambda: len(acknowledged) >= 30)
        finally:
            server.kill()
        for sender in senders:
            sender.result()
    server.start()
    requests = {}
    for event in hub(server, "read", "t").rows:
        requests.setdefault(event["request"], []).append(event["n"])
    assert requests.keys() >= set(acknowledged)
    assert all(numbers == list(range(size)) for numbers in requests.values())
    assert count(server, "t") == len(requests) * size


def test_a_key_sends_to_its_topic_and_does_nothing_else(server):
    server.post("/api/workspaces", {"name": "other"})
    for path, name in [("/topics", "t"), ("/topics", "u"), ("/api/workspaces/other/topics", "t")]:
        server.post(path, {"name": name})
    key = server.post("/topics/t/keys", {"name": "door sensor"})
    secret = key.pop("secret")
    sender = server.bearer(secret)
    assert sender.post("/topics/t/events", {"open": True})["events"] == 1
    sender.post("/topics/u/events", {}, status=403)
    sender.post("/api/workspaces/other/topics/t/events", {}, status=403)
    for path in ("/topics", "/topics/t", "/topics/t/messages", "/topics/t/keys", "/generators"):
        sender.get(path, status=403)
    assert (server.get("/topics/t/keys"), server.get("/topics/u/keys")) == ([key], [])
    assert not any(secret.encode() in path.read_bytes() for path in server.data.rglob("*") if path.is_file())

    server.delete(f"/topics/u/keys/{key['id']}", status=404)
    server.delete(f"/topics/t/keys/{key['id']}")
    sender.post("/topics/t/events", {}, status=401)

    sender = server.bearer(server.post("/topics/t/keys", {"name": "old"})["secret"])
    server.delete("/topics/t")
    server.post("/topics", {"name": "t"})
    sender.post("/topics/t/events", {}, status=401)


def workers(server):
    tasks = Path(f"/proc/{server.process.pid}/task")
    found = []
    for children in tasks.glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, children.read_text().split())
    return found


def test_a_generator_sends_its_rate_for_its_duration(server):
    server.post("/generators", {"topic": "calls", "kind": "calls", "rate": 720_000, "per": "hour", "duration": "200ms"})
    server.post("/generators", {"topic": "taxi", "kind": "taxi", "rate": 100, "duration": "100ms"})
    wait_until(lambda: [generator["status"] for generator in server.get("/generators")] == ["finished"] * 2)
    assert (count(server, "calls"), count(server, "taxi")) == (40, 10)
    assert all("CallingIMSI" in call for call in hub(server, "read", "calls").rows)
    assert all("credit_card" in trip for trip in hub(server, "read", "taxi").rows)

    for wrong in ({"rate": 0}, {"rate": 1e9}, {"duration": "soon"}, {"duration": "0s"}, {"topic": "a/b"}):
        server.post("/generators", {"topic": "t", "kind": "calls", "rate": 1} | wrong, status=422)
    assert [topic["topic"] for topic in server.get("/topics")] == ["calls", "taxi"]


def test_a_generator_goes_on_after_a_restart_until_it_is_stopped(server):
    request = {"topic": "t", "kind": "tolls", "rate": 1, "per": "hour", "duration": "2h"}
    generator = server.post("/generators", request)
    wait_until(lambda: count(server, "t") == 1)
    server.restart()
    wait_until(lambda: count(server, "t") == 2)
    assert server.get("/generators") == [generator]
    server.delete(f"/generators/{generator['id']}")
    assert (server.get("/generators"), workers(server)) == ([], [])
    server.delete(f"/generators/{generator['id']}", status=404)

    server.post("/generators", request)
    server.delete("/topics/t")
    assert (server.get("/generators"), workers(server), server.get("/topics")) == ([], [], [])


def test_a_generator_that_fails_says_why(server):
    server.post("/generators", {"topic": "t", "kind": "syslog", "rate": 100})
    wait_until(lambda: count(server, "t") > 0)
    hub(server, "delete", "t")
    wait_until(lambda: server.get("/generators")[0]["status"] == "failed")
    assert "was deleted" in server.get("/generators")[0]["error"]
