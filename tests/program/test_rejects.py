"""`penstock rejects`: listing, showing and replaying rejected rows."""

import datetime
import decimal
import json
import os
import pty
import re
import subprocess

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from live_support import LiveJob

ALL = "SELECT * FROM i"
DIVIDE = "SELECT id, 10 / n AS q FROM i"
GUARDED = "SELECT id, CASE WHEN n = 0 THEN -1 ELSE 10 / n END AS q FROM i"
ROWS = [{"id": 1, "n": 5}, {"id": 2, "n": 0}, {"id": 3, "n": 2}]
TOLERANT = ["--set", "max_rejects=100%"]


def reject(penstock, sql, *args, source="in.jsonl"):
    return penstock("query", sql, "-i", f"i={source}", "--rejects", "bad.jsonl", *TOLERANT, *args, status=3)


def replay(penstock, sql, *args, rejects="bad.jsonl", status=0, **options):
    """The input is not there, since a replay must not read it."""
    return penstock("rejects", "replay", rejects, sql, "-i", "i=gone.jsonl", *args, status=status, **options)


def mend(penstock, old, new, name="bad.jsonl"):
    penstock.write(name, [row | {"raw": row["raw"].replace(old, new)} for row in penstock.rows(name)])


def written(penstock, stem):
    """The rows of an output's own file and of those that replays added."""
    return [row for name in penstock.files() if re.match(rf"{stem}[-.]", name) for row in penstock.rows(name)]


def test_list_gives_the_known_files_and_their_counts_without_data(penstock):
    assert "No run has" in penstock("rejects", "list").stderr
    penstock.write("in.jsonl", '{"id":"s3cret","n":0}\n{"id":"s3cret"\n{"id":"s3cret","n":0}\n')
    penstock("query", DIVIDE, "-i", "i=in.jsonl", *TOLERANT, status=3)
    (known,) = penstock("rejects", "list", "--json").rows
    assert known["rows"] == 3
    assert known["path"] in penstock("rejects", "list").stdout
    counts = penstock("rejects", "list", known["path"], "--json").rows
    assert [(row["stage"], row["rows"], row["replayable"]) for row in counts] == [("query", 2, 2), ("i", 1, 1)]
    table = penstock("rejects", "list", known["path"]).stdout
    assert "division by zero" in table
    assert "s3cret" not in table


def test_show_filters_and_gives_data_only_on_request(penstock):
    penstock.write("in.jsonl", '{"id":"s3cret","n":0}\n{"id":"s3cret"\n')
    reject(penstock, DIVIDE)
    shown = penstock("rejects", "show", "bad.jsonl")
    assert [(row["stage"], row["line"]) for row in shown.rows] == [("query", 1), ("i", 2)]
    assert "s3cret" not in shown.stdout + shown.stderr
    assert penstock("rejects", "show", "bad.jsonl", "--raw").stdout == penstock.read("bad.jsonl")
    assert [row["line"] for row in penstock("rejects", "show", "bad.jsonl", "--stage", "I").rows] == [2]
    assert [row["line"] for row in penstock("rejects", "show", "bad.jsonl", "--reason", "BY ZERO").rows] == [1]


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_show_cannot_steer_a_terminal(penstock, form):
    penstock.write("in.jsonl", "\x1b[2Jboom\u009b\u202e\n")
    reject(penstock, ALL)
    ours, theirs = pty.openpty()
    assert penstock.start("rejects", "show", "bad.jsonl", "--raw", *form, stdout=theirs).wait(60) == 0
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "boom" in shown
    assert not set(shown) & set("\x1b\u009b\u202e")


def test_a_wrong_file_or_line_is_named(penstock):
    assert "There is no file" in penstock("rejects", "show", "nothing", status=2).stderr
    penstock.write("in.jsonl", ROWS)
    reject(penstock, DIVIDE)
    penstock.write("bad.jsonl", penstock.read("bad.jsonl") + '{"raw":"{"id":2}"}\n')
    result = replay(penstock, GUARDED, status=1)
    assert "Line 2 of bad.jsonl" in result.stderr
    assert result.rows == []


