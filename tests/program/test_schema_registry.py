"""Avro messages whose schemas are in a registry."""

import base64
import json
import ssl
import subprocess

import pytest
from format_support import every_split
from hub_support import messages
from live_support import LiveJob
from message_support import as_bytes, read, reading, reasons, record, run, send, sent, write
from registry_server import Registry, datum

OLD = record(host="string", severity="int")
NEW = record(host="string", severity="long", tag=(["null", "string"], None))
ROW = {"host": "a", "severity": 2}


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def reach(registry, framing):
    return {"registry": registry.url if framing == "confluent" else registry.cloudera_url, "framing": framing}


@every_split
def test_each_message_is_read_by_its_own_schema(penstock, registry, split):
    old, new = registry.register("t-value", OLD), registry.register("t-value", NEW)
    rows = [{"host": "a", "severity": n} | ({"tag": "x"} if n % 2 else {}) for n in range(3000)]
    send(penstock, [(new if "tag" in row else old).encode(row) for row in rows])
    assert read(penstock, *split, registry=registry.url).rows == rows
    assert sorted(registry.requests) == [("GET", "/schemas/ids/100"), ("GET", "/schemas/ids/101")]


def test_a_reader_schema_converts_all_that_fit(penstock, registry):
    other = registry.register("other", record(n="int"))
    send(penstock, [other.encode({"n": 1}), registry.register("t-value", OLD).encode(ROW)])
    assert read(penstock, registry=registry.url, reader_schema=json.dumps(NEW), status=3).rows == [ROW | {"tag": None}]
    assert "'host' was not written" in reasons(penstock)[0]


def test_a_schema_may_use_the_types_of_other_subjects(penstock, registry):
    point = registry.register("point", record("geo.Point", x="int"))
    line = registry.register("line", record("geo.Line", end="Point"))
    trip = registry.register("t-value", record(path="geo.Line", home="geo.Point"))
    line.references, trip.references = [point], [line, point]
    row = {"path": {"end": {"x": 1}}, "home": {"x": 2}}
    write(penstock, [row], registry=registry.url)
    assert sent(penstock) == [trip.prefix() + b"\2\4"]
    assert read(penstock, registry=registry.url).rows == [row]


def test_all_of_clouderas_protocols_are_read(penstock, registry):
    registry.register("a/b c?", NEW)
    version = registry.register("a/b c?", OLD)
    send(penstock, [version.encode(ROW, f) for f in ("cloudera_1", "cloudera_2", "cloudera_3", "confluent")])
    assert read(penstock, registry={"url": registry.cloudera_url, "api": "cloudera"}, status=3).rows == [ROW] * 3
    assert "no schema id" in reasons(penstock)[0]


@pytest.mark.parametrize(
    ("framing", "header", "form"),
    [("confluent", "__value_schema_id", "guid"), ("cloudera", "value.schema.version.id", "cloudera_3")],
)
def test_the_id_may_be_in_a_header(penstock, registry, framing, header, form):
    version = registry.register("t", OLD)
    send(penstock, [datum(OLD, ROW), version.encode(ROW, form)], (header, [version.prefix(form), None]))
    assert read(penstock, **reach(registry, framing)).rows == [ROW, ROW]


@pytest.mark.parametrize(("api", "subject"), [("confluent", "t-value"), ("cloudera", "t")])
def test_bare_datums_by_subject(penstock, registry, api, subject):
    options = {"registry": {"url": reach(registry, api)["registry"], "api": api}, "framing": "bare"}
    # Each starts as a framed message would.
    schema = record(priority="int", text="string")
    rows = [{"priority": priority, "text": "long enough for an id"} for priority in (0, 1)]
    send(penstock, [datum(schema, row) for row in rows])
    assert f"has no subject '{subject}'" in read(penstock, status=1, **options).stderr
    registry.register(subject, schema)
    assert read(penstock, **options).rows == rows
    registry.register(subject, record(n="int"))
    assert read(penstock, subject=subject, version=1, **options).rows == rows


