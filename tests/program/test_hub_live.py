"""Live jobs on the built-in hub."""

import fcntl
import os
import random
import shutil
import time

import pytest
from conftest import ROOT
from hub_support import QUICK, count, hub_folder, in_seconds, lags, numbered, send, unordered, values
from live_support import LiveJob, committed_rows, wait_until

FRAUD = (ROOT / "examples/fraud/fraud.sql").read_text()
WINDOW = (
    "SELECT SwitchNum, System.Timestamp() AS Time, COUNT(*) AS n FROM CallStream TIMESTAMP BY CallRecTime "
    "GROUP BY SwitchNum, TumblingWindow(second, 5)"
)
COPY = ("query", "SELECT * FROM a", "-i", "hub://a", "--state", "s")


def test_a_job_waits_for_its_topic_and_resumes_where_it_stopped(penstock):
    with LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
        job.wait_until(lambda: "Waiting for the topic a" in job.stderr)
        penstock("hub", "create", "a", "--partitions", 2)
        send(penstock, "a", numbered(0, 10))
        job.wait_until(lambda: count(penstock, "b") == 10 and lags(penstock, "a") == {"query": 0})
        job.stop()
    send(penstock, "a", numbered(10, 14))
    assert lags(penstock, "a") == {"query": 4}
    with LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
        job.wait_until(lambda: count(penstock, "b") >= 14)
        job.stop()
    assert unordered(values(penstock, "b")) == unordered(numbered(0, 14))


def test_only_at_least_once_shows_messages_before_a_checkpoint(penstock):
    query = "SELECT * INTO later FROM a SELECT * INTO soon FROM a"
    outputs = ("-o", "later=hub://later", "-o", "soon=hub://soon", "--output-option", "soon.delivery=at_least_once")
    penstock("hub", "create", "a")
    with LiveJob(penstock, "query", query, "-i", "hub://a", *outputs, "--set", "checkpoint_interval=1h") as job:
        job.wait_until_running()
        send(penstock, "a", numbered(0, 3))
        job.wait_until(lambda: count(penstock, "soon") == 3)
        assert count(penstock, "later") == 0
        job.stop()
    assert values(penstock, "later") == values(penstock, "soon") == numbered(0, 3)


@pytest.mark.parametrize("topic", ["a", "b"])
def test_deleting_a_topic_stops_the_jobs_that_use_it(penstock, topic):
    send(penstock, "a", numbered(0, 1))
    with LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
        job.wait_until(lambda: count(penstock, "b") == 1)
        penstock("hub", "delete", topic)
        send(penstock, "a", numbered(1, 2))
        job.wait_for_end(1)
        assert f"The topic {topic} was deleted" in job.stderr


def test_a_commit_cut_short_between_partitions_is_finished_once_even_after_retention(penstock):
    penstock("hub", "create", "b", "--partitions", 2)
    (lock,) = hub_folder(penstock).glob("b/*/1/lock")
    with lock.open() as second_partition, LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
        job.wait_until_running()
        fcntl.flock(second_partition, fcntl.LOCK_EX)
        send(penstock, "a", numbered(0, 6))
        job.wait_until(lambda: count(penstock, "b") == 3)
    penstock("hub", "alter", "b", "--retention", "1ms")
    wait_until(lambda: penstock("hub", "trim", "b") and count(penstock, "b") == 0)
    penstock("hub", "alter", "b", "--retention", "none")
    send(penstock, "b", numbered(10, 12))
    for _ in range(2):
        with LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
            job.wait_until_running()
    assert [row["n"] for row in values(penstock, "b")] == [10, 11, 1, 3, 5]


def test_an_older_copy_of_the_state_is_refused(penstock):
    for end in (1, 2):
        send(penstock, "a", numbered(end - 1, end))
        with LiveJob(penstock, *COPY, "-o", "hub://b", *QUICK) as job:
            job.wait_until(lambda end=end: count(penstock, "b") == end)
            job.stop()
        shutil.copytree(penstock.folder / "s", penstock.folder / f"copy{end}")
    shutil.rmtree(penstock.folder / "s")
    shutil.copytree(penstock.folder / "copy1", penstock.folder / "s")
    assert "later than its checkpoint" in penstock(*COPY, "-o", "hub://b", status=1).stderr


