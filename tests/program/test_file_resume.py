"""Bounded file inputs with --state."""

import gzip
import os
import resource

import pytest
from file_input_support import CONTENTS, append, csv_text, ids_of, json_lines
from live_support import committed_rows

FLOW = """
penstock: 1
name: copy
inputs:
  i: {type: file, path: in/}
steps:
  placed: {type: derive, from: i, columns: {at: _offset}}
outputs:
  o: {type: file, from: placed, path: out/}
"""
SORTING_FLOW = FLOW.replace("derive, from: i, columns: {at: _offset}", "sort, from: i, by: n")
RUN = ("run", "copy.flow.yaml", "--state", "state")


@pytest.fixture(autouse=True)
def flow(penstock):
    penstock.write("copy.flow.yaml", FLOW)


def written(penstock):
    return committed_rows(penstock, "out")


def crash_midway(penstock, output_size):
    """Runs with a checkpoint after each few rows, until the output can grow no further."""
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (output_size, output_size))  # noqa: E731
    slowly = ("--set", "checkpoint_interval=0s", "--set", "batch_size=32", "--threads", 3)
    assert "File too large" in penstock(*RUN, *slowly, status=1, preexec_fn=limit).stderr


def assert_half_read(penstock, name):
    path = penstock.folder / name
    path.rename(penstock.folder / "aside")
    assert f"{name} was half read when the job stopped, and is now gone" in penstock(*RUN, status=1).stderr
    (penstock.folder / "aside").rename(path)


@pytest.mark.parametrize("ending", CONTENTS)
def test_resumes_within_a_file_at_another_thread_count_and_batch_size(penstock, ending):
    penstock.write(f"in/a.{ending}", CONTENTS[ending](range(8000)))
    penstock.write(f"in/b.{ending}", CONTENTS[ending](range(8000, 8009)))
    penstock.write("whole.flow.yaml", FLOW.replace("out/", "'-'"))
    whole = penstock("run", "whole.flow.yaml")
    crash_midway(penstock, int(len(whole.stdout) * (0.9 if "csv" in ending else 0.4)))
    assert_half_read(penstock, f"in/a.{ending}")
    penstock(*RUN, "--threads", 1, "--set", "batch_size=23")
    assert ids_of(whole.rows) == list(range(8009))
    assert written(penstock) == whole.rows


@pytest.mark.parametrize("ending", ["jsonl", "jsonl.gz"])
def test_rejects_keep_their_lines_after_a_resume(penstock, ending):
    text = "".join("oops\n" if n % 500 == 499 else json_lines([n]) for n in range(3000))
    penstock.write(f"in/a.{ending}", text if ending == "jsonl" else gzip.compress(text.encode()))
    crash_midway(penstock, 50_000)
    assert_half_read(penstock, f"in/a.{ending}")
    penstock(*RUN, status=3)
    rejects = penstock.rows("state/rejects.jsonl")
    assert [(row["source"], row["line"]) for row in rejects] == [
        (f"in/a.{ending}", line) for line in range(500, 3001, 500)
    ]


def test_a_row_that_was_read_before_a_crash_and_is_rejected_after_it_is_located(penstock):
    penstock.write("in/a.jsonl", [{"n": 1, "t": 1}, {"n": 10**6, "t": "no number"}])
    penstock.write("in/b.jsonl", [{"n": n, "t": n} for n in range(2, 3000)])
    penstock.write("copy.flow.yaml", SORTING_FLOW.replace("path: out/", "path: out/, fields: {t: int}"))
    crash_midway(penstock, 30_000)
    assert_half_read(penstock, "in/b.jsonl")
    penstock(*RUN, status=3)
    assert [(row["source"], row["line"]) for row in penstock.rows("state/rejects.jsonl")] == [("in/a.jsonl", 2)]


def test_a_file_that_comes_while_sorted_rows_are_half_written_loses_nothing(penstock):
    penstock.write("in/b.jsonl", json_lines(range(1, 3000)))
    penstock.write(
        "copy.flow.yaml",
        SORTING_FLOW.replace(
            "by: n}", "by: n}\n  wide: {type: derive, from: placed, columns: {w: \"REPLICATE('x', 300)\"}}"
        ).replace("o: {type: file, from: placed", "o: {type: file, from: wide"),
    )
    crash_midway(penstock, 700_000)
    penstock.write("in/a.jsonl", json_lines([0]))
    penstock(*RUN)
    penstock(*RUN)
    assert sorted(ids_of(written(penstock))) == list(range(3000))


