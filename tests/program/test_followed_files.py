"""Inputs with follow: true."""

import contextlib
import gzip
import os
import random
import shutil
import signal
import time

import pytest
from file_input_support import FileJob, append, ids_of, json_lines
from live_support import LiveJob


def follow(penstock, path="logs/app.jsonl", *args, **options):
    return FileJob(penstock, path, *args, follow="true", **options)


def shift(path):
    """Makes room for number 1, as logrotate does."""
    older = sorted(path.parent.glob(path.name + ".*"), key=lambda old: -int(old.suffixes[1][1:]))
    for old in older:
        old.rename(f"{path}.{int(old.suffixes[1][1:]) + 1}{''.join(old.suffixes[2:])}")
    return path.with_name(path.name + ".1")


def by_rename(path):
    path.rename(shift(path))
    path.touch()


def by_copy(path):
    shutil.copyfile(path, shift(path))
    os.truncate(path, 0)


def by_compression(path):
    by_rename(path)
    plain = path.with_name(path.name + ".1")
    plain.with_name(plain.name + ".gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()


def by_truncation(path):
    os.truncate(path, 0)


def by_removal(path):
    path.unlink()
    path.touch()


KEEPING = [by_rename, by_copy, by_compression]


@contextlib.contextmanager
def frozen(job):
    job.process.send_signal(signal.SIGSTOP)
    yield
    job.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("rotate", [*KEEPING, by_truncation, by_removal])
@pytest.mark.parametrize("restart", [None, "stop", "kill"])
def test_log_rotation_gives_each_row_once(penstock, rotate, restart):
    path = penstock.write("logs/app.jsonl", json_lines([1, 2]))
    with contextlib.ExitStack() as jobs:
        job = jobs.enter_context(follow(penstock))
        job.wait_for([1, 2])
        if restart:
            getattr(job, restart)()
        rotate(path)
        append(penstock, path, json_lines([3, 4, 5]))
        job = jobs.enter_context(follow(penstock)) if restart else job
        job.wait_for(range(1, 6))
        job.stop()
    assert ids_of(job.committed) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("rotate", KEEPING)
@pytest.mark.parametrize("path", ["logs/app.jsonl", "logs/app*"])
@pytest.mark.parametrize("absence", ["frozen", "killed"])
def test_rows_are_found_in_the_rotated_files_after_an_absence(penstock, rotate, path, absence):
    log = penstock.write("logs/app.jsonl", json_lines([0]))

    def write_and_rotate():
        for n in (1, 2, 3):
            append(penstock, log, json_lines([n]))
            rotate(log)
        append(penstock, log, json_lines([4]))

    with contextlib.ExitStack() as jobs:
        job = jobs.enter_context(follow(penstock, path))
        job.wait_for([0])
        if absence == "frozen":
            with frozen(job):
                write_and_rotate()
        else:
            job.kill()
            write_and_rotate()
            job = jobs.enter_context(follow(penstock, path))
        job.wait_for(range(5))
        rotate(log)
        append(penstock, log, json_lines([5]))
        job.wait_for(range(6))
        assert "not read" not in job.stderr


def test_a_half_written_line_waits_even_through_a_kill(penstock):
    path = penstock.write("logs/app.jsonl", '{"n":0}\n{"n":')
    with follow(penstock) as job:
        job.wait_for([0])
        append(penstock, path, '1}\n{"n":')
        job.wait_for([0, 1])
    with follow(penstock) as job:
        job.wait_until_running()
        append(penstock, path, "2}\n")
        job.wait_for([0, 1, 2])
        job.stop()


def test_a_writer_may_go_on_in_the_renamed_file_whose_last_line_needs_no_end(penstock):
    path = penstock.write("logs/app.log", "")
    with follow(penstock, "logs/app.log") as job, open(path, "ab", buffering=0) as writer:
        writer.write(b"1\n3")
        job.wait_for([1])
        by_rename(path)
        append(penstock, path, "2\n")
        job.wait_for([1, 2])
        writer.write(b"0\n4")
        job.wait_for([1, 2, 30])
        writer.close()
        job.wait_for([1, 2, 30, 4])


def test_a_writer_that_keeps_its_offset_through_a_truncation(penstock):
    path = penstock.write("logs/app.log", "")
    with follow(penstock, "logs/app.log") as job, open(path, "wb", buffering=0) as writer:
        writer.write(b"1\n2\n3\n")
        job.wait_for([1, 2, 3])
        by_copy(path)
        writer.write(b"4\n")
        job.wait_for([1, 2, 3, 4])


def test_a_file_that_is_replaced_by_a_longer_copy_is_not_read_again(penstock):
    path = penstock.write("logs/app.jsonl", json_lines([1]))
    with follow(penstock) as job:
        job.wait_for([1])
        penstock.write("logs/.new", json_lines([1, 2])).rename(path)
        job.wait_for([1, 2])


def test_a_file_that_is_moved_far_away_is_read_to_its_end(penstock):
    path = penstock.write("logs/app.jsonl", json_lines([1]))
    with follow(penstock) as job:
        job.wait_for([1])
        with frozen(job):
            append(penstock, path, json_lines([2]))
            path.rename(penstock.folder / "old")
            penstock.write(path, json_lines([3]))
        job.wait_for([1, 2, 3])
        append(penstock, "old", json_lines([4]))
        job.wait_for([1, 2, 3, 4])


def test_a_loss_that_cannot_be_ruled_out_is_told(penstock):
    penstock.write("logs/app.jsonl", json_lines([1]))
    with follow(penstock) as job:
        job.wait_for([1])
    penstock.write("logs/app.jsonl", json_lines([2]))
    with follow(penstock) as job:
        job.wait_for([1, 2])
        assert "logs/app.jsonl was truncated or rewritten, and no copy of it lies beside it" in job.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_csv_header_lasts_through_restarts_and_rotations(penstock, encoding):
    def write(text):
        data = text.encode(encoding)
        append(penstock, path, data[2:] if encoding == "utf-16" and path.stat().st_size else data)

    path = penstock.write("logs/app.csv", "")
    write("n;t\n1;é\n")
    with follow(penstock, "logs/app.csv") as job:
        job.wait_for([1])
    write("2;é\n")
    with follow(penstock, "logs/app.csv") as job:
        job.wait_for([1, 2])
        by_copy(path)
        write("3;é\n")
        job.wait_for([1, 2, 3])
        assert "its first line is taken for a row" in job.stderr
        by_rename(path)
        write("t;n\né;4\n")
        job.wait_for([1, 2, 3, 4])
        assert {row["t"] for row in job.committed} == {"é"}


def test_a_glob_follows_old_and_new_files_beyond_the_limit_on_open_ones(penstock):
    for n in range(400):
        penstock.write(f"logs/{n}x.log", f"{n}\n")
    with follow(penstock, "logs/*.log") as job:
        job.wait_until(lambda: len(job.committed) >= 400)
        assert len(os.listdir(f"/proc/{job.process.pid}/fd")) < 300
        for n in range(401):
            append(penstock, f"logs/{n}x.log", f"{n + 400}\n")
        job.wait_until(lambda: len(job.committed) >= 801)
    append(penstock, "logs/7x.log", "801\n")
    with follow(penstock, "logs/*.log") as job:
        job.wait_until(lambda: len(job.committed) >= 802)
        job.stop()
    assert sorted(ids_of(job.committed)) == list(range(802))


def test_files_rotated_before_the_first_start_are_read_only_if_the_path_matches_them(penstock):
    os.utime(penstock.write("logs/app.log.1", "1\n"), (1000, 1000))
    penstock.write("logs/app.log", "2\n")
    for path, ids in (("logs/app.log", [2]), ("logs/app.log*", [1, 2])):
        with LiveJob(
            penstock,
            "query",
            "SELECT * FROM i",
            "-i",
            f"i={path}",
            "--input-option",
            "follow=true",
            "--state",
            str(len(ids)),
        ) as job:
            job.wait_until(lambda job=job: 2 in ids_of(job.rows))
            assert ids_of(job.rows) == ids


def test_each_file_is_a_partition_so_that_a_backlog_is_not_late(penstock):
    for name in "ab":
        rows = [{"t": f"2024-03-05T10:{second // 60:02}:{second % 60:02}Z"} for second in range(1, 700)]
        penstock.write(f"logs/{name}.jsonl", rows)
    query = "SELECT COUNT(*) AS n FROM i TIMESTAMP BY t GROUP BY TumblingWindow(minute, 5)"
    arguments = ("-i", "i=logs/*.jsonl", "--input-option", "follow=true", "--set", "batch_size=4")
    with LiveJob(penstock, "query", query, *arguments) as job:
        job.wait_until(lambda: len(job.rows) == 2)
        job.stop()
        assert ids_of(job.rows) == [600, 600]


def test_live_follows_a_file_that_does_not_exist_yet_and_rejects_give_its_lines(penstock):
    with FileJob(penstock, "logs/app.jsonl", "--live") as job:
        job.wait_for_message("Nothing is at logs/app.jsonl yet")
        penstock.write("logs/app.jsonl", json_lines([1]))
        job.wait_for([1])
    append(penstock, "logs/app.jsonl", "oops\n" + json_lines([2]))
    with FileJob(penstock, "logs/app.jsonl", "--live") as job:
        job.wait_for([1, 2])
        job.stop(3)
    assert [(row["source"], row["line"]) for row in penstock.rows("state/rejects.jsonl")] == [("logs/app.jsonl", 2)]


def test_start_now_skips_the_rows_that_are_there_but_not_their_header(penstock):
    path = penstock.write("logs/app.csv", "n,t\n8,a\n9,b\n1,")
    with follow(penstock, "logs/app.csv", "--start", "now") as job:
        job.wait_until_running()
        append(penstock, path, "c\n")
        job.wait_for([1])


def test_a_file_that_cannot_be_read_is_named_and_the_others_go_on(penstock):
    penstock.write("logs/a.log", gzip.compress(b"9\n"))
    penstock.write("logs/b.log", "1\n")
    with follow(penstock, "logs/") as job:
        job.wait_for_message("logs/a.log cannot be read past byte 0")
        job.wait_for([1])


@pytest.mark.parametrize("rotate", KEEPING)
def test_rotations_that_never_rest_lose_and_repeat_nothing(penstock, rotate):
    path = penstock.write("logs/app.jsonl", "")
    with follow(penstock) as job:
        job.wait_until_running()
        for n in range(0, 1000, 10):
            append(penstock, path, json_lines(range(n, n + 10)))
            time.sleep(0.003)
            rotate(path)
        job.wait_until(lambda: len(job.committed) >= 1000)
        job.stop()
    assert sorted(ids_of(job.committed)) == list(range(1000))


@pytest.mark.parametrize("rotate", KEEPING)
def test_kills_and_rotations_at_random_moments_lose_and_repeat_nothing(penstock, rotate):
    chance = random.Random(2)
    path = penstock.write("logs/app.jsonl", "")
    count = 0
    for _ in range(8):
        with follow(penstock, "logs/app.jsonl", "--set", f"batch_size={chance.choice([1, 50])}") as job:
            job.wait_until_running()
            for _ in range(8):
                size = chance.choice([1, 10, 500])
                text = json_lines(range(count, count + size)).encode()
                count += size
                cut = chance.randrange(len(text))
                append(penstock, path, text[:cut])
                time.sleep(chance.random() * 0.01)
                append(penstock, path, text[cut:])
                if chance.random() < 0.25:
                    rotate(path)
    with follow(penstock) as job:
        job.wait_until(lambda: len(job.committed) >= count)
        job.stop()
    assert sorted(ids_of(job.committed)) == list(range(count))
