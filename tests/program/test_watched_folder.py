"""Inputs with watch: true."""

import contextlib
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from file_input_support import CONTENTS, FileJob, append, ids_of, json_lines
from live_support import LiveJob


def watch(penstock, path="in/", *args, **options):
    return FileJob(penstock, path, *args, watch="true", **options)


def is_watching(job):
    with contextlib.suppress(FileNotFoundError):
        return any("inotify wd" in path.read_text() for path in Path(f"/proc/{job.process.pid}/fdinfo").iterdir())


def drop(penstock, name, content):
    """Renames a file into place."""
    path = penstock.folder / name
    penstock.write(path.with_name("_tmp_" + path.name), content).rename(path)


def test_takes_each_new_file_once_in_every_format_and_across_restarts(penstock):
    endings = list(CONTENTS)
    penstock.write("in/old.jsonl", json_lines(range(300)))
    with watch(penstock, "in/", "--threads", 3, "--set", "batch_size=7") as job:
        for number, ending in enumerate(endings, 1):
            job.wait_for(range(number * 300))
            penstock.write(f"in/{number % 3}/a.{ending}", CONTENTS[ending](range(number * 300, number * 300 + 300)))
        end = len(endings) * 300 + 300
        job.wait_for(range(end))
        job.stop()
    penstock.write("in/a.jsonl", json_lines([end]))
    with watch(penstock) as job:
        job.wait_for(range(end + 1))
        job.stop()


def test_live_watches_a_folder_or_glob_that_does_not_exist_yet(penstock):
    with FileJob(penstock, "in/*/{a,b}*.csv", "--live") as job:
        job.wait_for_message("Nothing is at in/*/{a,b}*.csv yet")
        penstock.write("in/x/c.csv", "n\n9\n")
        penstock.write("in/x/a.csv", "n\n1\n")
        job.wait_for([1])
        drop(penstock, "in/x/c2.csv", "n\n9\n")
        drop(penstock, "in/x/b.csv", "n\n2\n")
        job.wait_for([1, 2])


def test_a_backlog_is_read_oldest_first(penstock):
    for n, name in enumerate("cab"):
        os.utime(penstock.write(f"in/{name}.jsonl", json_lines([n])), (1000 + n, 1000 + n))
    with watch(penstock) as job:
        job.wait_for([0, 1, 2])


def test_a_file_renamed_into_place_does_not_wait_and_others_do(penstock):
    os.utime(penstock.write("in/slow.jsonl", json_lines([9])), (2**32, 2**32))
    with watch(penstock, settle="1h") as job:
        job.wait_until_running()
        job.wait_until(lambda: is_watching(job))
        drop(penstock, "in/a.jsonl", json_lines([1]))
        job.wait_for([1])


def test_a_new_file_does_not_overtake_a_backlog(penstock):
    os.utime(penstock.write("in/old.jsonl", json_lines([1])), (1, 1))
    with watch(penstock, settle="2s") as job:
        job.wait_until_running()
        drop(penstock, "in/new.jsonl", json_lines([2]))
        job.wait_for([1, 2])


def test_unfinished_files_wait(penstock):
    for name in ("_tmp_a.jsonl", ".b.jsonl", "c.jsonl.part"):
        penstock.write(f"in/{name}", json_lines([3]))
    with open(penstock.folder / "in/open.jsonl", "w") as unfinished, watch(penstock, format="json") as job:
        unfinished.write('{"n":')
        unfinished.flush()
        penstock.write("in/whole.jsonl", json_lines([1]))
        job.wait_for([1])
        unfinished.write("2}")
        unfinished.close()
        job.wait_for([1, 2])
        (penstock.folder / "in/c.jsonl.part").rename(penstock.folder / "in/c.jsonl")
        job.wait_for([1, 2, 3])
        job.stop()


