"""The MQTT input, against a real Mosquitto broker."""

import getpass
import json
import os
import random
import re
import resource
import shutil
import socket
import subprocess
import threading

import pytest
from live_support import LiveJob, committed_rows, free_port, wait_until

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:{os.environ.get('CONDA_PREFIX', '/usr')}/sbin")
VERSIONS = pytest.mark.parametrize("version", ["5", "3.1.1"])


class Broker:
    def __init__(self, penstock):
        self.penstock = penstock
        self.port = free_port()
        self.process = None

    def start(self, *settings):
        """`settings` add listeners to one that lets anyone in. With those, Mosquitto queues for no absent client."""
        lines = [
            f"user {getpass.getuser()}",
            f"per_listener_settings {'true' if settings else 'false'}",
            "persistence true",
            f"persistence_location {self.penstock.folder}/",
            "max_queued_messages 0",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            *settings,
        ]
        config = self.penstock.write("broker.conf", "\n".join(lines) + "\n")
        log = self.penstock.folder / "broker.log"
        with log.open("wb") as file:
            self.process = subprocess.Popen([MOSQUITTO, "-c", config], cwd=self.penstock.folder, stderr=file)
        wait_until(lambda: " running" in log.read_text(), explain=log.read_text)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)

    def publish(self, topic, lines, *options):
        """Returns once the broker has acknowledged them all."""
        text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
        command = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", "-t", topic, "-l", *options]
        subprocess.run(command, input=text.encode(), check=True, timeout=60)

    def command(self, *args, sql="SELECT n FROM m", topic="plant/#", port=None, **options):
        settings = [part for key, value in options.items() for part in ("--input-option", f"{key}={value}")]
        return [sql, "-i", f"m=mqtt://127.0.0.1:{port or self.port}/{topic}", *settings, *args]

    def job(self, *args, **options):
        command = self.command(*args, **options)
        job = LiveJob(self.penstock, "query", *command, "--state", "state", "--set", "checkpoint_interval=50ms")
        job.wait_until_running()
        return job


@pytest.fixture
def broker(penstock):
    broker = Broker(penstock)
    yield broker
    broker.stop()


def numbered(*span):
    return [{"n": n} for n in range(*span)]


def numbers(rows):
    return [row["n"] for row in rows]


def test_filters_topics_properties_and_bad_messages(broker, penstock):
    broker.start()
    sql = "SELECT n, _topic AS topic, _headers.unit AS unit FROM m"
    with broker.job(sql=sql, topic="plant/+/heat") as job:
        broker.publish("plant/a/heat", [{"n": 1}], "-V", "5", "-D", "publish", "user-property", "unit", "K")
        broker.publish("plant/a/noise", [{"n": 2}])
        broker.publish("plant/b/heat", ['{"n":', {"n": 3}], "-q", "2")
        job.wait_until(lambda: len(job.rows) == 2)
        job.stop(status=3)
        assert job.rows == [
            {"n": 1, "topic": "plant/a/heat", "unit": "K"},
            {"n": 3, "topic": "plant/b/heat", "unit": None},
        ]
    (bad,) = penstock("rejects", "show", "state", "--raw").rows
    penstock.write("mend.jsonl", [bad | {"raw": bad["raw"] + "4}"}])
    broker.stop()
    replayed = penstock("rejects", "replay", "mend.jsonl", *broker.command(sql=sql))
    assert replayed.rows == [{"n": 4, "topic": "plant/b/heat", "unit": None}]


def test_messages_of_another_format_are_replayed_once_that_is_set(broker, penstock):
    broker.start()
    with broker.job() as job:
        broker.publish("plant/a", ["on", "off"])
        job.wait_until(lambda: penstock("rejects", "show", "state", status=None).stdout.count("\n") == 2)
    command = broker.command(sql="SELECT text, _topic AS t FROM m", format="text")
    assert penstock("rejects", "replay", "state", *command).rows == [{"text": x, "t": "plant/a"} for x in ("on", "off")]


