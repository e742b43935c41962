"""The command line: its arguments, messages and exit statuses, and what it shows on a terminal."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import time

import pytest
from conftest import ROOT

ALL = "SELECT * FROM rows"
SPLIT = "SELECT * INTO Low FROM rows WHERE n < 2 SELECT * INTO High FROM rows WHERE n >= 2"


@pytest.fixture(autouse=True)
def rows(penstock):
    penstock.write("rows.jsonl", [{"n": 1}, {"n": 2}])


def on_terminal(penstock, *args, columns=80, feed=None):
    """What the program shows on a terminal, and its exit status."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    with penstock.start(*args, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = feed(process.stdin, ours) if feed else b""
        process.stdin.close()
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(65536):
                    shown += chunk
            except OSError:  # The way a terminal ends.
                pass
    return shown.decode().replace("\r\n", "\n"), process.returncode


def test_version_and_help(penstock):
    assert re.fullmatch(r"penstock \d+\.\d+\.\d+\n", penstock("--version").stdout)
    for command in ([], ["query"], ["run"]):
        assert "Examples:" in penstock(*command, "--help").stdout
    assert "SUBCOMMANDS" in penstock(status=2).stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["qeury"], "Did you mean 'query'?"),
        (["query", ALL, "--treads", "2"], "Did you mean '--threads'?"),
        (["query", "-i", "rows.jsonl"], "Give one query"),
        (["query", "q.sql", "-i", "rows.jsonl"], "Write -f q.sql"),
        (["query", "-f", "q.sql", "-i", "rows.jsonl"], "q.sql"),
        (["query", ALL], "Add -i NAME=PATH"),
        (["query", ALL, "-i", "rows.jsonl", "more.jsonl"], "Unexpected argument 'more.jsonl'"),
        (["query", ALL, "-i", "rows.jsonl", "-i", "ROWS=rows.jsonl"], "Two stages are called 'ROWS'"),
        (["query", ALL, "-i", "rows=-", "-i", "more=-"], "already uses standard input"),
        (["query", ALL, "-i", "rows.jsonl", "--threads", "0"], "from 1 to"),
        (["query", ALL, "-i", "rows.jsonl", "--memory", "lots"], "256MB"),
        (["query", ALL, "-i", "rows.jsonl", "--start", "now"], "Only a live job"),
        (["query", ALL, "-i", "rows.jsonl", "--start", "soon"], "last, beginning, now"),
        (["query", ALL, "-i", "rows.jsonl", "--discard-state", "all"], "--state"),
        (["query", ALL, "-i", "rows.jsonl", "--set", "max_reject=1"], "Did you mean 'max_rejects'?"),
        (["query", ALL, "-i", "rows.jsonl", "--set", "max_rejects=101%"], "a count or a share"),
        (["query", ALL, "-i", "rows.jsonl", "--set", "batch_size=0"], "between 1 and"),
        (["query", ALL, "-i", "rows.jsonl", "--set", "replay"], "--set takes NAME=VALUE"),
        (["query", ALL, "-i", "rows.jsonl", "--set", "max_source_size=8"], "max_source_size"),
        (["query", ALL, "-i", "rows.jsonl", "--input-format", "cvs"], "Did you mean 'csv'?"),
        (["query", ALL, "-i", "rows.jsonl", "--input-option", "row.header=false"], "Did you mean 'rows'?"),
        (["query", ALL, "-i", "rows.jsonl", "--output-option", "headers=false"], "Did you mean 'header'?"),
        (["query", ALL, "-i", "rows.jsonl", "-o", "other=x.csv"], "No SELECT writes INTO 'other'"),
        (["query", SPLIT, "-i", "rows.jsonl", "-o", "low=x.csv"], "Add -o High=PATH"),
        (["query", SPLIT, "-i", "rows.jsonl", "-o", "x.csv"], "-o Low=PATH"),
        (["run", "missing.flow.yaml"], "missing.flow.yaml"),
        (["generate", "call"], "Did you mean 'calls'?"),
        (["generate", "calls", "--fraud", "5"], "from 0 to 1"),
        (["generate", "taxi", "-o", "x.jsonl"], "End the name in .csv"),
        (["reference", "stage"], "Did you mean 'stages'?"),
    ],
)
def test_wrong_call(penstock, args, message):
    result = penstock(*args, status=2)
    assert message in result.stderr
    assert (result.stdout, penstock.files()) == ("", ["rows.jsonl"])