def test_a_file_that_grows_is_touched_renamed_or_rewritten(penstock):
    path = penstock.write("in/a.csv", "n;t\n1;a\n")
    with watch(penstock) as job:
        job.wait_for([1])
        append(penstock, path, "2;b\n")
        job.wait_for([1, 2])
        path.rename(path.with_name("b.csv"))
        penstock.write(path, "n\n3\n")
        job.wait_for([1, 2, 3])
        os.utime(path.with_name("b.csv"), (1, 1))
        penstock.write(path, "n\n4\n5\n")
        job.wait_for([1, 2, 3, 4, 5])
        assert "in/a.csv has been rewritten" in job.stderr


def test_archives_only_after_a_checkpoint_and_keeps_files_of_one_name_apart(penstock):
    penstock.write("in/x/a.jsonl", json_lines([1]))
    options = {"after_commit": "archive", "archive": "in/done"}
    arguments = ("-i", "i=in", "--input-option", "archive=in/done", "--input-option", "settle=0s", "--live")
    with LiveJob(penstock, "query", "SELECT * FROM i", *arguments, "--set", "checkpoint_interval=1h") as job:
        job.wait_until(lambda: job.rows)
    assert penstock.files("in") == ["x/a.jsonl"]

    with watch(penstock, **options) as job:
        job.wait_until(lambda: penstock.files("in") == ["done/x/a.jsonl"])
        drop(penstock, "in/x/a.jsonl", json_lines([1]))
        job.wait_for([1, 1])
        job.stop()
    assert len(penstock.files("in/done")) == len(penstock.files("in")) == 2


def test_archives_to_another_file_system(penstock):
    penstock.write("in/a.jsonl", json_lines([1]))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as archive, watch(penstock, archive=archive) as job:
        job.wait_until(lambda: not (penstock.folder / "in/a.jsonl").exists())
        job.stop()
        assert os.listdir(archive) == ["a.jsonl"]
        assert penstock.read(f"{archive}/a.jsonl") == json_lines([1])


def test_an_archive_that_cannot_be_written_is_retried(penstock):
    blocker = penstock.write("done", "not a folder")
    penstock.write("in/a.jsonl", json_lines([1]))
    with watch(penstock, archive="done") as job:
        job.wait_for_message("Archiving the files of in/ is unavailable")
        blocker.unlink()
        job.wait_until(lambda: (penstock.folder / "done/a.jsonl").exists())
        job.wait_for([1])


