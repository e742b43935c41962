"""Kills the job and the broker, and checks that a consumer which reads committed sees each result once."""

import json
import os
import random
import re
import threading
import time
from collections import Counter
from pathlib import Path

from conftest import ROOT
from live_support import LiveJob

from kafka.support import frozen, numbered

KILLS = int(os.environ.get("PENSTOCK_KILLS", "12"))
SEED = int(os.environ.get("PENSTOCK_SEED", "1"))
PARTITIONS = 3
CALLS_PER_KILL = 4000
QUERIES = {
    "fraud": (ROOT / "examples/fraud/fraud.sql").read_text(),
    "count": "SELECT System.Timestamp() AS Time, SwitchNum, COUNT(*) AS Calls FROM CallStream "
    "TIMESTAMP BY CallRecTime GROUP BY SwitchNum, TumblingWindow(second, 5)",
}


def tally(rows):
    return Counter(json.dumps(row, sort_keys=True) for row in rows)


class Feeder(threading.Thread):
    """Sends some calls every few milliseconds, up to an allowance, so that some are left for each kill."""

    def __init__(self, kafka, topic, lines):
        super().__init__(daemon=True)
        self.producer, self.topic, self.lines = kafka.new_producer(message_timeout_ms=0), topic, lines
        self.stopping, self.count, self.allowance = threading.Event(), 0, 0

    def run(self):
        while not self.stopping.wait(0.01):
            for line in self.lines[self.count : min(self.count + 20, self.allowance)]:
                self.producer.produce(self.topic, line, partition=self.count % PARTITIONS)
                self.count += 1
            self.producer.poll(0)

    def finish(self):
        assert self.is_alive()
        self.stopping.set()
        self.join()
        assert self.producer.flush(120) == 0
        return self.lines[: self.count]


def test_the_fraud_join_and_a_window_count_lose_and_repeat_nothing(kafka, penstock):
    chance = random.Random(SEED)
    source, targets = kafka.topic(PARTITIONS), {name: kafka.topic(2) for name in QUERIES}
    flow = {
        "penstock": 1,
        # However long the machine stalls, no call is late.
        "settings": {"checkpoint_interval": "50ms", "out_of_order": "5m"},
        "connections": {"cluster": {"type": "kafka", "brokers": kafka.address}},
        "inputs": {"CallStream": {"connection": "cluster", "topic": source}},
        "steps": {name: {"type": "sql", "from": "CallStream", "query": query} for name, query in QUERIES.items()},
        "outputs": {f"{n}_out": {"connection": "cluster", "from": n, "topic": topic} for n, topic in targets.items()},
    }
    hasty = kafka.topic(2)
    flow["outputs"]["hasty"] = {"connection": "cluster", "from": "fraud", "topic": hasty, "delivery": "at_least_once"}
    penstock.write("flow.yaml", json.dumps(flow))
    calls = penstock("generate", "calls", "--rows", CALLS_PER_KILL * KILLS, "--fraud", 0.2, "--seed", SEED).stdout
    feeder = Feeder(kafka, source, calls.splitlines())
    feeder.start()
    kafka.callback(feeder.stopping.set)

    for kill in range(KILLS):
        feeder.allowance += CALLS_PER_KILL
        with LiveJob(penstock, "run", "flow.yaml", "--state", "state", "--threads", chance.randint(1, 4)) as job:
            restarts_broker = kill % 25 == 6
            if restarts_broker or chance.random() < 0.8:
                job.wait_until_running()
            time.sleep(chance.uniform(0, 0.5))
            if restarts_broker:
                kafka.broker.kill()
                job.wait_until(lambda: "is unavailable" in job.stderr)
                kafka.broker.start()
                job.wait_until(lambda: "is available again" in job.stderr)
                time.sleep(chance.uniform(0, 3))
            assert job.process.poll() is None, job.stderr
            assert "repeated" not in job.stderr

    sent = feeder.finish()
    penstock.write("calls.jsonl", "\n".join(sent))
    expected = {n: tally(penstock("query", "-i", "CallStream=calls.jsonl", "--", q).rows) for n, q in QUERIES.items()}
    print(f"{KILLS} kills, {len(sent)} calls:", {name: rows.total() for name, rows in expected.items()})
    assert min(map(len, expected.values())) > 500
    # One call a year later closes every window but its own.
    last = re.sub(r'Time":"(\d+)', lambda year: f'Time":"{int(year[1]) + 1}', sent[-1]).encode()
    for partition in range(PARTITIONS):
        kafka.send(source, [last], partition=partition)

    job, readers = kafka.start(), {name: kafka.reader(topic) for name, topic in targets.items()}
    job.wait_until(lambda: all(len(readers[name].poll()) >= expected[name].total() for name in QUERIES))
    job.stop()
    end = json.loads(last)["CallRecTime"][:4]
    for name, reader in readers.items():
        assert tally(row for row in reader.all_rows() if row["Time"] < end) == expected[name]
    assert tally(row for row in kafka.reader(hasty).all_rows() if row["Time"] < end).keys() == expected["fraud"].keys()


def resident_bytes(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def test_memory_is_bounded_behind_a_stalled_output(kafka, penstock):
    """300 MB wait in the topic, and nothing reads the job's standard output."""
    source = kafka.topic(4)
    for partition in range(4):
        kafka.send(source, [b'{"text":"%s"}' % (b"x" * 5000)] * 15_000, partition=partition)
    kafka.flow(source)
    reading, writing = os.pipe()
    with penstock.start("run", "flow.yaml", "--memory", "64MB", stdout=writing) as process, open(reading, "rb") as pipe:
        os.close(writing)
        try:
            pipe.readline()
            time.sleep(1.5)  # Only gives a fault the time to show.
            for _ in range(59_999):
                assert pipe.readline()
            assert os.environ.get("PENSTOCK_SANITIZED") or resident_bytes(process) < 150e6
        finally:
            process.kill()


def test_a_broker_that_stops_answering_is_waited_for(kafka):
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, target)
    job, reader = kafka.start(), kafka.reader(target)
    kafka.send(source, numbered(3))
    with frozen(kafka.broker.process):
        job.wait_until(lambda: "is unavailable" in job.stderr)
    kafka.send(source, numbered(3, 6))
    job.wait_until(lambda: len(reader.rows) >= 6 and "is available again" in job.stderr)
    job.stop()
    assert reader.all_rows() == numbered(6)