def test_outputs_by_name_in_any_case(penstock):
    result = penstock(
        "query", SPLIT + " SELECT COUNT(*) AS c FROM rows", "-i", "rows.jsonl", "-o", "LOW=a.csv", "-o", "high=b.jsonl"
    )
    assert (penstock.read("a.csv"), penstock.rows("b.jsonl"), result.rows) == ("n\r\n1\r\n", [{"n": 2}], [{"c": 2}])


def test_a_lone_output_is_the_default(penstock):
    query = "SELECT n INTO rows FROM rows"
    assert len(penstock("query", query, "-i", "rows.jsonl").rows) == 2
    assert penstock("query", query, "-i", "rows.jsonl", "-o", "rows=a.jsonl").stdout == ""
    assert penstock.read("a.jsonl") == penstock.read("rows.jsonl")


def test_inputs_are_named_by_their_stem(penstock):
    penstock.write("day=1/query.2024.jsonl", [{"n": 3}])
    penstock.write("logs/a.jsonl", [{"n": 4}])
    query = "SELECT n FROM [query] UNION SELECT n FROM logs"
    assert penstock("query", query, "-i", "./day=1/query.2024.jsonl", "-i", "logs/*.jsonl").rows == [{"n": 3}, {"n": 4}]


def test_standard_streams_and_file_options(penstock):
    formats = ["--input-format", "csv", "--output-format", "csv"]
    options = [
        "--input-option",
        "stdin.delimiter=|",
        "--output-option",
        "delimiter=tab",
        "--output-option",
        "header=false",
    ]
    assert (
        penstock("query", "SELECT b, a FROM stdin", "-i", "-", *formats, *options, stdin="a|b\n1|2\n").stdout
        == "2\t1\r\n"
    )


def test_a_query_may_start_with_a_comment(penstock):
    assert len(penstock("query", "-- All of it.\n" + ALL, "-i", "rows.jsonl").rows) == 2


def test_user_function(penstock):
    penstock.write("twice.js", "function main(n) { return 2 * n; }")
    result = penstock("query", "SELECT udf.twice(n) AS n FROM rows", "-i", "rows.jsonl", "--function", "twice=twice.js")
    assert result.rows == [{"n": 2}, {"n": 4}]


def test_summary(penstock):
    penstock.write("in.csv", "a,b\n1,1\n,\n1,0\n2,0\n4,2\n6,2\n")
    command = ["query", "SELECT a / b AS q FROM i", "-i", "i=in.csv", "-o", "out.csv"]
    summary = penstock(*command, "--stats", status=3).stderr
    assert "5 rows in, 3 out, 2 rejected, 1 empty row skipped" in summary
    assert re.search(r"2 rows rejected by query: .*division by zero \(first at in.csv:4\)", summary)
    assert re.search(r"^query +3 +2 ", summary, flags=re.M)
    assert "Wrote out.csv" in summary
    assert len(penstock.rows(re.search(r"kept in (.*)", summary)[1])) == 2

    quiet = penstock(*command, "--quiet", status=3).stderr
    assert "2 rows rejected" in quiet
    assert "rows in" not in quiet
    assert penstock("query", ALL, "-i", "rows.jsonl", "-q").stderr == ""


def test_a_failure_says_what_was_committed(penstock):
    command = ["query", "SELECT 1 / (n - 2) AS q FROM rows", "-i", "rows.jsonl", "--set", "max_rejects=0"]
    assert "No file was committed" in penstock(*command, "-o", "out.csv", status=1).stderr
    assert penstock.files() == ["rows.jsonl"]


def test_explain_touches_nothing(penstock):
    plan = penstock("query", ALL + " WHERE n > 1", "-i", "rows=none.jsonl", "-o", "out.csv", "--explain").stdout
    assert "Filter" in plan
    assert "rows (none.jsonl) -> output (out.csv)\n    exactly once" in plan
    assert penstock.files() == ["rows.jsonl"]


@pytest.mark.parametrize("kind", ["calls", "tolls", "taxi", "products", "syslog"])
def test_generate(penstock, kind):
    name = "sample.csv" if kind in ("taxi", "products") else "sample.jsonl"
    penstock("generate", kind, "--rows", 70, "--seed", 5, "-o", name)
    assert penstock("generate", kind, "--rows", 70, "--seed", 5).stdout == penstock.read(name)
    assert penstock("generate", kind, "--rows", 70).stdout != penstock.read(name)
    assert penstock("query", "SELECT COUNT(*) AS n FROM sample", "-i", name).rows == [{"n": 70}]


