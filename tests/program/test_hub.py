"""`penstock hub`, and jobs with an end that read and write its topics."""

import shutil
from collections import defaultdict

import pytest
from conftest import ROOT
from hub_support import count, hub_folder, lags, messages, numbered, send, show, unordered, values
from live_support import wait_until

BOUNDED = ("--input-option", "bounded=true")


def read_to_end(penstock, topic, *options, query="SELECT * FROM t", **checks):
    return penstock("query", query, "-i", f"t=hub://{topic}", *BOUNDED, *options, **checks)


def test_a_topic_is_created_listed_altered_and_deleted(penstock):
    assert "has no topics" in penstock("hub", "list").stderr
    for _ in range(2):
        penstock("hub", "create", "calls", "--partitions", 3, "--retention", "2h")
    assert "3 partitions" in penstock("hub", "create", "calls", "--partitions", 4, status=1).stderr
    send(penstock, "calls", numbered(0, 7))
    penstock("hub", "alter", "calls", "--retention", "none", "--max-size", "1MB")

    shown = show(penstock, "calls")
    assert (shown["messages"], shown["retention"], shown["max_size"]) == (7, None, 1_000_000)
    assert [partition["end_offset"] for partition in shown["partitions"]] == [3, 2, 2]
    assert penstock("hub", "list").stdout.splitlines()[1].split()[:3] == ["calls", "3", "7"]
    assert "7 messages in 3 partitions" in penstock("hub", "show", "calls").stdout
    assert "Did you mean 'calls'" in penstock("hub", "show", "cals", status=1).stderr

    assert "Did you mean 'show'" in penstock("hub", "shw", status=2).stderr
    assert "Deleted" in penstock("hub", "delete", "calls").stderr
    assert "no topic" in penstock("hub", "delete", "calls").stderr
    assert [path.name for path in hub_folder(penstock).iterdir()] == [".lock"]


def test_an_option_or_the_environment_names_the_folder(penstock):
    send(penstock, "a", numbered(0, 2), "--folder", "mine")
    assert count(penstock, "a") == 0
    assert read_to_end(penstock, "a", "--input-option", "folder=mine").rows == numbered(0, 2)
    assert read_to_end(penstock, "a", env={"PENSTOCK_HUB": "mine"}).rows == numbered(0, 2)


def test_deleting_spares_what_the_hub_did_not_make(penstock):
    penstock.write("mine/a/data-notes/keep.txt", "x")
    send(penstock, "a", numbered(0, 2), "--folder", "mine")
    penstock("hub", "delete", "a", "--folder", "mine")
    assert penstock.files("mine/a") == ["data-notes/keep.txt"]


@pytest.mark.parametrize("name", ["..", ".", "../out", "a/b", "", ".lock", "é", "x" * 201])
def test_a_name_cannot_lead_out_of_the_folder(penstock, name):
    penstock.write("in.jsonl", numbered(0, 1))
    for call in (
        ("hub", "create", name),
        ("hub", "delete", name),
        ("query", "SELECT * FROM t", "-i", "t=in.jsonl", "-o", f"hub://{name}"),
        ("query", "SELECT * FROM t", "-i", f"t=hub://{name}"),
    ):
        assert "cannot be the name of a topic" in penstock(*call, status=2).stderr
    assert not hub_folder(penstock).exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--partitions", 65), "1 to 64"), (("--partitions", 0), "1 to 64"), (("--max-size", 0), "write none")],
)
def test_wrong_settings_are_refused(penstock, options, message):
    assert message in penstock("hub", "create", "a", *options, status=2).stderr


def test_keys_choose_partitions_and_come_back_with_headers(penstock):
    rows = [{"k": f"k{n % 20}", "n": n} for n in range(5000)]
    penstock.write("in.jsonl", rows)
    penstock.write(
        "f.yaml",
        """
        penstock: 1
        inputs: {i: {type: file, path: in.jsonl}}
        outputs: {o: {type: hub, from: i, topic: t, partitions: 4, key: k, headers: {origin: "'test'"}}}
        """,
    )
    penstock("run", "f.yaml")
    partitions = defaultdict(set)
    for message in messages(penstock, "t"):
        assert message["headers"] == {"origin": "test"}
        partitions[message["key"]].add(message["partition"])
    assert {len(found) for found in partitions.values()} == {1}
    assert set().union(*partitions.values()) == {0, 1, 2, 3}

    stored = values(penstock, "t")
    assert sorted(stored, key=lambda row: row["k"]) == sorted(rows, key=lambda row: row["k"])
    for options in (("--threads", 4), ("--threads", 1, "--set", "batch_size=1")):
        assert read_to_end(penstock, "t", *options).rows == stored


def test_a_failed_job_appends_nothing_and_a_large_one_spills(penstock):
    rows = [{"n": n, "text": "x" * 100} for n in range(1, 30_000)]
    penstock.write("in.jsonl", [*rows, {"n": 0}])
    job = ("query", "SELECT * FROM t WHERE 1 / n >= 0", "-i", "t=in.jsonl", "-o", "hub://t", "--memory", "4MB")
    penstock(*job, "--set", "max_rejects=0", status=1)
    assert count(penstock, "t") == 0
    penstock(*job, status=3)
    assert values(penstock, "t") == rows


def test_a_bad_message_is_rejected_and_its_neighbours_go_on(penstock):
    penstock("hub", "send", "t", stdin='{"n":0}\r\n\n{"n":\n{"n":1}')
    result = read_to_end(penstock, "t", "--rejects", "rejects.jsonl", status=3)
    assert result.rows == numbered(0, 2)
    assert len(penstock.rows("rejects.jsonl")) == 1


