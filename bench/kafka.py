"""The filter workload from Kafka to Kafka, on a real broker: CPU per event beside Flink, and latency.

Both engines deliver exactly once and checkpoint each second. Each first takes the whole input once, so that start-up
and Java's compiling are left out. The CPU of all its processes is then counted while it takes the input again.
"""

import contextlib
import tempfile
from pathlib import Path

from bench import kafka_latency
from bench.data import generated
from bench.engines import PEERS, Penstock, output_of
from bench.kafka_jobs import PARTITIONS, Job, committed_reader, penstock_filter
from bench.machine import CACHE, BenchError, locked
from bench.table import Table
from scripts.kafka_broker import Broker

MOST_OF_FLINK = 1 / 3
MOST_MILLISECONDS = {"at_least_once": 20, "exactly_once": 1100}


def cpu_seconds(engine: str, penstock: Penstock, broker: Broker, data: Path, state: Path) -> float:
    source, target = (broker.create_topic(f"{engine}-{end}", PARTITIONS) for end in ("in", "out"))
    query = [str(penstock.program), "query", "-i", f"i={data}"]
    passing = int(output_of([*query, "SELECT COUNT(*) AS n FROM i WHERE severity <= 2"]).strip('{"n:}\n'))
    if engine == "flink":
        python = str(PEERS["flink"].environment / "bin" / "python")
        command = [python, "-m", "bench.peers.flink_kafka", broker.address, source, target, str(state)]
    else:
        command = penstock_filter(penstock, broker, source, target, state)

    with contextlib.ExitStack() as stack:
        job, reader = Job(stack, command), committed_reader(stack, broker, target)
        readings = []
        for _ in range(2):
            output_of([*query, "SELECT * FROM i", "-o", f"kafka://{broker.address}/{source}"])
            count = 0
            for _ in job.watch():
                count += len(reader.consume(10_000, 0.05))
                if count >= passing:
                    break
            readings.append(job.cpu_seconds())
            if count > passing or reader.consume(1, 0.1):
                raise BenchError(f"{engine} wrote too many messages")
    for deletion in broker.admin.delete_topics([source, target]).values():
        deletion.result(60)
    return readings[1] - readings[0]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def report(penstock: Penstock, rows: int, seed: int) -> bool:
    data = generated("syslog.jsonl", rows, seed)
    PEERS["flink"].install()
    with (
        locked("build"),
        tempfile.TemporaryDirectory(prefix="kafka-", dir=CACHE) as folder,
        Broker(Path(folder), settings={"log.segment.delete.delay.ms": "0"}, java_options=["-Xms1g"]) as broker,
    ):
        own, flink = (cpu_seconds(name, penstock, broker, data, Path(folder, name)) for name in ("penstock", "flink"))
        results = [own <= MOST_OF_FLINK * flink]
        table = Table("Penstock µs/event", "Flink µs/event", "Share", "Target", "")
        each = (f"{1e6 * seconds / rows:.2f}" for seconds in (own, flink))
        table.add(*each, f"{own / flink:.2f}", f"{MOST_OF_FLINK:.2f}", verdict(results[-1]))

        print()
        table = Table(f"{kafka_latency.RATE:,} events/s", "Median ms", "p99 ms", "Target", "")
        for delivery, most in MOST_MILLISECONDS.items():
            median, p99 = kafka_latency.measure(penstock, broker, data, delivery, Path(folder, delivery))
            results.append(p99 < most)
            table.add(delivery, f"{median:.1f}", f"{p99:.1f}", str(most), verdict(results[-1]))
    return all(results)