@pytest.mark.parametrize("path", ["out.jsonl", "out.{kind}.jsonl"])
def test_a_replay_adds_to_the_files_of_the_first_run_and_only_once(penstock, path):
    penstock.write("in.jsonl", [row | {"kind": "a"} for row in ROWS])
    reject(penstock, DIVIDE.replace("id,", "id, kind,"), "-o", path)
    first = path.replace("{kind}", "a")
    before = penstock.read(first)
    corrected = GUARDED.replace("id,", "id, kind,")
    replay(penstock, corrected, "-o", path)
    assert penstock.read(first) == before
    assert sorted(row["id"] for row in written(penstock, "out")) == [1, 2, 3]

    penstock.write("copy.jsonl", penstock.read("bad.jsonl"))
    assert "replayed before" in replay(penstock, corrected, "-o", path, rejects="copy.jsonl").stderr
    assert len(written(penstock, "out")) == 3
    assert replay(penstock, GUARDED, "--again").rows == [{"id": 2, "q": -1}]


def test_the_same_row_rejected_by_another_run_is_another_record(penstock):
    penstock.write("in.jsonl", ROWS)
    for _ in range(2):
        reject(penstock, DIVIDE)
        assert replay(penstock, GUARDED).rows == [{"id": 2, "q": -1}]


@pytest.mark.parametrize("delimiter", [";", ", ", "\t"])
def test_mended_csv_is_read_with_its_own_header_and_delimiter(penstock, delimiter):
    penstock.write("in/a.csv", "id|n|note\n1|5|x\n2|0|007\n3|1\n".replace("|", delimiter))
    penstock.write("in/b.csv", 'n,id\n0,"4\n5"\n')
    reject(penstock, DIVIDE, source="in")
    mend(penstock, f"3{delimiter}1", f"3{delimiter}1{delimiter}y")
    assert replay(penstock, ALL).rows == [
        {"id": "2", "n": "0", "note": "007"},
        {"id": "3", "n": "1", "note": "y"},
        {"n": "0", "id": "4\n5"},
    ]


def test_json_can_be_mended_as_an_object(penstock):
    penstock.write("in.jsonl", '{"id":1,"n":\n')
    reject(penstock, DIVIDE)
    penstock.write("bad.jsonl", [penstock.rows("bad.jsonl")[0] | {"raw": {"id": 1, "n": 5}}])
    assert replay(penstock, DIVIDE).rows == [{"id": 1, "q": 2}]


def test_a_corrected_encoding_applies(penstock):
    penstock.write("in.csv", "id,town\n1,Bonn\n2,Köln\n".encode("cp1252"))
    reject(penstock, ALL, source="in.csv")
    assert replay(penstock, ALL, "--input-option", "encoding=windows-1252").rows == [{"id": "2", "town": "Köln"}]


def test_a_row_of_avro_keeps_its_types(penstock):
    fields = {
        "id": "long",
        "n": "long",
        "at": {"type": "long", "logicalType": "timestamp-micros"},
        "day": {"type": "int", "logicalType": "date"},
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        "blobs": {"type": "array", "items": "bytes"},
        "ratio": "double",
    }
    schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": kind} for name, kind in fields.items()]}
    row = {
        "id": 1,
        "n": 0,
        "at": datetime.datetime(2024, 3, 5, 10, tzinfo=datetime.UTC),
        "day": datetime.date(2024, 3, 5),
        "price": decimal.Decimal("-12.30"),
        "blobs": [b"\xff\x00"],
        "ratio": 2.0,
    }
    with (penstock.folder / "in.avro").open("wb") as file:
        fastavro.writer(file, schema, [row])
    reject(penstock, DIVIDE, source="in.avro")
    mend(penstock, '"n":0', '"n":7')
    replay(penstock, ALL, "-o", "out/", "--output-format", "avro")
    with (penstock.folder / "out" / penstock.files("out")[0]).open("rb") as file:
        assert list(fastavro.reader(file)) == [row | {"n": 7}]


def test_avro_that_could_not_be_decoded_is_replayed_with_its_schema(penstock):
    def schema(kind):
        return {"type": "record", "name": "r", "fields": [{"name": "v", "type": kind}]}

    with (penstock.folder / "in.avro").open("wb") as file:
        fastavro.writer(file, schema(["long", "string"]), [{"v": 1}, {"v": "x"}])
    reject(penstock, ALL, "--input-option", f"reader_schema={json.dumps(schema('long'))}", source="in.avro")
    assert replay(penstock, ALL).rows == [{"v": "x"}]


def test_a_row_of_parquet_is_not_replayed_without_columns_that_are_needed(penstock):
    pq.write_table(pa.Table.from_pylist([row | {"note": "x"} for row in ROWS]), penstock.folder / "in.parquet")
    reject(penstock, DIVIDE, source="in.parquet")
    for sql in ALL, "SELECT note FROM i":
        result = replay(penstock, sql, status=3)
        assert (result.rows, "only the columns of Parquet" in result.stderr) == ([], True)
    assert replay(penstock, GUARDED).rows == [{"id": 2, "q": -1}]