@pytest.mark.parametrize(("framing", "kind"), [("confluent", "bytes"), ("cloudera_3", "string")])
def test_a_lone_value_has_no_length(penstock, registry, framing, kind):
    write(penstock, [{"value": "abc"}], schema=f'"{kind}"', **reach(registry, framing))
    assert sent(penstock) == [registry.versions[0].prefix(framing) + b"abc"]
    assert read(penstock, **reach(registry, framing)).rows == [{"value": "abc" if kind == "string" else "YWJj"}]


def test_an_unknown_id_rejects_only_its_messages(penstock, registry):
    good = registry.register("t-value", OLD).encode(ROW)
    send(penstock, [b"\0\0\0\0\7" + good[5:]] * 50 + [b"\0\xff\0\0\0", b"\0\0", b'{"a":1}', good[:-1], good])
    assert read(penstock, registry=registry.url, status=3).rows == [ROW]
    assert len(reasons(penstock)) == 54
    assert reasons(penstock)[0] == "the registry does not have the schema with the id 7"
    assert registry.requests.count(("GET", "/schemas/ids/7")) < 10


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((404, {"error_code": 404}), "Check its URL"),
        ((200, "a home page"), "Check its URL"),
        ((403, {}), "refuses to give schemas"),
        ((200, "x" * 17_000_000), "is over 16"),
    ],
    ids=["no-such-path", "no-registry", "forbidden", "huge"],
)
def test_a_registry_that_cannot_serve_fails_the_job(penstock, registry, answer, complaint):
    send(penstock, [registry.register("t-value", OLD).encode(ROW)])
    registry.answer = answer
    result = read(penstock, registry=registry.url, status=1)
    assert complaint in result.stderr
    assert "rejected" not in result.stderr


def test_a_redirect_is_not_followed(penstock, registry):
    send(penstock, [registry.register("t-value", OLD).encode(ROW)])
    with Registry() as elsewhere:
        registry.answer = (307, elsewhere.url + "/schemas/ids/100")
        assert "redirected" in read(penstock, registry={"url": registry.url, "token": "t"}, status=1).stderr
        assert not elsewhere.requests


def test_an_outage_delays_rows_and_loses_none(penstock, registry):
    send(penstock, [registry.register("t-value", OLD).encode(ROW)])
    flow = {"penstock": 1, "name": "live"} | reading(registry=registry.url, bounded=False)
    penstock.write("live.flow.yaml", json.dumps(flow))
    registry.answer = (503, {})
    with LiveJob(penstock, "run", "live.flow.yaml") as job:
        job.wait_until(lambda: "is unavailable" in job.stderr)
        job.stop(status=1)
        assert not job.rows
    with LiveJob(penstock, "run", "live.flow.yaml") as job:
        job.wait_until(lambda: "is unavailable" in job.stderr)
        registry.answer = None
        job.wait_until(lambda: job.rows == [ROW])
        job.stop()
        assert "available again" in job.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"user": "me", "password": "${secret}"}, "Basic " + base64.b64encode(b"me:s3:cr@t").decode()),
        ({"token": "${secret}"}, "Bearer s3:cr@t"),
    ],
)
def test_signing_in(penstock, registry, options, expected):
    send(penstock, [registry.register("t-value", OLD).encode(ROW)])
    registry.authorization = expected
    flow = {"parameters": {"secret": {"sensitive": True}}} | reading(registry={"url": registry.url} | options)
    assert run(penstock, flow, "-p", "secret=s3:cr@t").rows == [ROW]
    refused = run(penstock, flow, "-p", "secret=mistyped", status=1).stderr
    assert "401" in refused
    assert "mistyped" not in refused


