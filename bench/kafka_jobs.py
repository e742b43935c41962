"""The filter as a running job from one Kafka topic to another, and a reader of its output."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from bench.engines import Penstock
from bench.machine import ROOT, BenchError
from scripts.kafka_broker import Broker

PARTITIONS = 4
PATIENCE = 120


class Job:
    """A program and its children, which are killed when the stack is left."""

    def __init__(self, stack: contextlib.ExitStack, command: list[str]) -> None:
        self._log = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self._process = subprocess.Popen(command, cwd=ROOT, stdout=self._log, stderr=self._log, start_new_session=True)
        stack.callback(self._kill)

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def cpu_seconds(self) -> float:
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                fields = path.read_text().rpartition(")")[2].split()
                if int(fields[3]) == self._process.pid:
                    ticks += int(fields[11]) + int(fields[12])
        return ticks / os.sysconf("SC_CLK_TCK")

    def watch(self) -> Iterator[None]:
        """For a loop that waits for the job. Raises once that is in vain."""
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            yield
        self._log.seek(0)
        raise BenchError(f"a job did not write all of its output:\n{self._log.read()[-4000:]}")


def penstock_filter(penstock: Penstock, broker: Broker, source: str, target: str, state: Path) -> list[str]:
    return [
        *(str(penstock.program), "query", "SELECT * FROM i WHERE severity <= 2", "--state", str(state)),
        *("-i", f"i=kafka://{broker.address}/{source}", "-o", f"kafka://{broker.address}/{target}"),
    ]


def committed_reader(stack: contextlib.ExitStack, broker: Broker, topic: str) -> Consumer:
    reader = Consumer(broker.client_settings(group_id="unused", enable_auto_commit=False, fetch_queue_backoff_ms=10))
    stack.callback(reader.close)
    reader.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in range(PARTITIONS)])
    return reader
