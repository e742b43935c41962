"""A workspace's connections, registries and datasets, and tests of connections."""

from guard_support import add_resource, deaf, errors, flow, run_job, save, sole_error, try_resource, try_stage
from registry_server import Registry
from test_mqtt import broker

__all__ = ["broker", "deaf"]


def resources(server):
    return {resource["name"]: resource for resource in server.get("/resources")}


def test_a_flow_runs_on_datasets_and_connections(server, penstock):
    server.write("lake/sales.csv", "day;total\n1;2\n")
    add_resource(server, "lake", type="file", folder="lake")
    add_resource(server, "sales", "dataset", connection="lake", path="sales.csv", fields={"total": "int"})
    own = {"lake": {"type": "file", "folder": "own"}}
    draft = server.draft(flow({"dataset": "Sales"}, {"connection": "lake", "path": "copy.jsonl"}, connections=own))
    assert run_job(server, draft)["status"] == "finished"
    assert penstock.rows(server.files / "own/copy.jsonl") == [{"day": "1", "total": 2}]
    assert "Did you mean 'sales'" in sole_error(server, draft, flow({"dataset": "sale"}))["hint"]


def test_what_is_in_use_is_neither_renamed_nor_deleted(server):
    add_resource(server, "lake", type="file")
    sales = add_resource(server, "sales", "dataset", connection="lake", path="sales.csv")
    draft = server.draft(flow({"dataset": "${which}"}, parameters={"which": {"default": "sales"}}), "report")
    lake = resources(server)["lake"]
    assert (lake["used_by_resources"], lake["used_by_drafts"]) == (["sales"], [{"id": draft, "name": "report"}])

    renamed = {"name": "orders", "kind": "dataset", "options": sales["options"]}
    assert "report" in server.put("/resources/sales", renamed, status=409)["hint"]
    assert "sales" in server.delete("/resources/lake", status=409)["hint"]
    save(server, draft, flow())
    server.put("/resources/sales", renamed | {"name": "LAKE"}, status=409)
    assert server.put("/resources/sales", renamed)["type"] == "file"
    server.delete("/resources/orders")
    server.delete("/resources/lake")
    assert resources(server) == {}


def test_a_disabled_resource_is_an_authoring_error(server):
    add_resource(server, "schemas", "registry", url="http://127.0.0.1:8081")
    add_resource(server, "events", type="hub", registry="schemas")
    add_resource(server, "calls", "dataset", connection="events", topic="calls")
    draft = server.draft(flow({"dataset": "calls"}))
    server.put("/resources/schemas/enabled", {"enabled": False})
    assert "The registry 'schemas' is disabled" in sole_error(server, draft)["message"]
    server.put("/resources/schemas/enabled", {"enabled": False, "with_referrers": True})
    assert [each["enabled"] for each in resources(server).values()] == [False] * 3
    server.put("/resources/schemas/enabled", {"enabled": True, "with_referrers": True})
    assert errors(server, draft) == []


def test_a_resource_that_no_flow_could_use_is_refused(server):
    for name, kind, options, reason in [
        ("a/b", "connection", {"type": "file"}, "cannot be the name"),
        ("a", "connection", {}, "no type"),
        ("a", "connection", {"type": "kafka", "broker": "x"}, "Unknown key"),
        ("a", "connection", {"type": "file", "folder": ".."}, "may not reach"),
        ("a", "connection", {"type": "hub", "registry": {"url": "http://localhost", "token": "x"}}, "cannot hold"),
        ("a", "dataset", {"type": "kafka", "password": "x"}, "cannot hold"),
        ("a", "dataset", {"connection": "missing"}, "no connection 'missing'"),
        ("a", "registry", {"url": "http://u:p@localhost"}, "must not hold"),
    ]:
        assert reason in add_resource(server, name, kind, 422, **options)["message"]
    assert resources(server) == {}


def test_files_and_the_hub_are_tested_without_a_trace(server):
    server.write("lake/a.csv", "n\n1\n")
    server.post("/topics", {"name": "calls"})
    draft = server.draft("penstock: 1\n")
    for options, stage, is_ok, words in [
        ({"path": "lake/"}, "source", True, "holds 1 item"),
        ({"path": "lake/*.csv"}, "source", True, "matches 1 path"),
        ({"path": "lake/*.json"}, "source", False, "Nothing is at 'lake/*.json'"),
        ({"path": "new/", "watch": True}, "source", True, "waits"),
        ({"path": "new/{date}/"}, "target", True, "'new/' can be written"),
        ({"path": "../"}, "target", False, "may not reach"),
        ({"type": "sqlite", "path": "new.db"}, "target", True, "can be created"),
        ({"type": "sqlite", "path": "lake/a.csv"}, "target", False, "not a SQLite database"),
        ({"type": "hub", "topic": "calls"}, "source", True, "1 topic"),
        ({"type": "hub", "topic": "call"}, "source", False, "no topic 'call'"),
        ({"type": "hub", "topic": "new"}, "target", True, "creates it"),
        ({"path": "${unset}"}, "source", False, "'unset' has no value"),
    ]:
        text = flow(**{stage: options}, parameters={"unset": {}}, steps={"unfinished": {"type": "filter"}})
        outcome = try_stage(server, draft, text, stage)
        assert (outcome["ok"], words in outcome["message"]) == (is_ok, True), outcome
    assert "'lake/' can be read" in try_resource(server, type="file", folder="lake")["message"]
    assert [path.name for path in server.files.rglob("*")] == ["lake", "a.csv"]
    assert len(server.get("/topics")) == 1


def test_servers_are_tested(server, broker, deaf):
    broker.start()
    assert try_resource(server, type="mqtt", broker=f"127.0.0.1:{broker.port}")["ok"]
    with Registry() as registry:
        registry.register("calls", "string")
        assert try_resource(server, "registry", url=registry.url)["schemas"] == ["calls"]
        assert try_resource(server, "registry", url=registry.cloudera_url, api="cloudera")["schemas"] == ["calls"]
        registry.authorization = "Bearer right"
        assert "refuses" in try_resource(server, "registry", url=registry.url, token="wrong")["message"]

    for options in [
        {"type": "mqtt", "broker": deaf},
        {"type": "kafka", "brokers": deaf},
        {"kind": "registry", "url": f"http://{deaf}"},
    ]:
        outcome = try_resource(server, **options)
        assert (outcome["ok"], deaf in outcome["message"]) == (False, True), outcome