BRANCHES = """
SELECT id, 10 / {a} AS q INTO a FROM i;
SELECT id, 10 / {b} AS q INTO b FROM i;
SELECT id INTO c FROM i
"""
BRANCH_OUTPUTS = ["-o", "a=a.jsonl", "-o", "b=b.jsonl", "-o", "c=c.jsonl"]


def ids(penstock, stem):
    return sorted(row["id"] for row in written(penstock, stem))


def test_a_record_goes_once_to_each_branch_that_missed_it(penstock):
    pairs = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = "".join(json.dumps({"id": i, "x": x, "y": y}) + "\n" for i, (x, y) in enumerate(pairs))
    penstock.write("in.jsonl", rows + '{"id":4,"x":1,"y":1\n')
    reject(penstock, BRANCHES.format(a="x", b="y"), *BRANCH_OUTPUTS)
    mend(penstock, '"id":4,"x":1,"y":1', '"id":4,"x":1,"y":1}')
    assert "4 rows in, 7 out" in replay(penstock, BRANCHES.format(a="1", b="1"), *BRANCH_OUTPUTS).stderr
    assert ids(penstock, "a") == ids(penstock, "b") == ids(penstock, "c") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("order", [["bad.jsonl", "still.jsonl"], ["still.jsonl", "bad.jsonl"]])
def test_what_fails_again_is_rejected_anew_and_owed_only_to_its_branch(penstock, order):
    penstock.write("in.jsonl", [{"id": 0, "x": 1}, {"id": 1, "x": 0}])
    reject(penstock, BRANCHES.format(a="x", b="x"), *BRANCH_OUTPUTS)
    half = [BRANCHES.format(a="1", b="x"), *BRANCH_OUTPUTS]
    assert "would replace" in replay(penstock, *half, "--rejects", "bad.jsonl", status=2).stderr
    replay(penstock, *half, "--rejects", "still.jsonl", status=3)
    assert [(row["source"], row["line"]) for row in penstock.rows("still.jsonl")] == [("in.jsonl", 2)]
    for rejects in order:
        replay(penstock, BRANCHES.format(a="1", b="1"), *BRANCH_OUTPUTS, rejects=rejects)
        assert ids(penstock, "a") == ids(penstock, "b") == ids(penstock, "c") == [0, 1]


def test_a_record_takes_only_the_side_of_a_union_that_missed_it(penstock):
    penstock.write("in.jsonl", ROWS)
    union = "{} UNION SELECT id, 99 AS q FROM i"
    assert {"id": 2, "q": 99} in reject(penstock, union.format(DIVIDE)).rows
    assert "owed to 'output 1/2'" in replay(penstock, GUARDED, status=3).stderr
    assert replay(penstock, union.format(GUARDED)).rows == [{"id": 2, "q": -1}]


def test_a_record_that_was_partly_written_needs_consent(penstock):
    penstock.write("in.jsonl", [{"id": 1, "ns": [5, 0]}, {"id": 2, "ns": [0]}])
    sql = "SELECT id, {} / e.ArrayValue AS q FROM i CROSS APPLY GetArrayElements(ns) AS e"
    reject(penstock, sql.format(10))
    corrected = sql.format("e.ArrayValue").replace(" / e.ArrayValue", "")
    result = replay(penstock, corrected, status=3)
    assert (result.rows, "--partial" in result.stderr) == ([{"id": 2, "q": 0}], True)
    assert replay(penstock, corrected, "--partial").rows == [{"id": 1, "q": 5}, {"id": 1, "q": 0}]


def test_reference_data_is_read_and_other_streams_are_not(penstock):
    penstock.write("in.jsonl", ROWS)
    penstock.write("names.csv", "id,name\n1,a\n2,b\n3,c\n3,d\n")
    penstock.write("other.jsonl", [{"id": 9}])
    sql = """SELECT i.id, r.name, 10 / {} AS q FROM i JOIN r ON i.id = r.id;
             SELECT COUNT(*) AS n INTO counted FROM other"""
    ends = ["-r", "r=names.csv", "-i", "other.jsonl", "-o", "counted=counted.jsonl"]
    reject(penstock, sql.format("n"), *ends)
    assert replay(penstock, sql.format("1"), *ends).rows == [{"id": 2, "name": "b", "q": 10}]
    assert written(penstock, "counted") == [{"n": 1}]


