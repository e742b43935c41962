"""File outputs in jobs that checkpoint."""

import contextlib
import copy
import gzip
import json
import os
import signal
import subprocess

import pytest
from conftest import parse_rows
from live_support import LiveJob, committed_rows, wait_until

EVERYTHING = "SELECT * FROM rows"


def numbered(first, end, **more):
    return [{"n": n, **more} for n in range(first, end)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def flow(penstock, output, source="path: in/", steps=""):
    text = f"penstock: 1\ninputs:\n  rows: {{type: file, {source}}}\n{steps}"
    text += f"outputs:\n  out: {{type: file, from: {'step' if steps else 'rows'}, {output}}}\n"
    return ["run", penstock.write("job.flow.yaml", text).name, "--state", "state"]


def followed(penstock, output, steps=""):
    penstock.write("in.jsonl", "")
    return [*flow(penstock, output, "path: in.jsonl, follow: true", steps), "--set", "checkpoint_interval=50ms"]


def append(penstock, rows):
    with open(penstock.folder / "in.jsonl", "a") as file:
        file.write(lines(rows))


def read_back(penstock, path):
    return penstock("query", EVERYTHING, "-i", f"rows={path}").rows


def temporaries(penstock, folder="."):
    return [
        penstock.folder / folder / name
        for name in penstock.files(folder)
        if "_tmp_" in name and not name.endswith("checkpoint")
    ]


def is_being_written(penstock, folder, text):
    with contextlib.suppress(FileNotFoundError):
        return any(text in path.read_bytes() for path in temporaries(penstock, folder))
    return False


def kill_once_saved(penstock, command, folder, text):
    """Runs a live job until a temporary file holds this text, and a checkpoint has been written since."""

    def checkpoint():
        return (penstock.folder / "state/checkpoint").read_bytes()

    with LiveJob(penstock, *command, "--set", "checkpoint_interval=0s") as job:
        job.wait_until(lambda: is_being_written(penstock, folder, text))
        # The file is written out by the checkpoint, whose own file follows and names it.
        job.wait_until(lambda: any(path.name.encode() in checkpoint() for path in temporaries(penstock, folder)))


def test_restart_while_rolling_files(penstock):
    command = followed(penstock, "path: out/, max_records: 4")
    append(penstock, numbered(1, 7))
    kill_once_saved(penstock, command, "out", b'"n": 6')
    before = {name: penstock.read(f"out/{name}") for name in penstock.files("out") if name.startswith("part")}
    append(penstock, numbered(7, 11))
    with LiveJob(penstock, *command) as job:
        job.wait_until(lambda: is_being_written(penstock, "out", b"10"))
        job.stop()
    files = [[row["n"] for row in penstock.rows(f"out/{name}")] for name in penstock.files("out")]
    assert files == [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10]]
    assert before == {name: penstock.read(f"out/{name}") for name in before}


def test_files_roll_by_age_with_no_more_rows_and_not_at_checkpoints(penstock):
    with LiveJob(penstock, *followed(penstock, "path: 'out/{k}/', max_age: 200ms")) as job:
        append(penstock, numbered(0, 2, k="a"))
        job.wait_until(lambda: committed_rows(penstock, "out") == numbered(0, 2, k="a"))
        append(penstock, numbered(2, 3, k="a"))
        job.wait_until(lambda: committed_rows(penstock, "out") == numbered(0, 3, k="a"))
        job.stop()
    assert len(penstock.files("out")) == 2
    assert not temporaries(penstock)


@pytest.mark.parametrize("path", ["out/", "out/all.csv", "out/all.parquet", "'out/{k}.json'"])
def test_a_live_job_with_no_rows_writes_no_file(penstock, path):
    with LiveJob(penstock, *followed(penstock, f"path: {path}")) as job:
        job.stop()
    assert penstock.files("out") == []


NAMED = ["all.jsonl", "all.csv", "all.jsonl.gz", "all.csv.zst", "all.avro", "all.parquet"]


@pytest.mark.parametrize(("name", "options"), [*((name, "") for name in NAMED), ("all.json", "json_style: pretty")])
def test_a_named_file_gains_the_rows_of_later_runs(penstock, name, options):
    command = flow(penstock, f"path: {name}, {options}")
    penstock.write(name, "older")
    batches = [[], numbered(0, 3), [{"n": 3.5, "odd name": {"a b": "x"}}], numbered(4, 6)]
    for number, rows in enumerate(batches):
        penstock.write(f"in/{number}.jsonl", rows)
        penstock(*command)
        written = (penstock.folder / name).stat()
        penstock(*command)
        assert (penstock.folder / name).stat().st_ino == written.st_ino, "no new rows, so it is left alone"
    gained = read_back(penstock, name)
    penstock(*command[:2])
    assert gained == read_back(penstock, name)
    assert len(gained) == 6
    assert not temporaries(penstock)


def test_a_named_file_that_has_changed_stops_the_next_run_and_one_that_is_gone_starts_anew(penstock):
    command = flow(penstock, "path: all.jsonl")
    penstock.write("in/1.jsonl", numbered(0, 2))
    penstock(*command)
    penstock.write("in/2.jsonl", numbered(2, 4))
    edited = penstock.write("all.jsonl", "edited")
    assert "all.jsonl: it has changed since this job wrote it" in penstock(*command, status=1).stderr
    assert edited.read_text() == "edited"
    edited.unlink()
    assert "all.jsonl is gone" in penstock(*command).stderr
    assert penstock.rows("all.jsonl") == numbered(2, 4)