def test_a_finished_job_takes_only_new_files_wherever_they_sort(penstock):
    penstock.write("in/m.jsonl", json_lines([1]))
    penstock(*RUN)
    assert "0 rows in" in penstock(*RUN).stderr
    penstock.write("in/a.jsonl", json_lines([2]))
    penstock.write("in/z/z.csv", "n\n3\n")
    penstock(*RUN)
    assert ids_of(written(penstock)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "first", "more"),
    [
        ("a.jsonl", json_lines([1]), json_lines([2])),
        ("a.csv", "n,t\n1,a\n", "2,b\n"),
        ("a.csv", "n,t\n", "1,a\n2,b\n"),
        ("a.csv", "", "n,t\n1,a\n2,b\n"),
        ("a.csv", "\n", "n,t\n1,a\n2,b\n"),
        ("a.jsonl.gz", CONTENTS["jsonl.gz"]([1]), CONTENTS["jsonl.gz"]([2])),
    ],
)
def test_a_finished_file_that_grew_gives_only_its_new_rows(penstock, name, first, more):
    penstock.write(f"in/{name}", first)
    penstock(*RUN)
    append(penstock, f"in/{name}", more)
    penstock(*RUN)
    assert ids_of(written(penstock)) == [1, 2]


def test_a_finished_file_that_was_touched_renamed_or_removed_is_not_read_again(penstock):
    for n, name in enumerate("abc"):
        penstock.write(f"in/{name}.jsonl", json_lines([n]))
    penstock(*RUN)
    os.utime(penstock.folder / "in/a.jsonl", (1, 1))
    (penstock.folder / "in/b.jsonl").rename(penstock.folder / "in/done.jsonl")
    (penstock.folder / "in/c.jsonl").unlink()
    penstock(*RUN)
    assert ids_of(written(penstock)) == [0, 1, 2]


def test_a_finished_file_that_was_rewritten_is_an_error_until_it_is_renamed(penstock):
    penstock.write("in/a.jsonl", json_lines([1]))
    penstock(*RUN)
    path = penstock.write("in/a.jsonl", json_lines([2, 3]))
    assert "in/a.jsonl was read by an earlier run, and has been rewritten" in penstock(*RUN, status=1).stderr
    path.rename(path.with_name("b.jsonl"))
    penstock(*RUN)
    assert ids_of(written(penstock)) == [1, 2, 3]


def test_a_half_read_file_that_changed_is_an_error_until_it_is_back(penstock):
    penstock.write("in/m.csv", csv_text(range(10_000)))
    crash_midway(penstock, 220_000)
    penstock.write("in/m.csv", csv_text(range(1, 10_002)))
    assert "in/m.csv was half read when the job stopped, and has changed" in penstock(*RUN, status=1).stderr
    penstock.write("in/m.csv", csv_text(range(10_000)))
    penstock.write("in/a.jsonl", json_lines([10_000]))
    penstock(*RUN)
    assert ids_of(written(penstock)) == list(range(10_001))


def test_many_files_go_to_a_journal_that_is_appended_to_and_checked(penstock):
    sizes = []
    for batch in range(2):
        for n in range(batch * 500, batch * 500 + 500):
            penstock.write(f"in/{n:04}.jsonl", json_lines([n]))
        penstock(*RUN)
        [ledger] = penstock.folder.glob("state/*/journal-*")
        sizes.append(ledger.read_bytes())
        assert (penstock.folder / "state/checkpoint").stat().st_size < 12_000
    assert sizes[1].startswith(sizes[0])
    append(penstock, ledger, b"what a crash left behind")
    penstock(*RUN)
    assert ids_of(written(penstock)) == list(range(1000))

    ledger.write_bytes(sizes[1][:100] + b"\xff" + sizes[1][101:])
    assert f"{ledger.name} does not match its checksum" in penstock(*RUN, status=1).stderr
    ledger.unlink()
    assert f"{ledger.name} is missing" in penstock(*RUN, status=1).stderr


def test_a_second_run_does_not_read_the_outputs_or_state_of_the_first(penstock):
    penstock.write("in/a.jsonl", json_lines([1]))
    for _ in range(2):
        penstock("query", "SELECT * FROM i", "-i", "i=in", "-o", "in/out/", "--state", "in/state")
    assert ids_of(committed_rows(penstock, "in/out")) == [1]


def test_the_job_may_be_started_from_another_folder(penstock):
    penstock.write("in/a.jsonl", json_lines([1]))
    penstock(*RUN)
    penstock.write("in/b.jsonl", json_lines([2]))
    penstock("run", penstock.folder / "copy.flow.yaml", "--state", penstock.folder / "state")
    assert ids_of(written(penstock)) == [1, 2]


def test_bounded_standard_input_is_refused(penstock):
    result = penstock("query", "SELECT * FROM stdin", "-i", "-", "--state", "state", stdin='{"n":1}', status=2)
    assert "cannot resume standard input" in result.stderr