def test_rows_rejected_after_a_window_are_reported_and_those_before_draw_a_warning(penstock):
    penstock.write("in.jsonl", '{"k":"a","n":0}\n{"k":"b","n":"x"}\n')
    reject(penstock, "SELECT k, 1 / SUM(n) AS q FROM i GROUP BY k")
    result = replay(penstock, "SELECT k, COUNT(*) AS q FROM i GROUP BY k", status=3)
    assert result.rows == [{"k": "b", "q": 1}]
    assert "1 row cannot be replayed (first at bad.jsonl:2)" in result.stderr
    assert "saw only those that were replayed" in result.stderr


FLOW = """
penstock: 1
parameters: {divisor: }
inputs:
  i: {type: file, path: in.jsonl, fields: {n: int}}
steps:
  named: {type: derive, from: i, columns: {origin: _file, at: _offset}}
  hidden: {type: mask, from: named, fields: [card]}
  share: {type: derive, from: hidden, columns: {q: '10 / ${divisor}'}}
outputs:
  out: {type: file, from: share, path: out.jsonl}
"""


def test_a_flow_masks_what_it_replays_and_gives_rows_their_attributes(penstock):
    penstock.write("in.jsonl", [{"n": 0, "card": "4111"}, {"n": "two", "card": "4222"}])
    penstock.write("f.yaml", FLOW)
    penstock("run", "f.yaml", "-p", "divisor=n", "--rejects", "bad.jsonl", *TOLERANT, status=3)
    penstock.write("bad.jsonl", penstock.read("bad.jsonl").replace("two", "2"))
    result = penstock("rejects", "replay", "bad.jsonl", "f.yaml", "-p", "divisor=1", status=3)
    assert "passed a mask" in result.stderr
    (row,) = written(penstock, "out")
    assert (row["n"], row["origin"], row["at"], "4222" in row["card"]) == (2, "in.jsonl", 22, False)


def test_a_replay_that_failed_unseen_can_be_repeated_but_one_that_printed_cannot(penstock):
    penstock.write("in.jsonl", ROWS)
    reject(penstock, DIVIDE)
    replay(penstock, DIVIDE, "-o", "out.jsonl", "--set", "max_rejects=0", status=1)
    with open("/dev/full", "wb") as full:
        command = ["rejects", "replay", "bad.jsonl", GUARDED, "-i", "i=in.jsonl"]
        assert penstock.start(*command, stdout=full, stderr=subprocess.DEVNULL).wait(60) == 1
    assert "cut short" in replay(penstock, GUARDED, status=3).stderr
    assert replay(penstock, GUARDED, "--again").rows == [{"id": 2, "q": -1}]
    assert "replayed before" in replay(penstock, GUARDED).stderr


def test_a_damaged_ledger_is_named(penstock, tmp_path):
    penstock.write("in.jsonl", ROWS)
    reject(penstock, DIVIDE)
    replay(penstock, GUARDED)
    (done,) = (tmp_path / "state/penstock/replays").glob("*.done")
    done.write_bytes(done.read_bytes()[:-3])
    assert f"{done} is damaged" in replay(penstock, GUARDED, status=1).stderr


def test_many_rows_come_in_order_on_any_number_of_threads(penstock):
    penstock.write("in.jsonl", [{"id": i, "n": 0} for i in range(5000)])
    reject(penstock, DIVIDE)
    result = replay(penstock, GUARDED, "--threads", 4, "--set", "batch_size=64")
    assert [row["id"] for row in result.rows] == list(range(5000))


def test_a_late_event_of_a_live_job_is_replayed_to_its_window_alone(penstock):
    flow = {
        "penstock": 1,
        "name": "meters",
        "settings": {"checkpoint_interval": "50ms"},
        "inputs": {"i": {"type": "hub", "topic": "readings", "timestamp_by": "t"}},
        "steps": {
            "q": {"type": "sql", "from": "i", "query": "SELECT COUNT(*) AS n FROM i GROUP BY TumblingWindow(s, 10)"}
        },
        "outputs": {
            "counts": {"type": "file", "from": "q", "path": "-"},
            "copy": {"type": "file", "from": "i", "path": "copy.jsonl"},
        },
    }
    penstock.write("f.yaml", json.dumps(flow))
    times = "".join(f'{{"t":"2024-03-05T10:00:{second:02}Z"}}\n' for second in (1, 2, 50, 3))
    penstock("hub", "send", "readings", stdin=times)
    with LiveJob(penstock, "run", "f.yaml") as job:
        job.wait_until(lambda: penstock("rejects", "list", "--json").rows)
        assert penstock("rejects", "replay", "meters", "f.yaml").rows == [{"n": 1}]
        job.stop(status=3)
        assert job.rows[0] == {"n": 2}
    assert len(written(penstock, "copy")) == 4
