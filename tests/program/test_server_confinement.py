"""What a flow on the server may reach. Addresses are only ever checked, which opens no connection."""

import os

from guard_support import deaf, errors, flow, run_job, sole_error, try_stage
from server_support import Server

__all__ = ["deaf"]

KAFKA = {"type": "kafka", "brokers": "127.0.0.1:9092", "topic": "t"}
MQTT = {"type": "mqtt", "broker": "127.0.0.1", "topic": "t"}
HUB = {"type": "hub", "topic": "t"}


def allow(server, *folders):
    server.put("/allowed-folders", {"folders": [str(folder) for folder in folders]})


def test_no_path_leads_out_of_the_workspace(server, penstock):
    outside = penstock.write("outside/rows.jsonl", [{"n": 1}])
    (server.files / "link").symlink_to(outside.parent)
    (server.files / "dangling.db").symlink_to(outside.parent / "new.db")
    os.mkfifo(server.files / "pipe.jsonl")
    draft = server.draft(flow())
    assert errors(server, draft) == []

    hub = str(server.files.parent / "hub")
    for path in [str(outside), "../../../penstock.db", "link/rows.jsonl", "missing/../link/", "../*", "link/*", hub]:
        problem = sole_error(server, draft, flow({"path": path, "format": "json"}))
        assert "may not reach" in problem["message"], path
        assert problem["option"] == ["path"]
    for path, reason in [("-", "no standard input"), ("pipe.jsonl", "pipe"), ("*/../../*", "lead out")]:
        assert reason in sole_error(server, draft, flow({"path": path}))["message"]

    for text in [
        flow(target={"path": "../{n}/"}),
        flow(target={"type": "sqlite", "path": "dangling.db"}),
        flow({"path": "in/", "watch": True, "archive": "link/"}),
        flow({"path": "in.avro", "reader_schema": hub + "/schema.avsc"}),
        flow({"dataset": "link/rows"}),
        flow({"connection": "c", "path": "rows.jsonl"}, connections={"c": {"type": "file", "folder": "link"}}),
        flow(functions={"f": "link/f.js"}),
        flow(functions=[hub + "/f.js"]),
        flow(KAFKA | {"ca_file": str(outside)}),
        flow(MQTT | {"certificate_file": "own.pem", "key_file": "../../../key"}),
        flow(HUB | {"registry": {"url": "http://127.0.0.1:8081", "ca_file": "link/ca.pem"}}),
    ]:
        assert "may not reach" in sole_error(server, draft, text)["message"], text


def test_an_allowed_folder_never_includes_the_servers_own(server, penstock):
    penstock.write("outside/rows.jsonl", [{"n": 1}])
    penstock.write("data/private.jsonl", [{"n": 2}])
    penstock.write("data/workspaces/default/samples/private.jsonl", [{"n": 3}])
    (penstock.folder / "outside/link.jsonl").symlink_to(server.files.parent / "samples/private.jsonl")
    allow(server, penstock.folder)
    for name, path in [("folder", f"{penstock.folder}/"), ("glob", f"{penstock.folder}/*/*.jsonl")]:
        text = flow({"path": path, "pattern": "*.jsonl"}, {"path": f"{name}.jsonl"})
        assert run_job(server, server.draft(text))["status"] == "finished"
        assert penstock.rows(server.files / f"{name}.jsonl") == [{"n": 1}]

    draft = server.draft(flow())
    assert "may not reach" in sole_error(server, draft, flow({"path": f"{server.data}/private.jsonl"}))["message"]
    assert "lead out" in sole_error(server, draft, flow(target={"path": f"{penstock.folder}/{{n}}/x.csv"}))["message"]


def test_a_link_that_only_a_row_leads_to_is_not_followed(server, penstock):
    server.write("in.jsonl", [{"place": "link"}])
    (penstock.folder / "outside").mkdir()
    (server.files / "link").symlink_to(penstock.folder / "outside")
    job = run_job(server, server.draft(flow(target={"path": "{place}/rows.jsonl"})))
    assert job["status"] == "failed"
    assert "may not reach" in job["failure"]["message"]
    assert not os.listdir(penstock.folder / "outside")


def test_options_that_the_server_refuses(server):
    draft = server.draft(flow())
    for source, option, reason in [
        (KAFKA | {"brokers": "127.0.0.1:9092, 169.254.7.7:9092"}, ["brokers"], "link-local"),
        (KAFKA | {"brokers": ["127.0.0.1:9092", "0xA9FE0707:9092"]}, ["brokers", 1], "link-local"),
        (KAFKA | {"token_url": "https://[::ffff:169.254.7.7]/token"}, ["token_url"], "link-local"),
        (MQTT | {"broker": "[fe80::7]:1883"}, ["broker"], "link-local"),
        (HUB | {"registry": "http://2851997447/"}, ["registry"], "link-local"),
        (KAFKA | {"client": {"plugin.library.paths": "x"}}, ["client", "plugin.library.paths"], "not allowed"),
        (KAFKA | {"client": {"ssl.ca.location": "x"}}, ["client", "ssl.ca.location"], "not allowed"),
        (KAFKA | {"mechanism": "Kerberos"}, ["mechanism"], "Kerberos"),
        (HUB | {"registry": {"url": "http://127.0.0.1:8081", "kerberos": True}}, ["registry", "kerberos"], "Kerberos"),
        (HUB | {"folder": "hub"}, ["folder"], "workspace's hub"),
        ({"type": "syslog", "listen": "0.0.0.0:5514"}, ["listen"], "only on this machine"),
    ]:
        problem = sole_error(server, draft, flow(source))
        assert (problem["option"], reason in problem["message"]) == (option, True), problem
    for source in [KAFKA | {"client": {"fetch.min.bytes": 1}}, {"type": "syslog", "listen": "[::1]:5514"}]:
        assert errors(server, draft, flow(source)) == []


def test_the_environment_gives_a_flow_nothing(penstock):
    penstock.env |= {"PENSTOCK_PARAM_NAME": "taken", "PENSTOCK_HUB": str(penstock.folder / "other-hub")}
    server = Server(penstock).start()
    try:
        server.write("in.jsonl", [{"n": 1}])
        draft = server.draft(flow(target=HUB | {"topic": "${name}"}, parameters={"name": {"default": "own"}}))
        assert run_job(server, draft)["status"] == "finished"
        assert [topic["topic"] for topic in server.get("/topics")] == ["own"]
    finally:
        server.finish()


def test_a_connection_test_tries_no_option_that_the_guard_has_not_seen(server, penstock, deaf):
    registry = {"url": f"https://{deaf}", "ca_file": str(penstock.write("outside/ca.pem", ""))}
    draft = server.draft(flow())
    assert "may not reach" in try_stage(server, draft, flow(HUB | {"registry": registry}))["message"]
    outcome = try_stage(server, draft, flow({"type": "syslog", "registry": registry}))
    assert outcome["message"] == "The address is allowed. Senders can connect once the job runs."
