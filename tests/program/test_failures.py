"""Bad rows and failing runs: a clear message, nothing lost, and no half-written file under a final name."""

import base64
import os
import re
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

ALL = "SELECT * FROM i"
MANY = [{"n": n, "text": "x" * 50} for n in range(20_000)]


@pytest.mark.parametrize("source", ["in.jsonl", "-"])
def test_bad_rows_are_kept_with_their_place_and_reason(penstock, source):
    good = b'{"v":1}\n' * 40_000
    data = good + b'{"v":\n{"v":"hi"}\n{"v":"\xff"}\n{"v":2}\n'
    penstock.write("in.jsonl", data)
    result = penstock(
        "query", "SELECT SUM(v) AS s FROM i", "-i", f"i={source}", "--rejects", "bad.jsonl", stdin=data, status=3
    )
    assert result.rows == [{"s": 40_002}]
    assert "3 rejected" in result.stderr
    assert "hi" not in result.stderr.replace("which", "")
    cut, text, binary = penstock.rows("bad.jsonl")
    assert (cut["stage"], cut["line"], cut["offset"], cut["raw"]) == ("i", 40_001, len(good), '{"v":')
    assert "malformed JSON" in cut["reason"]
    assert (text["line"], text["raw"]) == (40_002, '{"v":"hi"}')
    assert "not a number" in text["reason"]
    assert base64.b64decode(binary["raw_base64"]) == b'{"v":"\xff"}'


def test_rejects_go_to_a_private_file_by_default(penstock):
    penstock.write("in.csv", "a,b\n1,2\n3\n4,5\n")
    result = penstock("query", ALL, "-i", "i=in.csv", status=3)
    path = Path(re.search(r"/\S+\.jsonl", result.stderr)[0])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert [(row["line"], row["raw"]) for row in penstock.rows(path)] == [(3, "3")]


def test_rejects_can_go_to_a_stream(penstock):
    penstock.write("in.csv", "a,b\n1,2\n3\n4,5\n")
    result = penstock("query", ALL, "-i", "i=in.csv", "-o", "out.csv", "--rejects", "/dev/stdout", status=3)
    assert [row["raw"] for row in result.rows] == ["3"]


def test_a_row_rejected_after_a_sort_keeps_its_fields_and_place(penstock):
    penstock.write("in.jsonl", [{"n": 2}, {"n": 0}, {"n": 1}])
    query = "SELECT 2 / n AS q FROM (SELECT TOP 9 n FROM i ORDER BY n) s"
    assert penstock("query", query, "-i", "i=in.jsonl", "--rejects", "bad.jsonl", status=3).rows == [{"q": 2}, {"q": 1}]
    assert [(row["line"], row["row"]) for row in penstock.rows("bad.jsonl")] == [(2, {"n": 0})]


@pytest.mark.parametrize(("limit", "status"), [("50%", 1), ("1", 1), ("2", 3), ("100%", 3)])
def test_past_max_rejects_nothing_is_committed(penstock, limit, status):
    penstock.write("in.jsonl", '{"n":1}\nbad\nbad\n')
    penstock.write("out.jsonl", "older")
    options = ["--set", f"max_rejects={limit}", "--rejects", "bad.jsonl"]
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out.jsonl", *options, status=status)
    assert penstock.read("out.jsonl") == ("older" if status == 1 else '{"n":1}\n')
    assert len(penstock.rows("bad.jsonl")) == 2


def test_a_missing_file_is_named_before_any_output_is_touched(penstock):
    penstock.write("calls.jsonl", "")
    result = penstock("query", ALL, "-i", "i=cals.jsonl", "-o", "new/out.jsonl", status=1)
    assert "cals.jsonl" in result.stderr
    assert "Did you mean 'calls.jsonl'?" in result.stderr
    assert not (penstock.folder / "new").exists()


@pytest.mark.parametrize("rejects", ["in.jsonl", "./out.jsonl"])
def test_rejects_cannot_replace_another_file_of_the_run(penstock, rejects):
    penstock.write("in.jsonl", [{"n": 1}])
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out.jsonl", "--rejects", rejects, status=2)
    assert penstock.files() == ["in.jsonl"]
    assert penstock.rows("in.jsonl") == [{"n": 1}]


def test_a_write_that_fails_leaves_the_older_file(penstock):
    penstock.write("in.jsonl", MANY)
    penstock.write("out.jsonl", "older")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out.jsonl", status=1, preexec_fn=limit_files)
    assert "Cannot write out.jsonl: File too large" in result.stderr
    assert penstock.files() == ["in.jsonl", "out.jsonl"]
    assert penstock.read("out.jsonl") == "older"


