"""A workspace's connection to a real cluster."""

from guard_support import add_resource, flow, run_job, try_resource, try_stage

from kafka.security import PASSWORD, USER
from kafka.support import numbered


def test_a_connection_is_tested_and_used(server, kafka, penstock):
    topic = kafka.topic(rows=numbered(3))
    options = {"type": "kafka", "brokers": kafka.broker.addresses["CLEAR_SCRAM"], "user": USER}
    assert "Cannot sign in" in try_resource(server, **options, password="wrong-horse")["message"]
    add_resource(server, "cluster", **options, password=PASSWORD)
    draft = server.draft(flow({"connection": "cluster", "topic": topic, "bounded": True}))
    assert try_stage(server, draft)["ok"]
    assert not try_stage(server, draft, flow({"connection": "cluster", "topic": "never-made"}))["ok"]
    assert run_job(server, draft)["status"] == "finished"
    assert penstock.rows(server.files / "out.jsonl") == numbered(3)

    topics = server.get("/resources/cluster/topics")
    assert topic in topics
    assert "never-made" not in topics
    assert not any(PASSWORD.encode() in reply.body for reply in server.replies)
