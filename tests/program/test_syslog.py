"""The syslog listener, fed by `logger` and by plain sockets."""

import contextlib
import datetime
import re
import socket
import subprocess
import threading

import pytest
from live_support import LiveJob, committed_rows, free_port, wait_until


def message(body):
    return f"<34>1 2024-03-05T10:00:00Z host app 7 - - {body}".encode()


def counted(text):
    return f"{len(text)} ".encode() + text


class Listener:
    def __init__(self, penstock):
        self.penstock = penstock
        self.port = free_port()

    def command(self, *args, sql="SELECT * FROM logs", **options):
        settings = [part for key, value in options.items() for part in ("--input-option", f"{key}={value}")]
        return [sql, "-i", f"logs=syslog://127.0.0.1:{self.port}", *settings, *args]

    def start(self, *args, **options):
        command = self.command(*args, **options)
        job = LiveJob(self.penstock, "query", *command, "--state", "state", "--set", "checkpoint_interval=50ms")
        job.wait_until_running()
        return job

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def send(self, data):
        with self.connect() as connection:
            connection.sendall(data)

    def send_datagrams(self, datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for datagram in datagrams:
                sender.sendto(datagram, ("127.0.0.1", self.port))


@pytest.fixture
def listener(penstock):
    return Listener(penstock)


def bodies(rows):
    return [row["body"] for row in rows]


def kept_rejects(penstock):
    return penstock("rejects", "show", "state", "--raw").rows


def test_logger_is_understood_over_udp_and_tcp_after_both_rfcs(listener):
    transports = [["--udp"], ["--tcp"], ["--tcp", "--octet-count"]]
    ways = [[*transport, rfc] for transport in transports for rfc in ("--rfc3164", "--rfc5424")]
    with listener.start() as job:
        for way in ways:
            options = ["-n", "127.0.0.1", "-P", str(listener.port), "-p", "local3.crit", "-t", "pump", "--id=42", *way]
            subprocess.run(["logger", *options, "--", f"via {' '.join(way)}"], check=True, env={"TZ": "UTC"})
        job.wait_until(lambda: len(job.rows) == len(ways))
        job.stop()
        rows = job.rows
    assert sorted(bodies(rows)) == sorted(f"via {' '.join(way)}" for way in ways)
    for row in rows:
        assert (row["facility"], row["severity"], row["appName"], row["procid"]) == (19, 2, "pump", "42")
        assert (row["sender"], row["version"]) == ("127.0.0.1", 1 if "5424" in row["body"] else None)
        age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(row["timestamp"])
        assert abs(age) < datetime.timedelta(minutes=10)


def test_a_time_with_no_year_is_never_far_ahead(listener):
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=3)
    soon += datetime.timedelta(days=(soon.month, soon.day) == (2, 29))
    with listener.start(time_zone="Etc/GMT-2") as job:
        listener.send(f"<10>{soon:%b %e} 23:59:58 h a: x\n".encode())
        (row,) = job.wait_until(lambda: job.rows)
    assert (row["timestamp"][:19], row["severity"]) == (f"{soon.year - 1}-{soon:%m-%d}T21:59:58", 2)


def test_framings_mix_and_bad_messages_are_rejected_with_their_text(listener, penstock):
    stream = b"".join(
        [
            message("a") + b"\r\n",
            b"2024 is no count\n\n",
            counted(message("two\nlines")),
            message("x" * 500) + b"\n",
            counted(message("y" * 500)),
            message("b") + b"\0",
            b"<34>\xff\n",
            message("c"),
        ]
    )
    with listener.start(max_message_size=100) as job:
        listener.send(stream)
        job.wait_until(lambda: len(job.rows) == 4)
        listener.send(counted(message("cut"))[:-1])
        job.wait_until(lambda: penstock("rejects", "show", "state", status=None).stdout.count("\n") == 5)
        job.stop(status=3)
        assert bodies(job.rows) == ["a", "two\nlines", "b", "c"]
    unparsed, long_line, long_counted, binary, cut = kept_rejects(penstock)
    assert (unparsed["raw"], "priority" in unparsed["reason"]) == ("2024 is no count", True)
    assert (long_line["raw"], "max_message_size" in long_line["reason"]) == (message("x" * 500)[:100].decode(), True)
    assert long_counted["raw"] == message("y" * 500)[:100].decode()
    assert "raw_base64" in binary
    assert (cut["raw"], "ended within" in cut["reason"]) == (message("cu").decode(), True)


def test_a_mended_message_is_replayed_beside_the_running_job(listener, penstock):
    with listener.start() as job:
        listener.send(b"34>1 - host app - - - mend me\n")
        job.wait_until(lambda: penstock("rejects", "show", "state", status=None).stdout)
        penstock.write("mend.jsonl", [row | {"raw": "<" + row["raw"]} for row in kept_rejects(penstock)])
        (row,) = penstock("rejects", "replay", "mend.jsonl", *listener.command()).rows
        assert (row["body"], row["sender"]) == ("mend me", "127.0.0.1")
        listener.send(message("still running"))
        assert bodies(job.wait_until(lambda: job.rows)) == ["still running"]


