"""The state folder: who may use it, what an edit to the flow keeps, and what damage does."""

import json
import os
import shutil
from pathlib import Path

import pytest
from live_support import LiveJob, committed_rows

FLOW = """penstock: 1
name: totals
settings: {out_of_order: 1h}
inputs:
  events: {type: file, path: "-", timestamp_by: t}
steps:
  some: {type: filter, from: events, where: v < 100}
  sums: {type: sql, from: some, query: "SELECT SUM(v) AS total FROM some GROUP BY TumblingWindow(day, 1)"}
  counts: {type: sql, from: events, query: "SELECT COUNT(*) AS n FROM events GROUP BY TumblingWindow(day, 1)"}
outputs:
  echo: {type: file, from: events, path: "-"}
  summed: {type: file, from: sums, path: summed/}
  counted: {type: file, from: counts, path: counted/}
"""
RUN = ("run", "f.flow.yaml", "--live", "--state", "state")


def events(*values):
    return "".join(json.dumps({"t": "2024-03-05T10:00:00Z", "v": value}) + "\n" for value in values)


@pytest.fixture
def stopped(penstock):
    """A job that was stopped with 1 and 2 in its open windows."""
    penstock.write("f.flow.yaml", FLOW)
    with LiveJob(penstock, *RUN) as job:
        job.send(events(1, 2))
        job.wait_until(lambda: len(job.rows) == 2)
        job.stop()
    assert committed_rows(penstock, "summed") == []
    return penstock


def results(penstock):
    return committed_rows(penstock, "summed") + committed_rows(penstock, "counted")


def test_open_windows_outlast_a_stop(stopped):
    assert "from the checkpoint in state" in stopped(*RUN, stdin=events(4)).stderr
    assert results(stopped) == [{"total": 7}, {"n": 3}]


def test_a_job_whose_input_ended_starts_anew(stopped):
    stopped(*RUN, stdin=events(4))
    stopped(*RUN, stdin=events(8))
    assert sorted(row["total"] for row in committed_rows(stopped, "summed")) == [7, 8]


def test_a_live_job_checkpoints_under_its_name_by_default(penstock):
    penstock.write("f.flow.yaml", FLOW)
    penstock("run", "f.flow.yaml", "--live", stdin=events(1))
    checkpoint = Path(penstock.env["XDG_STATE_HOME"], "penstock/jobs/totals/checkpoint")
    assert checkpoint.stat().st_mode & 0o077 == 0


def test_one_process_at_a_time(stopped):
    with LiveJob(stopped, *RUN) as job:
        job.wait_until_running()
        assert "Another process is using the state folder state" in stopped(*RUN, status=1).stderr


def test_an_edit_elsewhere_keeps_state(stopped):
    edited = FLOW.replace("v < 100", "v < 5").replace("AS total", "AS sum")
    added = (
        "  most: {type: sql, from: events, query: 'SELECT MAX(v) AS m FROM events GROUP BY TumblingWindow(day, 1)'}\n"
    )
    edited = edited.replace("steps:\n", "steps:\n" + added) + "  greatest: {type: file, from: most, path: most/}\n"
    stopped.write("f.flow.yaml", edited)
    stopped(*RUN, stdin=events(4, 50))
    assert results(stopped) == [{"sum": 7}, {"n": 4}]
    assert committed_rows(stopped, "most") == [{"m": 50}]


@pytest.mark.parametrize("edit", ["MAX(v) AS total FROM some", "SUM(v * 1) AS total FROM some"])
def test_an_edit_that_would_discard_state_needs_consent(stopped, edit):
    stopped.write("f.flow.yaml", FLOW.replace("SUM(v) AS total FROM some", edit))
    refusal = stopped(*RUN, status=2).stderr
    assert "'sums' would lose its open windows" in refusal
    assert "--discard-state sums." in refusal
    assert "No stage called 'sum'" in stopped(*RUN, "--discard-state", "sum", status=2).stderr
    stopped(*RUN, "--discard-state", "sums", stdin=events(4))
    assert results(stopped) == [{"total": 4}, {"n": 3}]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("type: filter, from: events, where: v < 100", "type: mask, from: events, fields: [v]"),
        ("some GROUP BY Tumbling", "some GROUP BY v, Tumbling"),
    ],
)
def test_a_new_mask_or_key_cannot_inherit_state(stopped, old, new):
    stopped.write("f.flow.yaml", FLOW.replace(old, new))
    assert "'sums' would lose" in stopped(*RUN, status=2).stderr


