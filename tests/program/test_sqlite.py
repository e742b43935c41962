"""The sqlite output, read back with Python's own SQLite."""

import contextlib
import json
import os
import random
import shutil
import sqlite3
import time

import pytest
from live_support import LiveJob


def flow(penstock, options="", source="type: file, path: in.jsonl", more=""):
    output = f"  out: {{type: sqlite, from: rows, path: db/out.db, {options}}}\n"
    return penstock.write("f.flow.yaml", f"penstock: 1\ninputs:\n  rows: {{{source}}}\noutputs:\n{output}{more}")


def connect(penstock):
    (penstock.folder / "db").mkdir(exist_ok=True)
    return contextlib.closing(sqlite3.connect(penstock.folder / "db/out.db", timeout=60, isolation_level=None))


def make(penstock, script):
    with connect(penstock) as database:
        database.executescript(script)


def select(penstock, query="SELECT * FROM out"):
    """No rows, if there is no such table yet."""
    with connect(penstock) as database:
        try:
            return database.execute(query).fetchall()
        except sqlite3.OperationalError as error:
            assert "no such table" in str(error)
            return []


def reasons(penstock):
    return [row["reason"] for row in penstock.rows("rejects.jsonl")]


def test_values_keep_their_types_and_digits(penstock):
    penstock.write(
        "in.jsonl",
        '{"id":9007199254740993,"zip":"00501","price":1.50,"long":0.12345678901234567890123,"huge":1e999,'
        '"ok":true,"tags":["a",{"b":1.50}],"none":null,"nul":"a\\u0000b"}\n',
    )
    penstock("run", flow(penstock))
    assert select(penstock) == [
        (9007199254740993, "00501", 1.5, "0.12345678901234567890123", "1e999", 1, '["a",{"b":1.50}]', None, "a\0b")
    ]


def test_a_query_writes_to_a_url(penstock):
    penstock.write("in.csv", "zip,n\n00501,7\n")
    penstock("query", "SELECT zip, n + 1 AS n FROM t", "-i", "t=in.csv", "-o", "sqlite://db/out.db#places")
    assert select(penstock, "SELECT * FROM places") == [("00501", 8)]


def test_the_table_widens_and_names_stay_names(penstock):
    odd = 'x"); DROP TABLE out; --'
    penstock.write("in.jsonl", [{"a": 1}, {"A": 2, odd: 3}, {"select": 4}, {}, {"b": 1, "B": 2}])
    penstock("run", flow(penstock, "table: 'my \"table\"'"), "--rejects", "rejects.jsonl", status=3)
    assert select(penstock, 'SELECT * FROM "my ""table"""') == [(1, None, None), (2, 3, None), (None, None, 4)]
    assert [row[1] for row in select(penstock, "PRAGMA table_info('my \"table\"')")] == ["a", odd, "select"]
    assert reasons(penstock) == ["it has no fields", "it has the field 'B' twice"]


def test_no_rows_still_make_a_table_with_the_header(penstock):
    penstock.write("in.csv", "a,b\n")
    penstock("run", flow(penstock, source="type: file, path: in.csv"))
    assert [row[1] for row in select(penstock, "PRAGMA table_info(out)")] == ["a", "b"]


def test_a_key_upserts_in_the_order_of_the_input(penstock):
    penstock.write("in.jsonl", [{"id": n % 100, "n": n} for n in range(30_000)] + [{"n": 0}, {"id": None}])
    penstock("run", flow(penstock, "key: id"), "--threads", 4, "--rejects", "rejects.jsonl", status=3)
    assert select(penstock, "SELECT * FROM out ORDER BY id") == [(n, 29_900 + n) for n in range(100)]
    assert reasons(penstock) == ["it lacks the key 'id'", "'id' does not fit its column: it is NULL"]


