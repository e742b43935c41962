"""Live time, through standard input: watermarks, lateness, and what a stop keeps."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from live_support import LiveJob, committed_rows

START = datetime(2024, 3, 5, 10, tzinfo=UTC)
COUNT = "SELECT System.Timestamp() AS at, COUNT(*) AS n FROM stdin TIMESTAMP BY t GROUP BY TumblingWindow(second, 5)"
NOW = ("--set", "out_of_order=0s")


def at(seconds, start=START):
    return (start + timedelta(seconds=seconds)).isoformat()


def lines(*rows):
    return "".join(json.dumps(row if isinstance(row, dict) else {"t": at(row)}) + "\n" for row in rows)


def counts(rows):
    return [(round((datetime.fromisoformat(row["at"]) - START).total_seconds()), row["n"]) for row in rows]


def run_live(penstock, query, text, *args, status=0):
    return penstock("query", query, "-i", "-", "--live", *args, stdin=text, status=status)


def start_live(penstock, query, *args):
    return LiveJob(penstock, "query", query, "-i", "-", "--live", *args)


def test_a_window_closes_when_the_watermark_passes_and_not_before(penstock):
    with start_live(penstock, COUNT) as job:
        job.send(lines(1, 4, 9, 2.5, 10.5, 4))
        job.wait_until(lambda: job.rows)
        job.process.stdin.close()
        job.wait_for_end(3)
        assert counts(job.rows) == [(5, 2), (10, 1), (15, 1)]
        assert "2 rows rejected" in job.stderr


def test_events_equal_to_the_watermark_are_on_time(penstock):
    result = run_live(penstock, COUNT, lines(5, 5, 5), *NOW, "--set", "batch_size=1")
    assert counts(result.rows) == [(5, 3)]


def test_the_last_window_closes_as_the_clock_moves_on(penstock):
    with start_live(penstock, COUNT) as job:
        job.send(lines(3, 4.9))
        assert counts(job.wait_until(lambda: job.rows)) == [(5, 2)]
        job.send(lines(4.95))
        job.wait_until(lambda: "after time had moved past it" in job.stderr)
        job.stop(3)


def test_one_event_from_the_future_makes_no_other_late(penstock):
    now = datetime.now(UTC)
    events = [{"t": at(ahead, now)} for ahead in (0, 86400, 240, 1)]
    result = run_live(penstock, COUNT, lines(*events), "--rejects", "bad.jsonl", status=3)
    assert sum(row["n"] for row in result.rows) == 3
    [rejected] = penstock.rows("bad.jsonl")
    assert "5 minutes after its arrival" in rejected["reason"]
    assert json.loads(rejected["raw"]) == events[1]


def test_a_left_join_answers_only_once_time_has_passed(penstock):
    query = """
        WITH e AS (SELECT * FROM stdin TIMESTAMP BY t),
             l AS (SELECT k FROM e WHERE side = 'L'), r AS (SELECT k FROM e WHERE side = 'R')
        SELECT l.k, r.k AS partner FROM l LEFT JOIN r ON l.k = r.k AND DATEDIFF(second, l, r) BETWEEN 0 AND 5"""
    events = [("L", 1, 0), ("L", 2, 0), ("R", 1, 2), ("-", 0, 3)]
    with start_live(penstock, query, *NOW) as job:
        job.send(lines(*({"side": side, "k": k, "t": at(t)} for side, k, t in events)))
        assert job.wait_until(lambda: job.rows)[0] == {"k": 1, "partner": 1}
        job.send(lines({"side": "R", "k": 2, "t": at(4)}, {"side": "L", "k": 3, "t": at(4)}, 60))
        job.wait_until(lambda: len(job.rows) == 3)
        assert job.rows[1:] == [{"k": 2, "partner": 2}, {"k": 3, "partner": None}]


@pytest.mark.parametrize(
    ("action", "status", "expected"),
    [("reject", 3, [(20, 1)]), ("adjust", 0, [(15, 1), (20, 1)]), ("drop", 0, [(20, 1)])],
)
def test_late_events(penstock, action, status, expected):
    result = run_live(penstock, COUNT, lines(20, 1), "--set", f"late_events={action}", status=status)
    assert counts(result.rows) == expected
    assert ("1 dropped" in result.stderr) == (action == "drop")


def test_late_arrival_is_measured_against_the_clock(penstock):
    text = lines(1, {"t": datetime.now(UTC).isoformat()})
    result = run_live(penstock, COUNT, text, "--set", "late_arrival=1h", status=3)
    assert [row["n"] for row in result.rows] == [1]
    assert "late_arrival" in result.stderr


def test_branches_that_use_no_time_lose_nothing_to_lateness(penstock):
    query = """
        WITH e AS (SELECT * FROM stdin TIMESTAMP BY t), twice AS (SELECT t FROM e UNION SELECT t FROM e)
        SELECT * INTO copy FROM e
        SELECT * INTO merged FROM twice
        SELECT System.Timestamp() AS at, COUNT(*) AS n FROM twice GROUP BY TumblingWindow(second, 5)"""
    result = run_live(penstock, query, lines(20, 1, 21), "-o", "copy=copy/", "-o", "merged=merged/", status=3)
    assert len(committed_rows(penstock, "copy")) == 3
    assert len(committed_rows(penstock, "merged")) == 6
    assert counts(result.rows) == [(20, 2), (25, 2)]


def test_rows_with_no_time_take_that_of_their_arrival(penstock):
    before = datetime.now(UTC)
    query = "SELECT System.Timestamp() AS at, COUNT(*) AS n FROM stdin GROUP BY TumblingWindow(second, 1)"
    rows = run_live(penstock, query, lines(1, 2, 3)).rows
    assert sum(row["n"] for row in rows) == 3
    assert all(datetime.fromisoformat(row["at"]) >= before for row in rows)


def test_keys_with_clocks_of_their_own_need_a_limit(penstock):
    query = "SELECT k, COUNT(*) AS n FROM stdin TIMESTAMP BY t OVER k GROUP BY k, TumblingWindow(day, 1)"
    assert "Set late_arrival" in run_live(penstock, query, "", status=2).stderr
    now = datetime.now(UTC)
    text = lines({"k": 1, "t": at(0, now)}, {"k": 2, "t": at(-600, now)})
    assert len(run_live(penstock, query, text, "--set", "late_arrival=1h").rows) == 2


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("SELECT COUNT(*) FROM stdin", "Add a window"),
        ("SELECT DISTINCT a FROM stdin", "GROUP BY the columns and a window"),
        ("SELECT * FROM stdin ORDER BY a", "CollectTop"),
        ("SELECT TOP 3 * FROM stdin", "TopOne"),
        ("SELECT a.x FROM stdin a JOIN stdin b ON a.x = b.x", "DATEDIFF"),
    ],
)
def test_plain_sql_is_refused_with_what_to_add(penstock, query, advice):
    assert advice in run_live(penstock, query, "", status=2).stderr


def test_explain_shows_the_watermark_and_the_true_guarantee(penstock):
    plan = run_live(penstock, COUNT, "", "--explain").stdout
    assert "Watermark, marking events over 5s out of order" in plan
    assert "not from end to end" in plan
    assert "Watermark" not in run_live(penstock, "SELECT * FROM stdin TIMESTAMP BY t", "", "--explain").stdout


def test_the_output_can_start_at_a_time_with_whole_windows(penstock):
    result = run_live(penstock, COUNT, lines(1, 6, 7, 9, 11), "--start", at(8))
    assert counts(result.rows) == [(10, 3), (15, 1)]


def test_rejects_can_be_wired_onward(penstock):
    penstock.write(
        "f.flow.yaml",
        """penstock: 1