def test_an_edited_query_keeps_its_state_and_its_folder(penstock):
    query = "SELECT a, b, LAG(a) OVER (LIMIT DURATION(day, 1)) AS before FROM e SELECT a INTO echo FROM e"
    args = ("-i", "-", "--live", "-o", "out/", "-o", "echo=-")
    with LiveJob(penstock, "query", f"WITH e AS (SELECT * FROM stdin TIMESTAMP BY t) {query}", *args) as job:
        job.send('{"t":"2024-03-05T10:00:00Z","a":1,"b":"x"}\n')
        job.wait_until(lambda: job.rows)
        job.stop()
    edited = f"WITH e AS (SELECT * FROM stdin TIMESTAMP BY t WHERE b <> 'z') {query}"
    penstock("query", edited, *args, stdin='{"t":"2024-03-05T11:00:00Z","a":2,"b":"y"}\n')
    assert {"a": 2, "b": "y", "before": 1} in committed_rows(penstock, "out")


def test_a_live_job_cannot_gain_a_bounded_input(stopped):
    stopped.write("old.jsonl", events(9))
    edited = FLOW.replace("inputs:\n", "inputs:\n  old: {type: file, path: old.jsonl, timestamp_by: t}\n")
    edited = edited.replace('path: "-", timestamp_by', 'path: "-", live: true, timestamp_by')
    stopped.write("f.flow.yaml", edited + "  copy: {type: file, from: old, path: copy/}\n")
    assert "its time has moved past" in stopped("run", "f.flow.yaml", "--state", "state", status=2).stderr


def test_the_rejects_file_can_be_taken_away(penstock):
    rejects = penstock.folder / "bad.jsonl"
    with LiveJob(penstock, "query", "SELECT * FROM stdin", "-i", "-", "--live", "--rejects", rejects) as job:
        job.wait_until_running()
        for text in ("{1}", "{2}"):
            rejects.unlink()
            job.send(text + "\n")
            job.wait_until(lambda: rejects.exists() and rejects.read_text().endswith("\n"))
            assert [row["raw"] for row in penstock.rows("bad.jsonl")] == [text]


def test_another_start_needs_consent(stopped):
    assert "--discard-state all" in stopped(*RUN, "--start", "beginning", status=2).stderr
    stopped(*RUN, "--start", "beginning", "--discard-state", "all", stdin=events(4))
    assert results(stopped) == [{"total": 4}, {"n": 1}]


@pytest.mark.parametrize("pattern", ["checkpoint", "*/journal-*"])
@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_is_named(stopped, pattern, damage):
    path = min((stopped.folder / "state").glob(pattern))
    whole = path.read_bytes()
    if damage == "remove":
        path.unlink()
    else:
        path.write_bytes(whole[:-9] + (bytes([whole[-9] ^ 1]) + whole[-8:] if damage == "flip" else b""))
    assert f"damaged: {path.relative_to(stopped.folder)}" in stopped(*RUN, status=1).stderr
    path.write_bytes(whole)
    stopped(*RUN)
    assert results(stopped) == [{"total": 3}, {"n": 2}]


def test_state_that_outgrows_memory_stops_the_job_at_a_checkpoint(penstock):
    if os.environ.get("PENSTOCK_SANITIZED"):
        pytest.skip("sanitizers use memory of their own")
    with open(penstock.folder / "in.jsonl", "w") as file:
        file.writelines(f'{{"t":"2024-03-05T10:00:00Z","k":"{key:0200}"}}\n' for key in range(400_000))
    query = """WITH w AS (SELECT k, COUNT(*) AS n FROM src TIMESTAMP BY t GROUP BY k, TumblingWindow(second, 1))
               SELECT SUM(n) AS n FROM w GROUP BY TumblingWindow(second, 1)"""
    args = ("query", query, "-i", "src=in.jsonl", "--live", "--state", "state", "--set", "out_of_order=0s")
    stderr = penstock(*args, "--memory", "40MB", status=1).stderr
    assert "will stop if it runs out" in stderr
    assert "stopped at a checkpoint" in stderr
    with LiveJob(penstock, *args) as job:
        assert job.wait_until(lambda: job.rows) == [{"n": 400_000}]


