"""Standard input and pipes with --live."""

import fcntl
import gzip
import os
import termios
import zlib

import pytest
from file_input_support import CONTENTS, ids_of
from format_support import avro_bytes
from live_support import LiveJob

ALL = ("query", "SELECT * FROM stdin", "-i", "-", "--live")


def send_bytes(job, data):
    job.process.stdin.write(data)
    job.process.stdin.flush()


@pytest.mark.parametrize(
    ("form", "parts"),
    [
        ("json", ['{"n":1}\n{"n":', '2}\n{"n"', ":3}"]),
        ("json", ['[{"n":1},{', '"n":2}', ',\n{"n":3}']),
        ("json", ['{\n  "n": 1\n}\n{\n', '  "n": 2\n}\n', '{"n":3}\n']),
        ("csv", ['n;t\n1;a\n2;"b\n', 'c"\n3', ";d\r\n"]),
        ("csv", ["Report\n\nn,t\n1,a\n", "2,b\n", "3,c\n"]),
        ("csv", ["n,t\r1,a\r2", ",b\r", "3,c\r"]),
        ("text", ["1\n2", "\n", "3\r\n"]),
    ],
)
def test_each_record_is_taken_as_soon_as_it_is_whole(penstock, form, parts):
    with LiveJob(penstock, *ALL, "--input-format", form) as job:
        for count, part in enumerate(parts, 1):
            job.send(part)
            job.wait_until(lambda count=count: len(job.rows) >= count)
        job.process.stdin.close()
        job.wait_for_end()
        assert ids_of(job.rows) == [1, 2, 3]


@pytest.mark.parametrize(
    "parts", [["n,text", "\r1,a\r2,b\r"], ["# From: here\n# To: there\n", "n,t\n1,a\n2,b\n"], ["n,t\r", "\n1,a\r\n2,b"]]
)
def test_a_pause_near_the_start_does_not_mislead_about_the_layout(penstock, parts):
    with LiveJob(penstock, *ALL, "--input-format", "csv") as job:
        job.send(parts[0])
        job.wait_until(lambda: fcntl.ioctl(job.process.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
        job.send(parts[1])
        job.process.stdin.close()
        job.wait_for_end()
        assert ids_of(job.rows) == [1, 2]


@pytest.mark.parametrize("ending", ["jsonl", "pretty.json", "utf16.csv", "cr.txt", "jsonl.gz", "avro"])
def test_a_stream_gives_the_rows_that_its_file_does(penstock, ending):
    path = penstock.write(f"in.{ending}", CONTENTS[ending](range(3000)))
    form = ending.removesuffix(".gz").split(".")[-1]
    options = ("--input-format", form, *(("--input-option", "compression=gzip") if ending.endswith("gz") else ()))
    live = penstock(*ALL, *options, "--threads", 3, "--set", "batch_size=2", stdin=path.read_bytes())
    assert live.rows == penstock("query", "SELECT * FROM i", "-i", f"i={path}").rows
    assert len(live.rows) == 3000


def test_compressed_rows_come_when_their_writer_flushes(penstock):
    packer = zlib.compressobj(wbits=31)
    with LiveJob(penstock, *ALL, "--input-option", "compression=gzip") as job:
        send_bytes(job, packer.compress(b'{"n":1}\n') + packer.flush(zlib.Z_SYNC_FLUSH))
        job.wait_until(lambda: job.rows)
        send_bytes(job, packer.flush() + gzip.compress(b'{"n":2}\n'))
        job.wait_until(lambda: ids_of(job.rows) == [1, 2])
        job.stop()


def test_a_small_avro_block_does_not_wait_for_the_next(penstock):
    with LiveJob(penstock, *ALL, "--input-format", "avro") as job:
        send_bytes(job, avro_bytes({"n": "long"}, [{"n": 1}]))
        assert job.wait_until(lambda: job.rows) == [{"n": 1}]


def test_a_bad_line_is_rejected_at_once_with_its_number(penstock):
    with LiveJob(penstock, *ALL, "--rejects", "bad.jsonl", "--set", "checkpoint_interval=0s") as job:
        job.send('{"n":1}\n')
        job.wait_until(lambda: job.rows)
        job.send("oops\n")
        job.wait_until(lambda: (penstock.folder / "bad.jsonl").exists() and penstock.read("bad.jsonl"))
        job.stop(3)
    [reject] = penstock.rows("bad.jsonl")
    assert (reject["raw"], reject["line"], reject["offset"]) == ("oops", 2, 8)


def test_a_named_pipe_is_read_until_its_writer_closes_it(penstock):
    os.mkfifo(penstock.folder / "pipe")
    with LiveJob(penstock, "query", "SELECT * FROM pipe", "-i", "pipe", "--live") as job:
        job.wait_until_running()
        with open(penstock.folder / "pipe", "w", buffering=1) as pipe:
            pipe.write('{"n":1}\n')
            job.wait_until(lambda: job.rows)
        job.wait_for_end()


def test_explain_says_that_it_cannot_be_read_again(penstock):
    assert "a crash loses what was read" in penstock(*ALL, "--explain").stdout


def test_parquet_is_refused(penstock):
    assert "until it is complete" in penstock(*ALL, "--input-format", "parquet", status=2).stderr