def test_the_demo_finds_the_fraud_that_was_generated(penstock):
    def pairs(share):
        penstock("generate", "calls", "--rows", 2000, "--fraud", share, "-o", "calls.jsonl")
        return penstock("query", "-f", ROOT / "examples/fraud/fraud.sql", "-i", "CallStream=calls.jsonl").rows

    assert pairs(0) == []
    assert 150 < len(pairs(0.1)) < 260


def test_stage_reference_is_current(penstock):
    page = (ROOT / "docs/stages.md").read_text(encoding="utf-8")
    assert penstock("reference", "stages").stdout == page, "run: penstock reference stages > docs/stages.md"


def test_schema_lists_each_stage_of_the_reference(penstock):
    schema = json.loads(penstock("reference", "schema").stdout)["properties"]
    stages = {
        (stage["properties"]["type"]["const"], role): stage
        for role in ("input", "step", "output")
        for stage in schema[role + "s"]["additionalProperties"]["anyOf"]
        if stage["title"] != "shared"
    }
    assert set(stages) == set(re.findall(r"^## `(\w+)` (\w+)", penstock("reference", "stages").stdout, flags=re.M))
    assert stages["mask", "step"]["required"] == ["type", "fields"]


def test_table(penstock):
    penstock.write("rows.jsonl", [{"name": "日本", "n": 1}, {"name": "a\x1b[2J\nb", "n": 200, "more": None}])
    shown, status = on_terminal(penstock, "query", ALL, "-i", "rows.jsonl", "-q")
    assert status == 0
    assert shown.splitlines() == [
        "name           n  more",
        "───────────  ───  ────",
        "日本           1",
        "a\\x1b[2J\\nb  200  NULL",
    ]


def test_a_wide_table_goes_in_blocks(penstock):
    penstock.write("rows.jsonl", [{"a": "x" * 20, "b": "y" * 20, "c": "z" * 200}])
    shown, _ = on_terminal(penstock, "query", ALL, "-i", "rows.jsonl", "-q", columns=40)
    assert max(map(len, shown.splitlines())) == 40
    assert all(f"1  {text}\n" in shown for text in ("x" * 20, "y" * 20, "z" * 36 + "…"))


def test_a_long_table_counts_the_rest(penstock):
    penstock.write("rows.jsonl", [{"n": n} for n in range(50_000)])
    shown, _ = on_terminal(penstock, "query", ALL, "-i", "rows.jsonl", "--threads", 4, "-q")
    lines = shown.splitlines()
    assert [int(line) for line in lines[2:-1]] == list(range(1000))
    assert "49,000 more rows" in lines[-1]


def test_a_terminal_gets_the_format_that_is_asked_for(penstock):
    shown, _ = on_terminal(penstock, "query", ALL, "-i", "rows.jsonl", "--output-format", "json", "-q")
    assert shown == penstock.read("rows.jsonl")


def test_no_table_is_shown_of_rows_that_missed_their_mask(penstock):
    penstock.write("rows.jsonl", [{"card": "4111222233334444"}])
    penstock.write(
        "f.yaml",
        "{penstock: 1, inputs: {i: {type: file, path: rows.jsonl}}, steps: {m: {type: mask, from: i, fields: crad}},"
        " outputs: {o: {type: file, from: m, path: '-'}}}",
    )
    shown, status = on_terminal(penstock, "run", "f.yaml")
    assert status == 1
    assert "4111" not in shown


def test_progress_is_shown_on_a_terminal_and_then_wiped(penstock):
    def feed(stdin, screen):
        stdin.write(b'{"n":1}\n' * 100_000)
        stdin.flush()
        return os.read(screen, 1000)

    shown, _ = on_terminal(penstock, "query", ALL, "-i", "rows=-", "-o", "out.jsonl", feed=feed)
    *drawn, last = shown.split("\r\x1b[K")
    assert re.fullmatch(r"[\d,]+ rows, .*B/s", drawn[1])
    assert last.startswith("100,000 rows in")


def test_no_progress_is_written_to_a_pipe(penstock):
    with penstock.start("query", ALL, "-i", "rows=-", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        time.sleep(0.7)
        assert process.communicate()[1].startswith(b"0 rows in")