def test_a_checkpoint_costs_what_changed(penstock):
    query = "SELECT * INTO echo FROM e SELECT k, COUNT(*) AS n FROM e GROUP BY k, TumblingWindow(day, 7)"
    query = f"WITH e AS (SELECT * FROM stdin TIMESTAMP BY t) {query}"
    args = ("query", query, "-i", "-", "--live", "--state", "state", "-o", "out/", "-o", "echo=-")
    sizes = []
    for hour, keys in [(10, 50_000), (11, 1), (12, 10), (13, 10)]:
        with LiveJob(penstock, *args) as job:
            job.send("".join(f'{{"t":"2024-03-05T{hour}:00:00Z","k":{key}}}\n' for key in range(keys)))
            job.wait_until(lambda job=job, keys=keys: len(job.rows) == keys)
            job.stop()
        [journal] = (penstock.folder / "state").glob("*/journal-*")
        sizes.append((journal.name, journal.stat().st_size))
    assert sizes[-1][0] == sizes[-2][0]
    assert 0 < sizes[-1][1] - sizes[-2][1] < 2000 < 1_000_000 < sizes[-1][1]


POLICY = """penstock: 1
inputs: {in: {type: file, path: in.jsonl}}
outputs: {out: {type: file, from: in, path: out.jsonl, fields: {v: int}, on_error: %s}}
"""


def test_error_policies(penstock):
    penstock.write("in.jsonl", [{"v": 1}, {"v": "x"}, {"v": 3}])
    penstock.write("f.flow.yaml", POLICY % "retry")
    assert "'out' cannot take a row" in penstock("run", "f.flow.yaml", status=1).stderr
    assert not (penstock.folder / "out.jsonl").exists()
    for policy, status, summary in [("reject", 3, "1 rejected"), ("drop", 0, "0 rejected, 1 dropped")]:
        penstock.write("f.flow.yaml", POLICY % policy)
        assert summary in penstock("run", "f.flow.yaml", status=status).stderr
        assert penstock.rows("out.jsonl") == [{"v": 1}, {"v": 3}]


def test_rows_that_a_misspelt_mask_held_back_are_never_released(penstock):
    flow = """penstock: 1
inputs: {in: {type: file, path: in.jsonl}}
steps: {hidden: {type: mask, from: in, fields: [%s]}}
outputs: {out: {type: file, from: hidden, path: out/, max_records: 1}}
"""
    penstock.write("in.jsonl", [{"card": "4111"}])
    penstock.write("f.flow.yaml", flow % "crad")
    with LiveJob(penstock, *RUN, "--set", "checkpoint_interval=0s") as job:
        job.wait_until(lambda: "Output is held back" in job.stderr)
    penstock.write("f.flow.yaml", flow % "card")
    with LiveJob(penstock, *RUN) as job:
        [row] = job.wait_until(lambda: committed_rows(penstock, "out"))
        job.stop()
    assert "4111" not in row["card"]
    assert len(penstock.files("out")) == 1


def test_a_finished_job_run_again_takes_only_new_files(penstock):
    args = ("query", "SELECT COUNT(*) AS n FROM src", "-i", "src=in/", "-o", "out/", "--state", "state")
    penstock.write("in/b.jsonl", [{}, {}])
    penstock(*args)
    assert "0 rows in, 0 out" in penstock(*args).stderr
    penstock.write("in/a.jsonl", [{}])
    penstock(*args)
    assert sorted(row["n"] for row in committed_rows(penstock, "out")) == [1, 2]


def test_the_checkpoint_of_format_1_opens(penstock):
    """The fixture must never be made again: it stands for what users have stored."""
    shutil.copytree(Path(__file__).parents[1] / "fixtures/checkpoint-1", penstock.folder, dirs_exist_ok=True)
    result = penstock("run", "every.flow.yaml", "--live", "--state", "state", stdin=penstock.read("rest.csv"))
    assert sorted(result.stdout.splitlines()) == sorted(penstock.read("expected.jsonl").splitlines())
