"""Latency from Kafka to Kafka under a steady load.

A probe goes with each tick of the load. It is timed from the moment that it was due to be sent until a consumer of the
output has it, so the figure includes the broker twice and both clients, and any stall of the load itself.
"""

import contextlib
import itertools
import json
import multiprocessing
import statistics
import time
from pathlib import Path
from typing import Any

from confluent_kafka import Producer, TopicPartition

from bench.engines import Penstock
from bench.kafka_jobs import PARTITIONS, Job, committed_reader, penstock_filter
from scripts.kafka_broker import Broker

RATE = 100_000
TICKS_A_SECOND = 500
WARM_UP_SECONDS, SECONDS = 5, 20
PROBE = b'{"severity":0,"hostname":"probe","tick":%d,"due":%f}'


def send_load(settings: dict[str, Any], topic: str, events: list[bytes]) -> None:
    producer, stream = Producer(settings), itertools.cycle(events)
    start = time.monotonic()
    for tick in range((WARM_UP_SECONDS + SECONDS) * TICKS_A_SECOND):
        due, partition = start + tick / TICKS_A_SECOND, tick % PARTITIONS
        time.sleep(max(0, due - time.monotonic()))
        for event in itertools.islice(stream, RATE // TICKS_A_SECOND - 1):
            producer.produce(topic, event, None, partition)
        producer.produce(topic, PROBE % (tick, due), None, partition)
        producer.poll(0)
    producer.flush()


def measure(penstock: Penstock, broker: Broker, data: Path, delivery: str, state: Path) -> tuple[float, float]:
    """The median and the 99th percentile, in milliseconds."""
    source, target = (broker.create_topic(f"{delivery}-{end}", PARTITIONS) for end in ("in", "out"))
    with data.open("rb") as lines:
        events = [line.rstrip() for line in itertools.islice(lines, 20_000)]
    with contextlib.ExitStack() as stack:
        options = [f"--output-option=delivery={delivery}", "--output-option=key=hostname"]
        job = Job(stack, penstock_filter(penstock, broker, source, target, state) + options)
        reader = committed_reader(stack, broker, target)
        settings = broker.client_settings(linger_ms=0.5, queue_buffering_max_messages=0, socket_nagle_disable=True)
        load = multiprocessing.get_context("spawn").Process(target=send_load, args=(settings, source, events))
        load.start()
        stack.callback(load.join)
        stack.callback(load.kill)

        latencies: dict[int, float] = {}
        for _ in job.watch():
            message = reader.poll(0.1)
            if message is None or message.key() != b"probe":
                continue
            now, probe = time.monotonic(), json.loads(message.value() or "")
            if not latencies:
                # Reading the other partitions would only take time from the job.
                others = set(range(PARTITIONS)) - {message.partition()}
                reader.pause([TopicPartition(target, number) for number in others])
            latencies[probe["tick"]] = 1000 * (now - probe["due"])
            if len(latencies) == (WARM_UP_SECONDS + SECONDS) * TICKS_A_SECOND:
                break
    counted = [latency for tick, latency in latencies.items() if tick >= WARM_UP_SECONDS * TICKS_A_SECOND]
    percentiles = statistics.quantiles(counted, n=100)
    return percentiles[49], percentiles[98]
