"""A real Apache Kafka broker of one node on the loopback interface, for tests and benchmarks.

`./dev` puts Java on the path and names the folder of Kafka's libraries in PENSTOCK_KAFKA_JARS.
"""

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "OPEN",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
    "group.initial.rebalance.delay.ms": "0",
    "log.cleaner.dedupe.buffer.size": "4000000",
    # After a kill, the broker may register again only once its old session has run out.
    "broker.session.timeout.ms": "3000",
    "broker.heartbeat.interval.ms": "250",
}
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Broker:
    """A context in which it runs. Its listener OPEN asks for nothing; `listeners` gives others' protocols by name."""

    def __init__(
        self,
        folder: Path,
        listeners: Mapping[str, str] | None = None,
        settings: Mapping[str, str] | None = None,
        java_options: Sequence[str] = QUICK_START,
    ) -> None:
        protocols = {"CONTROLLER": "PLAINTEXT", "OPEN": "PLAINTEXT", **(listeners or {})}
        ports = free_ports(len(protocols))
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in zip(protocols, ports, strict=True)}
        self.address = self.addresses["OPEN"]
        places = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        properties = {
            **SETTINGS,
            "log.dirs": str(folder / "data"),
            "listeners": places,
            "advertised.listeners": places,
            "listener.security.protocol.map": ",".join(f"{name}:{protocol}" for name, protocol in protocols.items()),
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            **(settings or {}),
        }
        self._properties = folder / "server.properties"
        self._properties.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        self._log = folder / "broker.log"
        jars = os.environ["PENSTOCK_KAFKA_JARS"]
        self._java = ["java", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", *java_options]
        self._java += ["-cp", f"{jars}/*"]

    def __enter__(self) -> Self:
        storage = ["kafka.tools.StorageTool", "format", "-t", "cGVuc3RvY2stYnJva2VyLg", "-c", str(self._properties)]
        with self._log.open("w") as log:
            if subprocess.run([*self._java, *storage], stdout=log, stderr=log, check=False).returncode != 0:
                raise RuntimeError(f"the broker's storage could not be made:\n{self._log.read_text()}")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def client_settings(self, **more: Any) -> dict[str, Any]:
        """For a client of confluent-kafka. Underscores in names stand for dots."""
        settings = {"bootstrap_servers": self.address, "reconnect_backoff_max_ms": 200, **more}
        return {"log_level": 0} | {name.replace("_", "."): value for name, value in settings.items()}

    def start(self) -> None:
        self.admin = AdminClient(self.client_settings())
        with self._log.open("a") as log:
            self.process = subprocess.Popen([*self._java, "kafka.Kafka", self._properties], stdout=log, stderr=log)
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(KafkaException):
                if self.admin.list_topics(timeout=1).brokers:
                    return
        self.kill()
        raise RuntimeError(f"the broker did not start:\n{self._log.read_text()[-4000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def create_topic(self, name: str, partitions: int = 1, config: dict[str, str] | None = None) -> str:
        self.admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result(60)
        self.wait_for_partitions(name, partitions)
        return name

    def wait_for_partitions(self, topic: str, count: int) -> None:
        deadline = time.monotonic() + 60
        while len(self.admin.list_topics(topic, timeout=60).topics[topic].partitions) != count:
            if time.monotonic() > deadline:
                raise RuntimeError(f"the topic {topic} does not have {count} partitions")
            time.sleep(0.02)