@VERSIONS
def test_the_session_outlasts_job_and_broker_and_retained_messages_come_once(broker, version):
    broker.start()
    broker.publish("plant/a", [{"n": 0}], "--retain")
    with broker.job(mqtt_version=version) as job:
        job.wait_until(lambda: job.rows)
        job.stop()
        assert numbers(job.rows) == [0]
    broker.publish("plant/a", numbered(1, 100))
    with broker.job(mqtt_version=version) as job:
        job.wait_until(lambda: 99 in numbers(job.rows))
        # Once this one has come, the broker has had the acknowledgements of those before it.
        broker.publish("plant/a", [{"n": 100}], "-q", "0")
        job.wait_until(lambda: 100 in numbers(job.rows))
        broker.stop()
        job.wait_until(lambda: "is unavailable" in job.stderr)
        broker.start()
        broker.publish("plant/a", numbered(101, 200))
        job.wait_until(lambda: 199 in numbers(job.rows) and "available again" in job.stderr)
        assert numbers(job.rows) == list(range(1, 200))


def test_a_lost_session_is_told_and_subscribed_anew(broker, penstock):
    broker.start()
    with broker.job() as job:
        broker.stop()
        (penstock.folder / "mosquitto.db").unlink()
        broker.start()
        job.wait_until(lambda: "lost this job's session" in job.stderr and "available again" in job.stderr)
        broker.publish("plant/a", [{"n": 1}])
        job.wait_until(lambda: job.rows)


def test_a_filter_that_is_taken_out_ends_and_retained_messages_can_be_left(broker):
    broker.start()
    broker.publish("office/a", [{"n": 0}], "--retain")
    with broker.job() as job:
        job.stop()
    with broker.job(topic="office/#", retained="false") as job:
        broker.publish("plant/a", [{"n": 1}])
        broker.publish("office/a", [{"n": 2}])
        assert numbers(job.wait_until(lambda: job.rows)) == [2]


