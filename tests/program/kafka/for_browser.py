"""Runs a broker and a schema registry for web/tests/kafka.ts, until standard input ends.

The first line of output says how to reach them. Each line of input then calls a function, and is answered by a line.
"""

import json
import sys
import tempfile
from pathlib import Path

from registry_server import Registry

from kafka.security import LISTENERS, PASSWORD, USER, Credentials
from kafka.support import Cluster
from scripts.kafka_broker import Broker


def serve(cluster, registry):
    def send(topic, partition, avro, rows):
        version = registry.register(avro["subject"], avro["schema"])
        messages = [version.encode(row, avro["framing"]) for row in rows]
        cluster.send(topic, messages, partition=partition, headers={"origin": "relay"})

    functions = {
        "create": cluster.broker.create_topic,
        "send": send,
        "read": lambda topic: cluster.reader(topic).all_rows(),
    }
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(functions[name](*arguments)), flush=True)


def main(folder):
    credentials = Credentials(folder)
    with (
        Broker(folder, LISTENERS, credentials.broker_settings(), credentials.java_options()) as broker,
        Registry() as registry,
        Cluster(broker, penstock=None) as cluster,
    ):
        credentials.add_users(broker)
        access = {
            "brokers": broker.addresses["SCRAM"],
            "user": USER,
            "password": PASSWORD,
            "authority": Path(credentials.ca_file).read_text(),
            "registry": registry.url,
        }
        print(json.dumps(access), flush=True)
        serve(cluster, registry)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="penstock-kafka-") as temporary:
        main(Path(temporary))
