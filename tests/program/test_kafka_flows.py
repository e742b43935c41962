"""Connections, and what Kafka's stages do without a broker. Those that need one are in kafka/."""

import json

import pytest

HUB = "Endpoint=sb://plant.example.test/;SharedAccessKeyName=send;SharedAccessKey=c2VjcmV0=;EntityPath=readings"


def write_flow(penstock, connection, source=None, target=None):
    flow = {
        "penstock": 1,
        "connections": {"cluster": {"type": "kafka", **connection}},
        "inputs": {"i": {"connection": "cluster", **(source or {})}},
        "outputs": {"o": {"connection": "cluster", "from": "i", **(target or {})}},
    }
    return penstock.write("flow.yaml", json.dumps(flow, indent=1))


def test_a_connection_gives_each_end_its_own_options_and_the_stage_wins(penstock):
    shared = {"brokers": ["a:1", "b:2"], "topic": "calls", "group": "fraud", "delivery": "at_least_once"}
    plan = penstock("explain", write_flow(penstock, shared, target={"topic": "alerts"})).stdout
    assert "i (kafka://a:1,b:2/calls) -> o (kafka://a:1,b:2/alerts)\n    at least once" in plan


def test_client_settings_of_a_connection_and_a_stage_are_merged(penstock):
    shared, own = {"brokers": "a:1", "topic": "t", "client": {"linger.ms": "never"}}, {"client": {"client.id": "x"}}
    assert (
        "'linger.ms' cannot have this value"
        in penstock("check", write_flow(penstock, shared, own, own), status=2).stderr
    )
    own = {"client": {"linger.ms": 5}}
    penstock("check", write_flow(penstock, shared, own, own))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pasword": "x"}, "Did you mean 'password'?"),
        ({"type": "kafak"}, "Did you mean 'kafka'?"),
        ({"folder": "x"}, "Unknown key 'folder'"),
        ({"brokers": None}, "'brokers' is missing"),
        ({"topic": None}, "'topic' is missing"),
        ({"topic": "a b"}, "cannot be the name of a topic"),
        ({"brokers": "SASL_SSL://a:1"}, "must be HOST:PORT"),
        ({"user": "ingest"}, "needs both 'user' and 'password'"),
        ({"tls": False, "ca_file": "ca.pem"}, "of no use with 'tls: false'"),
        ({"certificate_file": "a.pem"}, "go together"),
        ({"user": "a", "password": "b", "token_url": "http://127.0.0.1.example.test/"}, "needs an https 'token_url'"),
        ({"user": "a; b", "keytab": "k"}, "principal has a character that is not allowed"),
        ({"client": {"enable.auto.commit": True}}, "no row is lost or repeated"),
        ({"client": {"topic.acks": 1}}, "no row is lost or repeated"),
        ({"client": {"security.protocol": "sasl_plaintext"}}, "Use the options 'tls' and 'mechanism'"),
        ({"client": {"sasl.kerberos.kinit.cmd": "true"}}, "cannot be set"),
        ({"client": {"max.poll.records": 5}}, "There is no client setting 'max.poll.records'"),
        ({"connection_string": "Endpoint=sb://a/;SharedAccessKey=c2VjcmV0="}, "not a connection string"),
        ({"connection_string": "Endpoint=sb://a/;SharedAccessSignature=c2VjcmV0="}, "no shared access signature"),
    ],
)
def test_faults(penstock, options, message):
    connection = {
        key: value for key, value in ({"brokers": "a:1", "topic": "t"} | options).items() if value is not None
    }
    said = penstock("check", write_flow(penstock, connection), status=2).stderr
    assert message in said
    assert "c2VjcmV0" not in said


def test_a_stage_of_another_type_than_its_connection(penstock):
    flow = write_flow(penstock, {"brokers": "a:1", "topic": "t"}, {"type": "file", "path": "x"})
    assert "Its connection is for stages of type 'kafka'" in penstock("check", flow, status=2).stderr


def test_a_connection_string_gives_the_broker_the_topic_and_at_least_once(penstock):
    plan = penstock("explain", write_flow(penstock, {"connection_string": HUB}, target={"topic": "alerts"})).stdout
    assert "(kafka://plant.example.test:9093/readings) -> o (kafka://plant.example.test:9093/alerts)" in plan
    assert "at least once" in plan
    assert "c2VjcmV0" not in plan


def test_a_url_without_a_topic(penstock):
    assert "kafka://HOST:PORT/TOPIC" in penstock("query", "SELECT * FROM i", "-i", "i=kafka://a:1", status=2).stderr
