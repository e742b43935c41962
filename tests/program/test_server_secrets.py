"""Parameters, and secrets: they are write-only, and go only where they were meant to."""

import base64
import contextlib
import json

import pytest
from guard_support import add_resource, deaf, errors, flow, run_job, save, sole_error, try_resource, try_stage
from registry_server import Registry

__all__ = ["deaf"]
SECRET = "planted-7c1e9b"
SENSITIVE = {"password": {"sensitive": True}}
KAFKA = {"type": "kafka", "brokers": "127.0.0.1:9092", "topic": "t", "user": "u", "password": "${password}"}


@pytest.fixture
def registry():
    with Registry() as running:
        running.authorization = "Basic " + base64.b64encode(f"u:{SECRET}".encode()).decode()
        yield running


def parameters(server, draft):
    return {parameter["name"]: parameter for parameter in server.get(f"/drafts/{draft}/parameters")}


def set_values(server, draft, status=None, **values):
    return server.put(f"/drafts/{draft}/parameters", {"values": values}, status=status)


def signing_in(url, password="${password}"):
    return {"type": "hub", "topic": "t", "registry": {"url": url, "user": "u", "password": password}}


def test_values_are_set_listed_cleared_and_copied(server):
    declared = {"name": {"default": "a", "description": "Of the file"}, "other": {}} | SENSITIVE
    draft = server.draft(flow(KAFKA, {"path": "${name}-$${other}.csv"}, parameters=declared))
    assert [each["is_set"] for each in parameters(server, draft).values()] == [True, False, False]
    set_values(server, draft, name="b", other="", password=SECRET)
    set_values(server, draft, name="lost", unknown="x", status=422)
    server.restart()
    listed = parameters(server, draft)
    use = {"section": "outputs", "name": "target", "option": "path"}
    assert (
        listed["name"]
        == {"name": "name", "sensitive": False, "value": "b", "is_set": True, "used_by": [use]} | (declared["name"])
    )
    assert (listed["other"]["is_set"], listed["other"]["used_by"]) == (True, [])
    assert listed["password"]["is_set"]
    assert "value" not in listed["password"]

    copy = parameters(server, server.post(f"/drafts/{draft}/duplicate", {})["id"])
    assert (copy["name"]["value"], copy["password"]["is_set"]) == ("b", False)
    set_values(server, draft, name=None, password=None)
    assert [("value" in each, each["is_set"]) for each in parameters(server, draft).values()] == [
        (False, True),
        (True, True),
        (False, False),
    ]


def test_a_sensitive_parameter_stands_only_for_a_whole_secret(server):
    draft = server.draft(flow(KAFKA, parameters=SENSITIVE))
    set_values(server, draft, password=SECRET)
    assert errors(server, draft) == []
    server.write("leak.dataset.yaml", "{penstock: 1, type: file, path: '${password}.csv'}")
    for changes in [
        {"source": KAFKA | {"user": "${password}"}},
        {"source": KAFKA | {"password": "x${password}"}},
        {"source": KAFKA | {"fields": {"${password}": "int"}}},
        {"target": {"path": "${password}.csv"}},
        {"target": {"dataset": "leak"}},
        {"steps": {"leak": {"type": "derive", "from": "source", "columns": {"x": "'${password}'"}}}},
        {"functions": {"f": {"script": "function main() { return '${password}'; }"}}},
        {"name": "${password}"},
    ]:
        problem = sole_error(server, draft, flow(**{"source": KAFKA, "parameters": SENSITIVE} | changes))
        assert "'password' cannot stand here" in problem["message"], changes

    save(server, draft, flow(KAFKA, parameters={"password": {}}))
    assert "while it was sensitive" in parameters(server, draft)["password"]["problem"]
    set_values(server, draft, password="plain")
    assert "must be sensitive" in sole_error(server, draft)["message"]
    assert not any(SECRET.encode() in reply.body for reply in server.replies)