def test_a_full_device(penstock):
    penstock.write("in.jsonl", [{"n": 1}])
    result = penstock("query", ALL, "-i", "i=in.jsonl", "-o", "/dev/full", status=1)
    assert "Cannot write /dev/full: No space left on device" in result.stderr


def test_a_closed_pipe(penstock):
    penstock.write("in.jsonl", MANY)
    with penstock.start("query", ALL, "-i", "i=in.jsonl", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "The reader of standard output closed it" in process.stderr.read().decode()
    assert process.returncode == 1


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_files_and_removes_the_rest(penstock, stop):
    data = penstock.write("in.jsonl", MANY).read_bytes()
    arguments = ["query", ALL, "-i", "i=-", "-o", "out/", "--output-option", "max_records=15000"]
    with penstock.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        wait_until(lambda: {name[:5] for name in penstock.files("out")} == {"part-", "_tmp_"})
        process.send_signal(stop)
        message = process.stderr.read().decode()
    assert process.returncode == 1
    (name,) = penstock.files("out")
    assert penstock.rows(f"out/{name}") == MANY[:15_000]
    assert "Interrupted" in message
    assert name in message


def test_an_interrupt_ends_a_run_whose_reader_has_stalled(penstock):
    penstock.write("in.jsonl", MANY)
    with penstock.start("query", ALL, "-i", "i=in.jsonl", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        os.read(process.stdout.fileno(), 1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
        assert "Interrupted" in process.stderr.read().decode()


@pytest.mark.parametrize(("name", "start"), [("in.jsonl", '{"a":"'), ("in.csv", "a\n")])
def test_a_record_past_the_limit_is_refused_by_name(penstock, name, start):
    penstock.write(name, start + "x" * 3_000_000 + '"}\n')
    assert len(penstock("query", ALL, "-i", f"i={name}").rows) == 1
    result = penstock("query", ALL, "-i", f"i={name}", "--set", "max_record_size=1MiB", status=1)
    assert "max_record_size" in result.stderr


def test_a_quote_that_never_closes_costs_one_row(penstock):
    penstock.write("in.csv", 'a,b\n1,"open\n' + "2,x\n" * 200_000)
    result = penstock(
        "query", "SELECT COUNT(*) AS n FROM i", "-i", "i=in.csv", "--set", "max_record_size=100kB", status=3
    )
    assert result.rows == [{"n": 200_000}]


def test_deep_nesting_rejects_its_row(penstock):
    penstock.write("in.jsonl", '{"a":1}\n{"a":' + "[" * 100_000 + "]" * 100_000 + '}\n{"a":2}\n')
    result = penstock("query", "SELECT a FROM i", "-i", "i=in.jsonl", status=3)
    assert result.rows == [{"a": 1}, {"a": 2}]
    assert "max_depth" in result.stderr


def test_a_mask_that_misses_the_header_shows_none_of_it(penstock):
    penstock.write("in.csv", "4111111111111111\n4222222222222222\n")
    flow = """
penstock: 1
inputs: {i: {type: file, path: in.csv}}
steps: {m: {type: mask, from: i, fields: [cc]}}
outputs: {o: {type: file, from: m, path: "-"}}
"""
    result = penstock("run", penstock.write("f.flow.yaml", flow), status=1)
    assert "header: false" in result.stderr
    assert "4111" not in result.stdout + result.stderr


def test_a_secret_in_a_path_stays_out_of_the_rejects(penstock):
    penstock.write("k3y/in.csv", "a,b\n1,2\n3\n4,5\n")
    inputs = "{i: {type: file, path: '${token}/in.csv'}}"
    steps = "{named: {type: sql, from: i, query: 'SELECT _file FROM i'}, bad: {type: rejects}}"
    outputs = "{o: {type: file, from: named, path: o.jsonl}, b: {type: file, from: bad, path: '-'}}"
    parameters = "{token: {sensitive: true}}"
    penstock.write(
        "f.yaml", f"penstock: 1\nparameters: {parameters}\ninputs: {inputs}\nsteps: {steps}\noutputs: {outputs}"
    )
    result = penstock("run", "f.yaml", "-p", "token=k3y", "--rejects", "bad.jsonl", status=3)
    assert penstock.rows("bad.jsonl")[0]["source"] == "***/in.csv"
    assert "k3y" not in penstock.read("bad.jsonl") + result.stdout + result.stderr