def test_a_job_resumes_from_another_folder(penstock):
    command = followed(penstock, "path: 'out/{k}/', format: csv")
    append(penstock, numbered(0, 2, k="a"))
    kill_once_saved(penstock, command, "out", b"1,a")
    elsewhere = copy.copy(penstock)
    elsewhere.folder = penstock.folder / "out"
    with LiveJob(elsewhere, "run", "../job.flow.yaml", "--state", "../state") as job:
        job.stop()
    assert [penstock.read(f"out/{name}") for name in penstock.files("out")] == ["n,k\r\n0,a\r\n1,a\r\n"]


@pytest.mark.parametrize(
    ("output", "folder", "spoil", "problem"),
    [
        ("path: out/", "out", lambda data: data[:-1], "it was cut short"),
        ("path: out/, compression: gzip", "state", lambda data: data.replace(b"1", b"2"), "it is damaged"),
    ],
)
def test_damage_to_an_unfinished_file_is_named(penstock, output, folder, spoil, problem):
    command = followed(penstock, output)
    append(penstock, numbered(0, 2))
    kill_once_saved(penstock, command, folder, b'"n": 1')
    [file] = temporaries(penstock, folder)
    whole = file.read_bytes()
    file.write_bytes(spoil(whole))
    assert f"{file.name} holds rows that the checkpoint counts on, but {problem}" in penstock(*command, status=1).stderr
    file.write_bytes(whole)
    with LiveJob(penstock, *command) as job:
        job.stop()
    assert read_back(penstock, "out/") == numbered(0, 2)


def test_a_live_job_prints_rows_without_waiting_for_a_checkpoint(penstock):
    command = [*followed(penstock, "path: '-'"), "--set", "checkpoint_interval=1h"]
    assert "at least once" in penstock("explain", "job.flow.yaml").stdout
    with LiveJob(penstock, *command) as job:
        append(penstock, numbered(0, 2))
        job.wait_until(lambda: job.rows == numbered(0, 2))
        job.stop()
    with LiveJob(penstock, *command) as job:
        append(penstock, numbered(2, 3))
        assert job.wait_until(lambda: job.rows) == numbered(2, 3)


@pytest.mark.parametrize(
    ("options", "what"), [("format: parquet", "parquet"), ("compression: gzip", "compressed text")]
)
def test_a_live_job_refuses_a_stream_that_would_hold_rows_back(penstock, options, what):
    followed(penstock, f"path: '-', {options}")
    assert f"cannot write {what} to a stream" in penstock("check", "job.flow.yaml", status=2).stderr
    os.mkfifo(penstock.folder / "pipe")
    assert (
        f"cannot write {what} to a stream" in penstock(*followed(penstock, f"path: pipe, {options}"), status=2).stderr
    )


def test_a_live_job_prints_nothing_until_a_masked_field_is_seen(penstock):
    mask = "steps:\n  step: {type: mask, from: rows, fields: card, method: fixed_length}\n"
    with LiveJob(penstock, *followed(penstock, "path: '-'", mask)) as job:
        job.wait_until_running()
        append(penstock, numbered(0, 2))
        job.wait_until(lambda: temporaries(penstock, "state"))
        assert job.rows == []
        append(penstock, numbered(2, 3, card="4111"))
        job.wait_until(lambda: len(job.rows) == 3)
        job.stop()
    assert not temporaries(penstock)


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl.gz"])
def test_ctrl_c_leaves_what_a_bounded_job_needs_to_go_on(penstock, name):
    penstock.write("in/1.jsonl", numbered(0, 20_000))
    command = flow(penstock, f"path: out/{name}")
    slowly = ["--set", "batch_size=1", "--set", "checkpoint_interval=0s"]
    job = penstock.start(*command, *slowly, stderr=subprocess.PIPE)
    wait_until(lambda: is_being_written(penstock, ".", b"20"))
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=120)
    assert job.returncode == 1
    assert not (penstock.folder / "out" / name).exists()
    penstock(*command)
    resumed = (penstock.folder / "out" / name).read_bytes()
    assert penstock.files("out") == [name]
    penstock(*command[:2])
    assert resumed == (penstock.folder / "out" / name).read_bytes()
    if name.endswith(".gz"):
        assert parse_rows(gzip.decompress(resumed).decode()) == numbered(0, 20_000)


def test_a_csv_file_is_rewritten_across_blocks_and_quoted_line_ends(penstock):
    rows = [{"n": str(n), "t": 'a\r\n"b"\n' * (n % 50 + 1)} for n in range(12_000)]
    penstock.write("in/1.jsonl", [*rows, {"n": "last", "t": "x" * 3_000_000}, {"new": "1"}])
    penstock(*flow(penstock, "path: all.csv")[:2])
    found = read_back(penstock, "all.csv")
    assert found[:-2] == [row | {"new": None} for row in rows]
    assert (len(found[-2]["t"]), found[-1]) == (3_000_000, {"n": None, "t": None, "new": "1"})