def test_with_state_each_run_takes_what_is_new_and_the_group_shows_its_lag(penstock):
    options = ("--state", "s", "--input-option", "group=nightly")
    send(penstock, "t", numbered(0, 5))
    assert read_to_end(penstock, "t", *options).rows == numbered(0, 5)
    send(penstock, "t", numbered(5, 8))
    assert lags(penstock, "t") == {"nightly": 3}
    assert read_to_end(penstock, "t", *options).rows == numbered(5, 8)
    assert lags(penstock, "t") == {"nightly": 0}
    penstock("hub", "delete", "t", "--group", "nightly")
    assert (lags(penstock, "t"), count(penstock, "t")) == ({}, 8)


def test_offsets_lost_to_retention_stop_the_job_until_it_is_told_to_skip(penstock):
    send(penstock, "t", numbered(0, 2))
    read_to_end(penstock, "t", "--state", "s")
    send(penstock, "t", numbered(2, 5))
    penstock("hub", "alter", "t", "--retention", "1ms")
    wait_until(lambda: penstock("hub", "trim", "t") and count(penstock, "t") == 0)
    send(penstock, "t", numbered(5, 6))
    assert show(penstock, "t")["groups"][0]["lost"] == 3

    stopped = read_to_end(penstock, "t", "--state", "s", status=1).stderr
    assert "Retention removed 3 messages of t partition 0" in stopped
    assert "lost_offsets=skip" in stopped
    assert read_to_end(penstock, "t", "--state", "s", "--input-option", "lost_offsets=skip").rows == numbered(5, 6)


def test_a_topic_that_was_made_anew_stops_the_job_until_it_is_told_to_skip(penstock):
    send(penstock, "t", numbered(0, 2))
    read_to_end(penstock, "t", "--state", "s")
    penstock("hub", "delete", "t")
    send(penstock, "t", numbered(10, 15))
    assert "deleted and made anew" in read_to_end(penstock, "t", "--state", "s", status=1).stderr
    assert read_to_end(penstock, "t", "--state", "s", "--input-option", "lost_offsets=skip").rows == numbered(10, 15)


def test_a_size_limit_keeps_the_newest(penstock):
    penstock("hub", "create", "t", "--max-size", "2MB")
    penstock("generate", "calls", "--rows", 40_000, "-o", "hub://t")
    assert 2_000_000 <= show(penstock, "t")["bytes"] < 3_000_000
    kept = values(penstock, "t")
    assert kept == penstock("generate", "calls", "--rows", 40_000).rows[-len(kept) :]


def test_a_torn_tail_is_cut_and_damage_is_named(penstock):
    send(penstock, "t", numbered(0, 3))
    (log,) = hub_folder(penstock).rglob("*.log")
    log.write_bytes(log.read_bytes() + b"half a batch")
    send(penstock, "t", numbered(3, 4))
    assert read_to_end(penstock, "t").rows == numbered(0, 4)

    log.write_bytes(log.read_bytes().replace(b'"n": 3', b'"n": 9'))
    assert f"{log} is damaged: the batch at offset 3" in read_to_end(penstock, "t", status=1).stderr


def test_writers_share_a_topic(penstock):
    penstock("hub", "create", "t", "--partitions", 2)
    samples = [("generate", "calls", "--rows", 10_000, "--seed", seed) for seed in (1, 2, 3)]
    writers = [penstock.start(*sample, "-o", "hub://t") for sample in samples]
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    assert unordered(values(penstock, "t")) == unordered(row for sample in samples for row in penstock(*sample).rows)


def test_a_topic_can_be_reference_data(penstock):
    send(penstock, "names", [{"n": 1, "name": "one"}])
    penstock.write("in.jsonl", numbered(0, 3))
    query = "SELECT r.name FROM t JOIN names r ON t.n = r.n"
    assert penstock("query", query, "-i", "t=in.jsonl", "-r", "hub://names").rows == [{"name": "one"}]


def test_explain_states_the_guarantee_and_a_loop_is_refused(penstock):
    def explained(*options, status=0):
        return penstock("query", "SELECT * FROM a", "-i", "hub://a", "--explain", *options, status=status)

    assert "exactly once; messages appear at each checkpoint" in explained("-o", "hub://b").stdout
    assert "at least once" in explained("-o", "hub://b", "--output-option", "delivery=at_least_once").stdout
    assert "exactly once with --state" in explained("-o", "hub://b", *BOUNDED).stdout
    assert "its own output" in explained("-o", "hub://a", status=2).stderr
    assert not hub_folder(penstock).exists()


def test_a_hub_of_the_first_version_opens_whole(penstock):
    """The fixture is never written again: every later version must read it, and append to it."""
    shutil.copytree(ROOT / "tests/fixtures/hub-1", hub_folder(penstock))
    stored = messages(penstock, "orders")
    rows = [{"id": n, "customer": f"c{n % 5}"} for n in range(30)]
    assert unordered(read_to_end(penstock, "orders").rows) == unordered(rows)
    keys = {("c0", 1), ("c1", 0), ("c2", 1), ("c3", 0), ("c4", 1)}
    assert {(m["key"], m["partition"]) for m in stored} == keys
    assert all(m["headers"] == {"origin": "shop"} and m["time"].startswith("2027-") for m in stored)
    assert lags(penstock, "orders") == {"billing": 10}

    for key, _ in keys:
        send(penstock, "orders", numbered(0, 1), "--key", key)
    assert {(m["key"], m["partition"]) for m in messages(penstock, "orders")} == keys
    assert count(penstock, "orders") == 35