def test_a_private_authority_and_a_client_certificate(penstock):
    signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false -addext subjectAltName=IP:127.0.0.1"
    for name, options in [("ca", "-noenc"), ("server", f"-noenc {signed}"), ("me", f"-passout pass:word {signed}")]:
        line = f"openssl req -x509 -newkey ed25519 -subj /CN={name} -keyout {name}.key -out {name}.crt {options}"
        subprocess.run(line.split(), cwd=penstock.folder, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=penstock.folder / "ca.crt")
    tls.load_cert_chain(penstock.folder / "server.crt", penstock.folder / "server.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    with Registry(tls) as registry:
        send(penstock, [registry.register("t-value", OLD).encode(ROW)])
        client = {"url": registry.url, "certificate_file": "me.crt", "key_file": "me.key", "key_password": "word"}
        assert "'ca_file'" in read(penstock, registry=client, status=1).stderr
        client["ca_file"] = "ca.crt"
        assert "'key_password'" in read(penstock, registry=client | {"key_password": ""}, status=1).stderr
        assert read(penstock, registry=client).rows == [ROW]


@pytest.mark.parametrize("framing", ["confluent", "cloudera_1", "cloudera_2", "cloudera_3"])
def test_a_given_schema_is_registered_once(penstock, registry, framing):
    for _ in range(2):
        write(penstock, [ROW], schema=json.dumps(OLD), **reach(registry, framing))
    (version,) = registry.of("t-value" if framing == "confluent" else "t")
    assert sent(penstock) == [version.encode(ROW, framing)] * 2
    assert sum(method == "POST" and path.endswith("/versions") for method, path in registry.requests) == 1

    registry.frozen = True
    assert "Incompatible" in write(penstock, [ROW], schema=json.dumps(NEW), status=1, **reach(registry, framing)).stderr


def test_the_id_may_be_written_in_a_header(penstock, registry):
    version = registry.register("t-value", OLD)
    write(penstock, [ROW], registry=registry.url, schema_id_in_header=True)
    (message,) = messages(penstock, "t")
    assert as_bytes(message["value"]) == datum(OLD, ROW)
    assert as_bytes(message["headers"]["__value_schema_id"]) == version.prefix()


def test_rows_must_fit_the_subjects_schema(penstock, registry):
    old, new = registry.register("logs", OLD), registry.register("logs", NEW)
    rows = [{"SEVERITY": "2", "Host": "a"}, ROW | {"extra": 1}, {"host": "a"}, ROW | {"tag": "x"}]
    write(penstock, rows, registry=registry.url, subject="logs", status=3)
    assert reasons(penstock) == [
        "'extra' is not in the Avro schema",
        "'severity' is missing, where the Avro schema wants long",
    ]
    write(penstock, [ROW], registry=registry.url, subject="logs", version=1)
    assert sent(penstock) == [new.encode(ROW), new.encode(rows[-1]), old.encode(ROW)]
    assert len(registry.versions) == 2


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [without_nulls(inner) for inner in value] if isinstance(value, list) else value


@every_split
def test_a_derived_schema_grows_with_the_rows(penstock, registry, split):
    first = [{"a": None}, {"a": 1}, {"a": "2", "b": {"c": [1.5, {"d": True}]}}, {"a": 10**30}]
    later = [{"a": 3}, {"e": [], "b": {"f": {"c": "x"}}}]
    write(penstock, first, *split, registry=registry.url)
    write(penstock, later, *split, registry=registry.url)
    assert without_nulls([registry.decode(value) for value in sent(penstock)]) == without_nulls(first + later)
    # The last version reads what all the others wrote.
    got = read(penstock, registry=registry.url, reader_schema=registry.versions[-1].text).rows
    assert without_nulls(got) == without_nulls(first + later)

    count = len(registry.versions)
    registry.frozen = True
    write(penstock, [{"a": 4}, {"g": 1}, {"a": 5}], *split, registry=registry.url, status=3)
    assert "refuses the schema" in reasons(penstock)[0]
    assert (len(registry.versions), len(sent(penstock))) == (count, 8)


def test_names_that_never_repeat_do_not_flood_the_registry(penstock, registry):
    write(penstock, [{f"f{n}": n} for n in range(220)], registry=registry.url, status=3)
    assert len(registry.versions) == 200
    assert "set the output's 'schema'" in reasons(penstock)[0]