def test_documents_are_replaced_whole_and_keep_their_spelling(penstock):
    lines = ['{"who":{"id":1},"old":1}', '{"who":{"id":2},"n":9007199254740993}', '{"who":{"id":1},"price":1.50}']
    penstock.write("in.jsonl", "\n".join(lines))
    for _ in range(2):
        penstock("run", flow(penstock, "mode: documents, key: who.id"))
    assert select(penstock, 'SELECT "who.id", document FROM out ORDER BY 1') == [(1, lines[2]), (2, lines[1])]


def test_a_row_that_does_not_fit_a_schema_is_rejected(penstock):
    make(penstock, "CREATE TABLE out (i INTEGER, r REAL, v VARCHAR(3), b BOOLEAN, d DATE, must TEXT NOT NULL)")
    unfit = {
        "leading zero": {"i": "00501"},
        "not a whole number": {"i": 1.5},
        "not a number": {"i": "seven"},
        "would lose digits": {"r": 9007199254740993},
        "too long": {"v": "four"},
        "neither true nor false": {"b": 2},
        "into a number": {"d": "1.10"},
        "no column 'extra'": {"extra": 1},
        "it is NULL": {"must": None},
    }
    good = {"i": "42", "r": "1.50", "v": "äöü", "b": "true", "d": "2024-03-05", "must": 1.5}
    penstock.write("in.jsonl", [good, *({"must": ""} | row for row in unfit.values()), {"i": 1}])
    limit = ["--set", "max_rejects=100%"]
    penstock("run", flow(penstock, "must_exist: true"), "--rejects", "rejects.jsonl", *limit, status=3)
    assert select(penstock) == [(42, 1.5, "äöü", 1, "2024-03-05", "1.5")]
    for expected, reason in zip([*unfit, "lacks 'must'"], reasons(penstock), strict=True):
        assert expected in reason


def test_constraints_reject_single_rows(penstock):
    make(
        penstock,
        """CREATE TABLE out (id INTEGER PRIMARY KEY ON CONFLICT IGNORE, n CHECK (n >= 0));
           CREATE TRIGGER unlucky BEFORE INSERT ON out WHEN new.id = 13 BEGIN SELECT RAISE(ROLLBACK, 'unlucky'); END;
           INSERT INTO out VALUES (1, 100);""",
    )
    rows = [{"id": n, "n": n} for n in range(30_000)] + [{"id": 2, "n": 0}, {"id": -1, "n": -1}]
    penstock.write("in.jsonl", rows)
    done = penstock("run", flow(penstock), "--threads", 4, "--rejects", "rejects.jsonl", status=3)
    assert select(penstock) == [(n, 100 if n == 1 else n) for n in range(30_000) if n != 13]
    assert [row["row"]["id"] for row in penstock.rows("rejects.jsonl")] == [1, 13, 2, -1]
    assert "CHECK constraint failed" in reasons(penstock)[-1]
    assert "29,998" in done.stderr


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        (None, "must_exist: true", "There is no database"),
        ("CREATE TABLE other (a)", "must_exist: true", "There is no table 'out'"),
        ("CREATE TABLE out (a)", "key: a", "no primary key or unique index on a"),
        ("CREATE VIEW out AS SELECT 1 AS a", "", "is a view"),
    ],
)
def test_a_table_that_cannot_be_used_fails_at_once(penstock, script, options, message):
    if script:
        make(penstock, script)
    penstock.write("in.jsonl", [{"a": 1}])
    assert message in penstock("run", flow(penstock, options), status=1).stderr


def test_a_file_that_is_no_database_is_left_alone(penstock):
    penstock.write("in.jsonl", [{"a": 1}])
    penstock.write("db/out.db", "Some notes.\n" * 100)
    assert "not a database" in penstock("run", flow(penstock), status=1).stderr
    assert penstock.read("db/out.db") == "Some notes.\n" * 100


