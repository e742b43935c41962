"""Critical syslog events from a topic of Avro to a topic of JSON."""

import io
import re

import fastavro
import pytest
from conftest import ROOT
from registry_server import Registry

from kafka.security import PASSWORD, USER


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": type} for key, type in fields.items()]}


SCHEMA = record(
    "syslog",
    **dict.fromkeys(["priority", "severity", "facility", "version"], "int"),
    timestamp="long",
    **dict.fromkeys(["hostname", "body", "appName", "procid", "messageid"], "string"),
    structuredData=record("structuredData", SDID=record("SDID", eventId="string", eventSource="string", iut="string")),
)
EVENTS = [
    {
        "priority": n % 191,
        "severity": n % 191 % 8,
        "facility": n % 191 // 8,
        "version": 1,
        "timestamp": 1_700_000_000_000 + n,
        "hostname": f"host{n % 10}.example.com",
        "body": f'état "{n}"',
        "appName": "application1",
        "procid": f"{n:05}",
        "messageid": "ID7",
        "structuredData": {"SDID": {"eventId": str(n), "eventSource": "kernel", "iut": "3"}},
    }
    for n in range(3000)
]
CRITICAL = [event for event in EVENTS if event["severity"] <= 2]


def filter_events(kafka, job, source, target, encode):
    reader = kafka.reader(target)
    for partition in range(3):
        kafka.send(source, map(encode, EVENTS[partition::3]), partition=partition)
    job.wait_until(lambda: len(reader.poll()) >= len(CRITICAL))
    job.stop()
    assert sorted(reader.all_rows(), key=lambda event: event["timestamp"]) == CRITICAL
    assert PASSWORD not in job.stderr


@pytest.mark.parametrize(
    ("listener", "framing"), [("OPEN", "confluent"), ("SCRAM", "confluent"), ("SCRAM", "cloudera_1")]
)
def test_the_example(kafka, credentials, listener, framing):
    source, target = kafka.topic(3), kafka.topic(2)
    with Registry() as registry:
        values = {
            "brokers": kafka.broker.addresses[listener],
            "source": source,
            "target": target,
            "registry": registry.url,
        }
        if listener == "SCRAM":
            values |= {"user": USER, "password": PASSWORD, "ca_file": credentials.ca_file}
        if framing != "confluent":
            values |= {"registry": registry.cloudera_url, "registry_api": "cloudera"}
        version = registry.register("syslog", SCHEMA)
        job = kafka.start(*(f"-p{k}={v}" for k, v in values.items()), flow=ROOT / "examples/syslog/critical.flow.yaml")
        filter_events(kafka, job, source, target, lambda event: version.encode(event, framing))


def test_the_flow_of_the_interface_runs_as_printed(kafka, penstock, credentials, shared):
    def as_avro_file(event):
        content = io.BytesIO()
        fastavro.writer(content, SCHEMA, [event])
        return content.getvalue()

    penstock.write("flow.yaml", re.search(r"```yaml\n(.*?)```", (shared / "interface.md").read_text(), re.S)[1])
    penstock.env["SSL_CERT_FILE"] = credentials.ca_file
    source, target = kafka.broker.create_topic("syslog_avro", 3), kafka.broker.create_topic("syslog_critical")
    job = kafka.start("-p", f"brokers={kafka.broker.addresses['SCRAM']}", "-p", f"password={PASSWORD}")
    filter_events(kafka, job, source, target, as_avro_file)