def test_bad_files_are_named_rejected_once_and_kept_while_the_rest_go_on(penstock):
    packed = CONTENTS["jsonl.gz"](range(2, 3000))
    penstock.write("in/cut.jsonl.gz", packed[: len(packed) // 2])
    penstock.write("in/fake.parquet", "no table")
    penstock.write("in/notes.pdf", "no rows")
    penstock.write("in/long.jsonl", '{"t":"' + "x" * 2000 + '"}\n' + json_lines([0]))
    penstock.write("in/good.jsonl", json_lines([1]))
    arguments = ("in/", "--set", "max_record_size=1000", "--set", "batch_size=8")
    bad = ["cut.jsonl.gz", "fake.parquet", "long.jsonl", "notes.pdf"]
    with watch(penstock, *arguments, after_commit="delete") as job:
        job.wait_until(lambda: penstock.files("in") == bad and all(f"in/{name} is left" in job.stderr for name in bad))
        job.stop(3)
    with watch(penstock, *arguments, after_commit="delete") as job:
        job.wait_for_message("in/cut.jsonl.gz is left")
        append(penstock, "in/cut.jsonl.gz", packed[len(packed) // 2 :])
        job.wait_until(lambda: penstock.files("in") == bad[1:])
        job.process.terminate()
        job.process.wait()
        assert sorted(ids_of(job.committed)) == list(range(3000))
    assert sorted(row["source"] for row in penstock.rows("state/rejects.jsonl")) == [f"in/{name}" for name in bad[:3]]


def test_start_skips_older_files_for_good_and_leaves_them_in_place(penstock):
    os.utime(penstock.write("in/old.jsonl", json_lines([9])), (1000, 1000))
    penstock.write("in/new.jsonl", json_lines([1]))
    for count in (1, 2):
        with watch(penstock, "in/", "--start", "2001-01-01", after_commit="delete") as job:
            job.wait_for(range(1, count + 1))
            job.stop()
        assert penstock.files("in") == ["old.jsonl"]
        penstock.write("in/later.jsonl", json_lines([2]))


@pytest.mark.parametrize("out", ["in/", "in/out/", "in/{n}/"])
def test_never_reads_its_own_outputs_rejects_or_state(penstock, out):
    penstock.write("in/a.json", json_lines([1]) + "oops\n")
    extra = ("--state", "in/state", "--rejects", "in/bad.json")
    for count in (1, 2):
        with watch(penstock, "in", *extra, out=out, format="json") as job:
            job.out = "in"
            job.wait_until(lambda count=count: len(job.committed) >= count)
            drop(penstock, f"in/next{count}.json", json_lines([count + 1]))
            job.wait_until(lambda count=count: len(job.committed) > count)
            job.process.terminate()
            job.process.wait()
    assert sorted(ids_of(job.committed)) == [1, 2, 3]
    assert len(penstock.rows("in/bad.json")) == 1


@pytest.mark.parametrize("after_commit", ["keep", "delete"])
def test_kills_at_random_moments_lose_and_repeat_nothing(penstock, after_commit):
    chance = random.Random(1)
    endings = list(CONTENTS)
    count = 0
    for _ in range(10):
        split = ("--threads", chance.randint(1, 4), "--set", f"batch_size={chance.choice([1, 5, 100])}")
        with watch(penstock, "in/", *split, after_commit=after_commit, settle="0s") as job:
            job.wait_until_running()
            for _ in range(3):
                ending = chance.choice(endings)
                drop(penstock, f"in/{count}.{ending}", CONTENTS[ending](range(count, count + 2000)))
                count += 2000
            time.sleep(chance.random() * 0.06)
    with watch(penstock, after_commit=after_commit) as job:
        job.wait_until(lambda: len(job.committed) >= count)
        job.stop()
    assert sorted(ids_of(job.committed)) == list(range(count))
    assert len(penstock.files("in")) == (30 if after_commit == "keep" else 0)


def test_the_state_shrinks_again_as_files_are_deleted(penstock):
    def journal_size():
        return sum(path.stat().st_size for path in penstock.folder.glob("state/*/journal-*"))

    folder = "in/" + "/".join(["x" * 250] * 12)
    with watch(penstock, after_commit="delete", settle="0s") as job:
        for n in range(1000):
            drop(penstock, f"{folder}/{n}.txt", f"{n}\n")
            if n % 50 == 49:
                job.wait_until(lambda: not penstock.files("in"))
        job.stop()
    assert journal_size() < 2_000_000
    penstock.write("in/last.txt", "1000\n")
    with watch(penstock, after_commit="delete") as job:
        job.wait_until(lambda: len(job.committed) > 1000)
        assert sorted(ids_of(job.committed)) == list(range(1001))


def test_a_folder_that_is_away_for_a_while_is_not_read_again(penstock):
    penstock.write("in/a.jsonl", json_lines([1]))
    with watch(penstock) as job:
        job.wait_for([1])
        shutil.move(penstock.folder / "in", penstock.folder / "away")
        penstock.write("in/b.jsonl", json_lines([2]))
        job.wait_for([1, 2])
        shutil.move(penstock.folder / "away/a.jsonl", penstock.folder / "in")
        penstock.write("in/c.jsonl", json_lines([3]))
        job.wait_for([1, 2, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["after_commit=delete"], "Only the files of a watched folder"),
        (["watch=true", "after_commit=archive"], "go together"),
        (["watch=true", "archive=."], "so nothing would be read"),
        (["watch=true", "follow=true"], "either watches"),
        (["follow=true", "format=avro"], "Only plain JSON, CSV and text"),
    ],
)
def test_options_that_do_not_fit_are_refused(penstock, options, message):
    penstock.write("in/a.jsonl", json_lines([1]))
    arguments = [part for option in options for part in ("--input-option", option)]
    assert message in penstock("query", "SELECT * FROM i", "-i", "i=in", *arguments, status=2).stderr