def test_nothing_is_acknowledged_before_it_is_on_disk(broker, penstock):
    broker.start()
    with broker.job() as job:
        job.stop()
    rows = [{"n": n, "filler": "x" * 1000} for n in range(300)]
    broker.publish("plant/a", rows)
    command = ["query", *broker.command(), "--state", "state"]
    failed = penstock(
        *command, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert "File too large" in failed.stderr
    with broker.job() as job:
        job.wait_until(lambda: 299 in numbers(job.rows))
        assert set(numbers(failed.rows + job.rows)) == set(range(300))


@VERSIONS
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_kill_loses_nothing_and_a_stop_repeats_nothing_either(broker, penstock, version, ending):
    broker.start()
    chance = random.Random(1)
    options = ["-o", "out/", "--output-option", "max_age=50ms"]
    total = 0
    for _ in range(5):
        with broker.job(*options, mqtt_version=version) as job:
            publisher = threading.Thread(target=broker.publish, args=["plant/a", numbered(total, total + 1500)])
            publisher.start()
            publisher.join(chance.uniform(0.1, 0.16))
            getattr(job, ending)()
        publisher.join()
        total += 1500
    broker.publish("plant/a", [{"n": total}])
    with broker.job(*options, mqtt_version=version) as job:
        job.wait_until(lambda: total in numbers(committed_rows(penstock, "out")))
        job.stop()
    found = numbers(committed_rows(penstock, "out"))
    assert sorted(set(found) if ending == "kill" else found) == list(range(total + 1))


def test_a_full_spool_leaves_messages_with_the_broker(broker, penstock):
    broker.start()
    count = 3000
    command = ["query", *broker.command(sql="SELECT * FROM m", max_spool_size="100kB"), "--state", "state"]
    errors = penstock.folder / "errors"
    with errors.open("wb") as file, penstock.start(*command, stdout=subprocess.PIPE, stderr=file) as process:
        try:
            wait_until(lambda: "Running until" in errors.read_text())
            broker.publish("plant/a", [{"n": n, "filler": "x" * 400} for n in range(count)])
            wait_until(lambda: "is full" in errors.read_text())
            assert [json.loads(process.stdout.readline())["n"] for _ in range(count)] == list(range(count))
        finally:
            process.kill()


def make_certificates(penstock):
    def make(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=penstock.folder, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    make("ca", "-nodes")
    make("stranger", "-nodes")
    make("broker", "-nodes", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    make("misnamed", "-nodes", *signed, "-addext", "subjectAltName=DNS:elsewhere.invalid")
    make("client", "-passout", "pass:unlock", *signed)


def test_tls_with_a_private_authority_a_password_and_a_client_certificate(broker, penstock):
    make_certificates(penstock)
    subprocess.run(["mosquitto_passwd", "-c", "-b", "users", "meter", "s3cret"], cwd=penstock.folder, check=True)
    signed_in, misnamed, mutual = free_port(), free_port(), free_port()

    def listener(port, name, *more):
        return [f"listener {port} 127.0.0.1", "cafile ca.pem", f"certfile {name}.pem", f"keyfile {name}.key", *more]

    broker.start(
        *listener(signed_in, "broker", "password_file users"),
        *listener(misnamed, "misnamed", "password_file users"),
        *listener(mutual, "broker", "require_certificate true", "use_identity_as_username true"),
    )
    good = {"port": signed_in, "ca_file": "ca.pem", "user": "meter", "password": "s3cret"}
    client = {"port": mutual, "ca_file": "ca.pem", "certificate_file": "client.pem", "key_file": "client.key"}
    for options, problem in [
        (good | {"password": "s3cret!"}, "authori[sz]ed"),
        (good | {"ca_file": "stranger.pem"}, "certificate"),
        (good | {"ca_file": "", "tls": "true"}, "certificate"),
        (good | {"ca_file": "missing.pem"}, "missing.pem"),
        (good | {"port": misnamed}, "host name"),
        (client | {"key_password": "wrong"}, "key file"),
    ]:
        told = penstock("query", *broker.command(**options), status=1, timeout=60).stderr
        assert re.search(problem, told.splitlines()[0]), told
        assert "s3cret" not in told
    for run, options in enumerate([good, client | {"key_password": "unlock"}]):
        with broker.job(topic=f"plant/{run}", **options) as job:
            broker.publish(f"plant/{run}", numbered(500))
            job.wait_until(lambda job=job: len(job.rows) == 500)
            job.stop()


def test_a_broker_that_is_not_up_yet_is_waited_for(broker):
    with broker.job() as job:
        job.wait_until(lambda: "is unavailable" in job.stderr)
        broker.start()
        job.wait_until(lambda: "available again" in job.stderr)
        broker.publish("plant/a", [{"n": 1}])
        job.wait_until(lambda: job.rows)
        broker.stop()
        job.stop()


def test_version_5_gives_way_to_3_1_1(broker):
    """Mosquitto cannot be made to refuse a version, so this socket answers as an older broker does."""
    with socket.create_server(("127.0.0.1", broker.port)) as server:
        server.settimeout(60)
        with LiveJob(broker.penstock, "query", *broker.command()):
            levels = []
            for _ in range(2):
                with server.accept()[0] as connection:
                    levels.append(connection.recv(1000)[8])
                    connection.sendall(b"\x20\x02\x00\x01")
    assert levels == [5, 4]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"topic": "a/#/b"}, "no topic filter"),
        ({"topic": "a+"}, "no topic filter"),
        ({"qos": 2}, "'qos' is 0 or 1"),
        ({"password": "s3cret"}, "needs a 'user'"),
        ({"key_file": "k.pem"}, "go together"),
    ],
)
def test_wrong_options_are_explained(broker, penstock, options, problem):
    assert problem in penstock("query", *broker.command("--explain", **options), status=2).stderr


def test_a_password_for_another_machine_goes_over_tls_unless_that_is_declined(penstock):
    flow = """
penstock: 1
inputs:
  i: {type: mqtt, broker: broker.invalid, topic: a, user: u, password: p%s}
outputs:
  o: {type: file, from: i, path: o/}
"""
    for more, port in ("", 8883), (", tls: false", 1883):
        penstock.write("f.yaml", flow % more)
        assert f"mqtt://broker.invalid:{port}/a" in penstock("explain", "f.yaml").stdout