@pytest.mark.parametrize(("query", "seed"), [("SELECT * FROM CallStream", 1), (FRAUD, 2), (WINDOW, 3)], ids=range(3))
def test_kills_lose_and_repeat_nothing(penstock, query, seed):
    """PENSTOCK_KILLS makes it longer. Another writer shares the output, whose partitions are committed one by one."""
    draw = random.Random(seed)
    kills = int(os.environ.get("PENSTOCK_KILLS", 4 if os.environ.get("PENSTOCK_SANITIZED") else 12))
    penstock("generate", "calls", "--rows", kills * 600, "--seed", seed, "-o", "calls.jsonl")
    calls = penstock.rows("calls.jsonl")
    expected = penstock("query", query, "-i", "CallStream=calls.jsonl").rows
    for topic in ("calls", "out"):
        penstock("hub", "create", topic, "--partitions", 3)
    # No event is late however long the test pauses; the last moves time past all windows.
    job_call = ("query", query, "-i", "CallStream=hub://calls", "-o", "hub://out", "--set", "out_of_order=10m")
    last = {"CallRecTime": "2026-06-01T00:00:00Z", "SwitchNum": "last"}

    for first in range(0, len(calls), 600):
        interval = f"checkpoint_interval={draw.choice([0, 2, 10])}ms"
        with LiveJob(penstock, *job_call, "--state", "s", "--threads", draw.randint(1, 4), "--set", interval) as job:
            if draw.random() < 0.8:
                job.wait_until_running()
            send(penstock, "out", [{"other": first}])
            for part in range(first, first + 600, 200):
                send(penstock, "calls", calls[part : part + 200])
            time.sleep(draw.random() * 0.004)
            assert job.process.poll() is None, job.stderr

    send(penstock, "calls", [last] * 3)
    expected += [{"other": first} for first in range(0, len(calls), 600)]

    def found():
        return [row for row in values(penstock, "out") if row.get("SwitchNum") != "last"]

    with LiveJob(penstock, *job_call, "--state", "s", *QUICK) as job:
        job.wait_until(lambda: len(found()) >= len(expected) and lags(penstock, "calls") == {"query": 0})
        job.stop()
    assert unordered(found()) == unordered(expected)


def counting(seconds, *options):
    query = (
        "SELECT System.Timestamp() AS t, COUNT(*) AS n FROM a TIMESTAMP BY t "
        f"GROUP BY TumblingWindow(second, {seconds})"
    )
    return ("query", query, "-i", "hub://a", "--state", "s", *QUICK, *options)


def test_a_partition_that_never_had_data_is_named_and_then_passed_over(penstock):
    penstock("hub", "create", "a", "--partitions", 2)
    send(penstock, "a", [{"t": f"2026-01-01T00:00:{second:02}Z"} for second in (1, 2, 17)], "--partition", 0)
    with LiveJob(penstock, *counting(10)) as job:
        assert job.wait_until(lambda: job.rows)[0] == {"t": "2026-01-01T00:00:10.0000000Z", "n": 2}
        assert "a partition 1" in job.stderr


def test_one_event_from_the_future_makes_no_other_late(penstock):
    with LiveJob(penstock, *counting(1, "--rejects", "rejects.jsonl")) as job:
        job.wait_until_running()
        for ahead in (0, 86_400, 240, 1):
            send(penstock, "a", [{"t": in_seconds(ahead)}])
        job.wait_until(lambda: sum(row["n"] for row in job.rows) >= 2)
        job.stop(status=3)
        assert sum(row["n"] for row in job.rows) == 2, "the window four minutes ahead is still open"
    (rejected,) = penstock.rows("rejects.jsonl")
    assert "after its arrival" in rejected["reason"]


def test_starting_now_skips_what_is_there_and_a_restart_misses_nothing(penstock):
    send(penstock, "a", numbered(0, 3))
    with LiveJob(penstock, *COPY, "--start", "now") as job:
        job.wait_until_running()
    send(penstock, "a", numbered(3, 5))
    with LiveJob(penstock, *COPY, "--start", "now") as job:
        assert job.wait_until(lambda: job.rows) == numbered(3, 5)


def test_starting_at_a_time_reads_back_until_windows_are_whole(penstock):
    """Events are timed by their arrival, and each one's window holds all before it."""
    query = "SELECT MAX(n) AS last, COUNT(*) AS n FROM a GROUP BY SlidingWindow(hour, 1)"
    for n in range(5):
        if n == 3:
            start = in_seconds(0)
        send(penstock, "a", numbered(n, n + 1))
    with LiveJob(penstock, "query", query, "-i", "hub://a", "--start", start, "--set", "out_of_order=0s") as job:
        job.wait_until(lambda: len(job.rows) >= 2)
        assert job.rows == [{"last": 3, "n": 4}, {"last": 4, "n": 5}]
    with LiveJob(penstock, *COPY, "--start", start) as job:
        job.wait_until(lambda: len(job.rows) >= 2)
        job.stop()
        assert job.rows == numbered(3, 5)


def test_the_live_fraud_example(penstock):
    flow = ROOT / "examples/fraud/live.flow.yaml"
    with LiveJob(penstock, "run", flow, "-p", "target=found", "--set", "out_of_order=0s") as job:
        penstock("generate", "calls", "--rate", 200, "--fraud", 0.2, "--duration", "3s", "-o", "hub://calls")
        penstock.write("calls.jsonl", values(penstock, "calls"))
        send(penstock, "calls", [{"CallRecTime": in_seconds(0.01)}])
        job.wait_until(lambda: lags(penstock, "calls") == {"live-fraud": 0})
        job.stop()
    expected = penstock("query", FRAUD, "-i", "CallStream=calls.jsonl").rows
    assert len(expected) > 10
    found = committed_rows(penstock, "found")
    assert [(row["Time"], row["CallingIMSI"]) for row in found] == [(row["Time"], row["SIM"]) for row in expected]
