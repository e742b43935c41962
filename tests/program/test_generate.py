"""`penstock generate` at a rate, and to topics."""

import csv
import signal
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hub_support import count, messages, values
from live_support import LiveJob


def test_rows_are_paced_and_stamped_with_the_present(penstock):
    before = datetime.now(UTC)
    rows = penstock("generate", "calls", "--rate", "6000/m", "--duration", "300ms").rows
    times = [datetime.fromisoformat(row["CallRecTime"]) for row in rows]
    assert len(times) == 30
    assert before <= times[0] < times[-1] <= datetime.now(UTC)
    assert {later - earlier for earlier, later in pairwise(times)} == {timedelta(milliseconds=10)}


@pytest.mark.parametrize("kind", ["calls", "tolls", "taxi", "products", "syslog"])
def test_a_topic_gets_the_rows_that_a_file_would(penstock, kind):
    text = penstock("generate", kind, "--rows", 3000).stdout
    penstock("generate", kind, "--rows", 3000, "-o", "hub://t")
    if text.startswith("{"):
        assert penstock("hub", "read", "t").stdout == text
    else:
        cells = [{name: value or "" for name, value in row.items()} for row in values(penstock, "t")]
        assert cells == list(csv.DictReader(text.splitlines()))


def test_output_options_reach_the_topic(penstock):
    options = ("--output-option", "key=SwitchNum", "--output-option", "partitions=2")
    penstock("generate", "calls", "--rows", 100, "-o", "hub://t", *options)
    assert all(f'"SwitchNum":"{message["key"]}"' in message["value"] for message in messages(penstock, "t"))
    assert {message["partition"] for message in messages(penstock, "t")} == {0, 1}


def test_a_file_is_appended_to_with_one_header(penstock):
    for _ in range(2):
        penstock("generate", "taxi", "--rate", 1000, "--rows", 5, "-o", "trips/new.csv")
    assert [line.startswith("medallion") for line in penstock.read("trips/new.csv").splitlines()] == [1] + [0] * 10


@pytest.mark.parametrize("target", ["hub://t", "calls.jsonl", "-"])
def test_a_row_shows_at_once_and_ctrl_c_stops_it_cleanly(penstock, target):
    with LiveJob(penstock, "generate", "calls", "--rate", "1/h", "--fraud", 0, "-o", target) as job:
        job.wait_until(lambda: job.rows or count(penstock, "t") or (penstock.files() and penstock.read(target)))
        job.process.send_signal(signal.SIGINT)
        job.wait_for_end()
    assert all(path.startswith("penstock/hub/") for path in penstock.files("../state"))


@pytest.mark.parametrize("rate", ["0", "-1", "fast", "5/d", "1e9", "/s"])
def test_a_wrong_rate_is_refused(penstock, rate):
    assert "Expected a rate" in penstock("generate", "calls", f"--rate={rate}", status=2).stderr