def test_connections_past_the_limit_wait_and_lose_nothing(listener):
    with listener.start(max_connections=20) as job, contextlib.ExitStack() as senders:
        connections = [senders.enter_context(listener.connect()) for _ in range(50)]
        for half in slice(0, 20), slice(20, None):
            for number, connection in enumerate(connections):
                connection.sendall((message(number) + b"\n")[half])
        job.wait_until(lambda: len(job.rows) == 20 and "max_connections" in job.stderr)
        senders.close()
        job.wait_until(lambda: len(job.rows) == 50)
        assert sorted(map(int, bodies(job.rows))) == list(range(50))


def test_what_was_sent_before_a_stop_is_there_once_after_the_restart(listener, penstock):
    for run in range(3):
        with listener.start("-o", "out/") as job:
            listener.send(b"".join(message(run * 5000 + n) + b"\n" for n in range(5000)))
            job.stop()
    with listener.start("-o", "out/", "--output-option", "max_age=50ms") as job:
        listener.send(message(15000))
        job.wait_until(lambda: "15000" in bodies(committed_rows(penstock, "out")))
    assert sorted(map(int, bodies(committed_rows(penstock, "out")))) == list(range(15001))


def held_back(penstock, listener, **options):
    """The job, writing to a pipe that nobody reads yet."""
    command = ["query", *listener.command(sql="SELECT body FROM logs", **options), "--state", "state"]
    errors = penstock.folder / "errors"
    with errors.open("wb") as file:
        process = penstock.start(*command, stdout=subprocess.PIPE, stderr=file)
    return process, errors


def test_a_job_that_is_held_back_goes_on_receiving_and_a_kill_loses_none_of_it(listener, penstock):
    process, errors = held_back(penstock, listener)
    with process:
        try:
            wait_until(lambda: "Running until" in errors.read_text())
            listener.send(b"".join(message(f"{n:0200}") + b"\n" for n in range(20_000)) + message("the last"))
            wait_until(
                lambda: any(b"the last" in log.read_bytes() for log in (penstock.folder / "state").rglob("*.log"))
            )
        finally:
            process.kill()
        printed = re.findall(rb'"body":"(\d+)"}\n', process.stdout.read())
    with listener.start(sql="SELECT body FROM logs") as job:
        job.wait_until(lambda: "the last" in bodies(job.rows))
        assert {*map(int, printed), *map(int, bodies(job.rows)[:-1])} == set(range(20_000))


def test_a_full_spool_makes_tcp_wait_and_counts_the_datagrams_that_it_drops(listener, penstock):
    process, errors = held_back(penstock, listener, max_spool_size="100kB")
    count = 40_000
    stream = b"".join(message(f"{n:0200}") + b"\n" for n in range(count))
    sender = threading.Thread(target=listener.send, args=[stream], daemon=True)
    with process:
        try:
            wait_until(lambda: "Running until" in errors.read_text())
            sender.start()
            sent = 0
            while "has dropped" not in errors.read_text():
                listener.send_datagrams([message("datagram")])
                sent += 1
                assert process.poll() is None
            numbers, datagrams = [], 0
            while len(numbers) < count:
                body = re.match(rb'{"body":"(\w+)"}', process.stdout.readline())[1]
                datagrams += body == b"datagram"
                numbers += [int(body)] if body.isdigit() else []
            process.terminate()
            datagrams += process.stdout.read().count(b"datagram")
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert numbers == list(range(count))
    told = errors.read_text().replace(",", "")
    assert "senders over TCP must wait" in told
    kept = sum(map(int, re.findall(r"keeps (\d+) message", told)))
    assert datagrams + kept + int(re.findall(r"has dropped (\d+)", told)[-1]) == sent


def test_a_port_in_use_and_a_wrong_address_are_explained(listener, penstock):
    with socket.create_server(("127.0.0.1", listener.port)):
        assert "choose another port" in penstock("query", *listener.command(), status=1).stderr
    for address, problem in ("logs:514", "is no IP address"), (":70000", "from 1 to 65535"):
        assert (
            problem in penstock("query", "SELECT * FROM i", "-i", f"i=syslog://{address}", "--explain", status=2).stderr
        )


def test_explain_gives_the_default_address_and_the_true_guarantee(penstock):
    penstock.write("f.yaml", "penstock: 1\ninputs: {i: {type: syslog}}\noutputs: {o: {type: file, from: i, path: o/}}")
    plan = penstock("explain", "f.yaml").stdout
    assert "syslog://127.0.0.1:5514" in plan
    assert "at most once until a message is in the spool" in plan