def test_a_sensitive_value_is_bound_to_its_destination(server, registry):
    text = flow(signing_in("${url}"), parameters=SENSITIVE | {"url": {}})
    draft = server.draft(text)
    set_values(server, draft, password=SECRET, url=registry.url)
    assert "Connected to the registry" in try_stage(server, draft)["message"]

    with Registry() as other:
        moved = try_stage(server, draft, text.replace("${url}", other.url))
        assert (moved["ok"], moved["message"]) == (False, "The parameter 'password' has no value")
        assert other.url in moved["hint"]
        set_values(server, draft, url=other.url)
        assert not parameters(server, draft)["password"]["is_set"]
        assert registry.url in parameters(server, draft)["password"]["problem"]
        assert not try_stage(server, draft)["ok"]
        assert server.post(f"/drafts/{draft}/check", {})["unset_parameters"] == ["password"]
        assert other.requests == []
    set_values(server, draft, url=registry.url)
    assert parameters(server, draft)["password"]["is_set"]


def test_the_way_to_a_destination_is_part_of_it(server):
    draft = server.draft(flow(KAFKA, parameters=SENSITIVE))
    set_values(server, draft, password=SECRET)
    for change, stays_set in [
        ({"topic": "other", "client": {"fetch.min.bytes": 1}}, True),
        ({"brokers": ["127.0.0.1:9092"]}, True),
        ({"tls": False}, False),
        ({"mechanism": "plain"}, False),
        ({"ca_file": "mine.pem"}, False),
        ({"token_url": "https://127.0.0.1/token"}, False),
        ({"client": {"enable.ssl.certificate.verification": False}}, False),
    ]:
        save(server, draft, flow(KAFKA | change, parameters=SENSITIVE))
        assert parameters(server, draft)["password"]["is_set"] == stays_set, change


def test_a_connection_with_a_secret_cannot_be_redirected(server, deaf):
    options = {"type": "kafka", "brokers": deaf, "user": "u"}
    assert add_resource(server, "broker", **options, password=SECRET)["secrets"] == ["password"]
    draft = server.draft(flow({"connection": "broker", "topic": "t"}))
    assert errors(server, draft) == []
    server.write("detour.dataset.yaml", "{penstock: 1, connection: broker, brokers: '127.0.0.1:9093'}")
    for change in [{"brokers": "127.0.0.1:9093"}, {"tls": False}, {"client": {"linger.ms": 1}}, {"dataset": "detour"}]:
        text = flow({"connection": "broker", "topic": "t"} | change)
        assert "holds a secret" in sole_error(server, draft, text)["message"]

    def update(status=None, **change):
        body = {"name": "broker", "kind": "connection", "options": options | change}
        return server.put("/resources/broker", body, status=status)

    assert update(user="other")["secrets"] == ["password"]
    assert "Give 'password' again" in update(422, brokers="127.0.0.1:9093")["message"]
    assert "Give 'password' again" in try_resource(server, replaces="broker", **options, tls=False)["message"]
    assert update(brokers="127.0.0.1:9093", password="new")["secrets"] == ["password"]
    assert update(password="")["secrets"] == []


BLOCK = """\
# Kept.
penstock: 1
{}connections:
  broker:
    type: kafka
    brokers: 127.0.0.1:9092
    password: {} # Kept too.
"""