def test_a_schema_cannot_call_what_has_side_effects(penstock):
    make(
        penstock,
        """CREATE TABLE out (a); CREATE TABLE notes (n);
           CREATE TRIGGER t AFTER INSERT ON out BEGIN INSERT INTO notes SELECT name FROM pragma_database_list; END;""",
    )
    penstock.write("in.jsonl", [{"a": 1}])
    assert "unsafe use" in penstock("run", flow(penstock), status=1).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [("mode: documents", "need a 'key'"), ("key: a.b", "nested"), ("table: sqlite_master", "cannot be called")],
)
def test_authoring_errors(penstock, options, message):
    assert message in penstock("check", flow(penstock, options), status=2).stderr


def test_a_failed_run_writes_nothing(penstock):
    penstock.write("in.jsonl", '{"a":1}\n' * 200_000 + "bad\n")
    penstock("run", flow(penstock), "--set", "max_rejects=0", status=1)
    assert penstock.files("db") == []


def test_two_outputs_share_a_database_and_wait_for_a_lock(penstock):
    penstock.write("in.jsonl", [{"a": 1}])
    path = flow(penstock, more="  copy: {type: sqlite, from: rows, path: db/out.db}\n")
    with connect(penstock) as holder:
        holder.execute("CREATE TABLE out (a)")
        holder.execute("BEGIN IMMEDIATE")
        with LiveJob(penstock, "run", path) as job:
            job.wait_until(lambda: "locked" in job.stderr)
            holder.execute("COMMIT")
            job.wait_for_end()
    assert select(penstock) == select(penstock, "SELECT * FROM copy") == [(1,)]


def test_a_bounded_run_that_is_killed_appears_whole_and_once(penstock):
    count = 60_000
    penstock.write("in.jsonl", [{"n": n} for n in range(count)])
    command = ["run", flow(penstock), "--state", "state", "--set", "checkpoint_interval=0s"]
    moments = random.Random(os.environ.get("PENSTOCK_SEED"))
    for attempt in range(12):
        with LiveJob(penstock, *command):
            time.sleep(moments.uniform(0.005, 0.02 + 0.015 * attempt))
        assert len(select(penstock)) in (0, count)
    penstock(*command)
    assert select(penstock) == [(n,) for n in range(count)]


def test_a_live_job_that_is_killed_writes_each_row_once(penstock):
    command = ["run", flow(penstock, source="type: hub, topic: rows"), "--set", "checkpoint_interval=2ms"]
    moments = random.Random(os.environ.get("PENSTOCK_SEED"))
    sent = 0
    for _ in range(10):
        with LiveJob(penstock, *command) as job:
            job.wait_until_running()
            penstock("hub", "send", "rows", stdin="".join(json.dumps({"n": sent + n}) + "\n" for n in range(5000)))
            sent += 5000
            time.sleep(moments.uniform(0, 0.02))
    with LiveJob(penstock, *command) as job:
        job.wait_until(lambda: len(select(penstock)) >= sent)
        job.stop()
    assert select(penstock) == [(n,) for n in range(sent)]


def test_a_kill_between_a_checkpoint_and_its_commit_loses_and_repeats_nothing(penstock, killer):
    penstock.write("in.jsonl", [{"n": n} for n in range(3)])
    command = ["run", flow(penstock), "--state", "state", "--set", "checkpoint_interval=1h"]
    seen = set()
    for checkpoint in range(1, 6):
        for leftover in ("state", "db"):
            shutil.rmtree(penstock.folder / leftover, ignore_errors=True)
        penstock(*command, status=None, env=killer | {"KILL_AT_CHECKPOINT": str(checkpoint)})
        seen.add(len(select(penstock)))
        shutil.copytree(penstock.folder / "state", penstock.folder / f"saved-{checkpoint}")
        penstock(*command)
        if checkpoint == 3:  # It holds the rows. Put back, it is as if the kill had come just after their commit.
            shutil.rmtree(penstock.folder / "state")
            (penstock.folder / "saved-3").rename(penstock.folder / "state")
            penstock(*command)
        assert select(penstock) == [(0,), (1,), (2,)]
    assert seen == {0, 3}