inputs: {in: {type: file, path: "-"}}
steps: {bad: {type: rejects}}
outputs: {good: {type: file, from: in, path: good/}, out: {type: file, from: bad, path: "-"}}
""",
    )
    with LiveJob(penstock, "run", "f.flow.yaml", "--live", "--set", "max_rejects=0") as job:
        job.send('{"a":1}\n{"a":}\n')
        assert job.wait_until(lambda: job.rows)[0]["raw"] == '{"a":}'
        job.wait_until(lambda: "more than max_rejects" in job.stderr)
        job.stop(3)
    assert committed_rows(penstock, "good") == [{"a": 1}]


QUERIES = {
    "hopping": "SELECT k, SUM(v) AS s, System.Timestamp() AS at FROM e GROUP BY k, HoppingWindow(second, 10, 4)",
    "sliding": "SELECT k, COUNT(DISTINCT v) AS n FROM e GROUP BY k, SlidingWindow(second, 3)",
    "session": "SELECT k, COUNT(*) AS n FROM e GROUP BY k, SessionWindow(second, 1, 30) OVER (PARTITION BY k)",
    "collect": "SELECT k, TopOne() OVER (ORDER BY v DESC) AS top FROM e GROUP BY k, TumblingWindow(second, 7)",
    "join": "SELECT a.*, b.v AS w FROM e a LEFT JOIN e b ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 1 AND 2",
    "lag": "SELECT *, LAG(v) OVER (PARTITION BY k LIMIT DURATION(second, 5)) AS before FROM e",
    "nested": """SELECT MAX(n) AS most FROM (SELECT k, COUNT(*) AS n FROM e GROUP BY k, TumblingWindow(second, 2)) w
                 GROUP BY TumblingWindow(second, 10)""",
}


@pytest.mark.parametrize("name", QUERIES)
def test_live_rows_across_restarts_are_those_of_the_file(penstock, name):
    chance = random.Random(name)
    events = [
        {"t": at(round(i / 20 + chance.uniform(0, 40), 1)), "k": chance.randrange(30), "v": chance.randrange(100)}
        for i in range(6000)
    ]
    query = f"WITH e AS (SELECT * FROM stdin TIMESTAMP BY t) SELECT * INTO copy FROM e {QUERIES[name]}"
    args = ("--set", "out_of_order=1m", "--set", "batch_size=64", "--set", "checkpoint_interval=20ms")
    expected = penstock("query", query, "-i", "-", "-o", "copy=all.jsonl", stdin=lines(*events)).rows

    for part, threads in enumerate((1, 4, 2)):
        with start_live(penstock, query, "-o", "out/", "-o", "copy=-", "--threads", threads, *args) as job:
            job.send(lines(*events[2000 * part : 2000 * (part + 1)]))
            job.wait_until(lambda job=job: len(job.rows) == 2000)
            if part < 2:
                job.stop()
            else:
                job.process.stdin.close()
                job.wait_for_end()
    assert sorted(map(json.dumps, committed_rows(penstock, "out"))) == sorted(map(json.dumps, expected))