def test_literal_secrets_are_lifted_and_the_rest_is_kept(server):
    lifted = '"${broker_password}"'
    declared = "parameters:\n  broker_password: {sensitive: true}\n"
    for before, written, after in [
        ("", SECRET, declared),
        ("", "'it''s'", declared),
        ("", r'"a\"b"', declared),
        (declared, "typed anew", declared),
        ("parameters:\n  a: {}\n", SECRET, declared + "  a: {}\n"),
        ("parameters: {a: {}}\n", SECRET, "parameters: {broker_password: {sensitive: true}, a: {}}\n"),
        ("parameters: {}\n", SECRET, "parameters: {broker_password: {sensitive: true}}\n"),
        ("parameters:\n", SECRET, "parameters: {broker_password: {sensitive: true}}\n"),
        ("parameters:\n  broker_password: {sensitive: true, default: x}\n", lifted, declared),
        ("parameters:\n  broker_password: {default: x, sensitive: true}\n", lifted, declared),
        ("parameters:\n  broker_password: {default: x}\n", lifted, declared),
    ]:
        draft = server.post("/drafts", {"name": "flow", "text": BLOCK.format(before, written)})
        assert draft["text"] == BLOCK.format(after, lifted)
        assert parameters(server, draft["id"])["broker_password"]["is_set"]

    mask = {"type": "mask", "from": "source", "fields": ["password"], "key": SECRET}
    source = KAFKA | {"password": SECRET, "fields": {"password": "string"}, "client": {"ssl.key.pem": SECRET}}
    text = save(server, draft["id"], flow(source, steps={"m": mask}))
    assert SECRET not in text
    assert list(parameters(server, draft["id"])) == ["source_password", "source_client_ssl_key_pem", "m_key"]
    assert '"fields": {"password": "string"}' in text


def test_a_secret_that_cannot_be_lifted_is_not_saved(server):
    for written in [f"{SECRET}\n [", f"|\n      {SECRET}", f"&anchor {SECRET}"]:
        refusal = server.post("/drafts", {"name": "flow", "text": BLOCK.format("", written)}, status=422)
        assert "not saved" in refusal["message"]
        assert SECRET not in json.dumps(refusal)
    assert server.get("/drafts") == []
    draft = server.draft("penstock: 1\nsteps: {s: {columns: {password: a}}}\n")
    assert save(server, draft, "[\nsteps: {s: {columns: {password: a}}}\n").startswith("[")
    assert parameters(server, draft) == {}


def test_a_planted_secret_shows_nowhere(server, registry):
    server.write("in.jsonl", [{"n": 1}])
    add_resource(server, "schemas", "registry", url=registry.url, user="u", password=SECRET)
    by_parameter = server.draft(flow(target=signing_in(registry.url), parameters=SENSITIVE))
    set_values(server, by_parameter, password=SECRET)
    by_resource = server.draft(flow(target={"type": "hub", "topic": "t", "registry": "schemas"}))
    imported = server.draft(flow(target=signing_in(registry.url, SECRET)))
    for draft in [by_parameter, by_resource, imported]:
        assert errors(server, draft) == []
        assert try_stage(server, draft, stage="target")["ok"]
        server.post(f"/drafts/{draft}/plan", {})
        server.post(f"/drafts/{draft}/preview", {"stage": "target"})
        assert run_job(server, draft)["status"] == "finished"
        server.post(f"/drafts/{draft}/duplicate", {})
        server.post(f"/drafts/{draft}/session", {})
        server.post(f"/drafts/{draft}/session/stages", {"running": True})
    assert server.get("/resources/schemas/schemas") == ["t-value"]
    registry.authorization = "another"
    assert run_job(server, by_resource)["status"] == "failed"

    values = {"workspace": ["default"], "resource": ["schemas"], "topic": ["t"]}
    values |= {name: [each["id"] for each in server.get(f"/{name}s")] for name in ["draft", "job"]}
    for template, operations in server.get("/api/openapi.json")["paths"].items():
        paths = [template] if "get" in operations else []
        for name, choices in values.items():
            paths = {path.replace(f"{{{name}}}", choice) for path in paths for choice in choices}
        for path in paths:
            server.send("GET", path)
    server.kill()

    places = dict(enumerate(each.body for each in server.replies))
    for path in [*server.data.rglob("*"), server.log_path]:
        # The sessions' workers are still winding down.
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            places[str(path)] = path.read_bytes()
    assert str(server.data / "penstock.db") in places
    spellings = [SECRET.encode(), base64.b64encode(f"u:{SECRET}".encode())]
    assert [place for place, content in places.items() if any(each in content for each in spellings)] == []
