"""What all inputs and outputs of messages share, tried on the hub."""

import gzip
import io
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pytest
from format_support import every_split
from hub_support import messages
from live_support import LiveJob
from message_support import as_bytes, read, reading, reasons, record, run, send, sent, write
from registry_server import datum


def container(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


@every_split
def test_a_bad_message_costs_no_other(penstock, split):
    send(penstock, [b'{"a":1}', b'{"a":', b"2}", b'[{"a":3},{"a":4}]', b"\xff\n\xfe"])
    result = read(penstock, *split, status=3, sql="SELECT a, _offset AS o, _partition AS p, _topic AS t FROM t")
    assert [list(row.values()) for row in result.rows] == [[1, 0, 0, "t"], [3, 3, 0, "t"], [4, 3, 0, "t"]]
    assert "t partition 0, offset 1" in result.stderr
    assert [(reject["source"], reject["offset"]) for reject in penstock.rows("rejects.jsonl")] == [
        ("t partition 0", offset) for offset in (1, 2, 4)
    ]


def test_json_passes_through_unchanged(penstock):
    line = '{"n":9007199254740993,"price":1.50,"zip":"00501"}'
    penstock.write("one.jsonl", line)
    write(penstock, "one.jsonl")
    assert sent(penstock) == [line.encode()]
    assert read(penstock).stdout == line + "\n"


def test_compressed_values(penstock):
    send(penstock, [gzip.compress(b'{"a":1}\n{"a":2}\n'), b'{"a":3}'])
    assert read(penstock, compression="gzip", status=3).rows == [{"a": 1}, {"a": 2}]


def test_csv_with_a_header(penstock):
    write(penstock, [{"a": 1, "b": "x,y"}, {"b": "", "c": None}], format="csv")
    assert sent(penstock) == [b'a,b\r\n1,"x,y"', b'b,c\r\n"",']
    assert read(penstock, format="csv").rows == [{"a": "1", "b": "x,y"}, {"b": "", "c": None}]


def test_csv_with_declared_fields(penstock):
    options = {"format": "csv", "header": False, "delimiter": ";", "fields": {"a": "int", "b": "string"}}
    write(penstock, [{"a": 1, "b": "x"}, {"b": "y", "a": 2}], other_fields="drop", **options)
    assert sent(penstock) == [b"1;x", b"2;y"]
    assert read(penstock, **options).rows == [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
    assert "header: false" in read(penstock, format="csv", status=3).stderr


def test_text_is_one_field(penstock):
    write(penstock, [{"line": "one\ntwo"}, {"a": 1, "b": 2}, {"n": 3}], format="text", status=3)
    assert read(penstock, format="text").rows == [{"text": "one\ntwo"}, {"text": "3"}]


def test_keys_and_headers(penstock):
    rows = [{"id": 7, "who": "x", "d": 1}, {"id": None, "d": 1}, {"id": 8, "d": 0}]
    write(penstock, rows, key="id / d", headers={"who": "who", "kind": "'call'"}, status=3)
    assert [(m["key"], m["headers"]) for m in messages(penstock, "t")] == [
        ("7", {"who": "x", "kind": "call"}),
        (None, {"kind": "call"}),
    ]
    assert reasons(penstock) == ["the key: division by zero"]
    got = read(penstock, sql="SELECT _key AS k, _headers.who AS b FROM t").rows
    assert got == [{"k": "7", "b": "x"}, {"k": None, "b": None}]


def test_a_key_is_masked_with_its_field(penstock):
    write(penstock, [{"card": "4111"}], key="card")
    flow = reading()
    flow["steps"] = {"masked": {"type": "mask", "from": "t", "fields": ["card"]}}
    flow["outputs"] = {
        "keyed": {"type": "hub", "from": "masked", "topic": "keyed", "key": "card", "headers": {"h": "card"}},
        "plain": {"type": "hub", "from": "masked", "topic": "plain"},
    }
    run(penstock, flow)
    assert [m["key"] for topic in ("keyed", "plain") for m in messages(penstock, topic)] == ["xxxx", None]
    assert "4111" not in json.dumps(messages(penstock, "keyed")[0] | {"time": None})


def test_a_row_too_large_for_a_message_is_rejected(penstock):
    rows = [{"a": "x" * 10}, {"a": "x" * 600}, {"a": "y"}]
    write(penstock, rows, "--set", "max_record_size=1000", key="a", status=3)
    assert len(sent(penstock)) == 2
    assert "the output takes at most" in reasons(penstock)[0]


def test_metadata(penstock):
    send(penstock, [b'[{"a":1},{"a":1}]', b'{"PartitionId":"mine"}'], ("trace.id", [b"7", None]))
    paths = {"id": "EventId", "trace": "User.[trace.id]", "user": "User", "hub": "EventHub", "blob": "BlobName"}
    paths |= {"offset": "[EventHub].[offset]"}
    columns = ", ".join(f"GetMetadataPropertyValue(t, '{path}') AS [{name}]" for name, path in paths.items())
    sql = f"SELECT {columns}, PartitionId, EventEnqueuedUtcTime AS enqueued, _timestamp AS stamp FROM t"
    result = read(penstock, sql=sql)
    first, second, third = result.rows
    assert "No row has" not in result.stderr
    assert read(penstock, "--set", "batch_size=1", sql=sql).rows == result.rows
    assert len({uuid.UUID(row["id"]) for row in result.rows}) == 3
    assert (second["trace"], second["user"], third["trace"], third["blob"]) == ("7", {"trace.id": "7"}, None, None)
    assert [(row["offset"], row["PartitionId"]) for row in result.rows] == [(0, 0), (0, 0), (1, "mine")]
    assert first["enqueued"] == first["stamp"] == first["hub"]["EventEnqueuedUtcTime"]
    assert read(penstock).rows[0] == {"a": 1}


def test_a_live_job_soon_warns_of_a_misspelled_name(penstock):
    write(penstock, [{"severity": 1}] * 100)
    with LiveJob(penstock, "query", "SELECT severty FROM t", "-i", "hub://t") as job:
        job.wait_until(lambda: "Did you mean 'severity'" in job.stderr)
        job.stop()


def test_avro_containers(penstock):
    old, new = record(a="int"), record(a="long", b="string")
    whole = container(new, [{"a": 3, "b": "x"}], codec="deflate")
    send(penstock, [container(old, [{"a": 1}, {"a": 2}]), b"{}", whole[:-3], whole[:30], whole])
    assert read(penstock, format="avro", status=3).rows == [{"a": 1}, {"a": 2}, {"a": 3, "b": "x"}]
    assert len(reasons(penstock)) == 3
    reader = json.dumps(record(b=("string", "none")))
    assert [row["b"] for row in read(penstock, reader_schema=reader, status=3).rows] == ["none", "none", "x"]


def test_avro_with_no_schema_is_written_in_containers(penstock):
    rows = [{"a": 1, "b c": {"d": [1.5, None]}}, {"a": "text", "b c": None}]
    write(penstock, rows, format="avro")
    assert [next(fastavro.reader(io.BytesIO(value)))["a"] for value in sent(penstock)] == [1, "text"]
    assert read(penstock, format="avro").rows == rows


def logical(kind, name, /, **rest):
    return {"type": kind, "logicalType": name} | rest


MONEY = logical("bytes", "decimal", precision=6, scale=2)
MILLIS = logical("long", "timestamp-millis")
SUIT = {"type": "enum", "name": "Suit", "symbols": ["hearts", "spades"]}
GUID = "00112233-4455-6677-8899-aabbccddeeff"

# An Avro type, a value as JSON, and what fastavro then reads.
FITS = [
    ("int", "-2147483648", -(2**31)),
    ("long", '"42"', 42),
    ("long", "3.0", 3),
    ("double", "7", 7.0),
    ("float", "0.5", 0.5),
    ("string", "1.50", "1.50"),
    ("boolean", '"TRUE"', True),
    ("bytes", '"é"', "é".encode()),
    (MONEY, "-12.3", Decimal("-12.30")),
    (MONEY, '"9999.990"', Decimal("9999.99")),
    (MONEY, "1e2", Decimal(100)),
    (MONEY | {"type": "fixed", "name": "Wide", "size": 20}, "-1", Decimal(-1)),
    (MILLIS, '"1969-12-31T23:59:59.9995Z"', datetime(1969, 12, 31, 23, 59, 59, 999000, UTC)),
    (MILLIS, "1500", datetime(1970, 1, 1, 0, 0, 1, 500000, UTC)),
    (logical("int", "date"), '"2024-02-29"', date(2024, 2, 29)),
    (logical("long", "time-micros"), '"13:05:00.25"', time(13, 5, 0, 250000)),
    (logical("fixed", "uuid", name="Guid", size=16), f'"{GUID}"', uuid.UUID(GUID).bytes),
    (SUIT, '"spades"', "spades"),
    (["null", "long", "string"], '"12"', "12"),
    (["null", "string", "int", "long"], "4294967296", 2**32),
    (["null", "long"], '"12"', 12),
    ({"type": "array", "items": ["null", "int"]}, "[1,null]", [1, None]),
    ({"type": "map", "values": "long"}, '{"x":1,"X":2}', {"x": 1, "X": 2}),
    ([record("A", a="int"), record("B", b="int")], '{"B":1}', {"b": 1}),
    (record("C", a=("bytes", "\u00ff"), b=["int", "null"]), '{"extra":null}', {"a": b"\xff", "b": None}),
]
MISFITS = [
    ("int", "2147483648"),
    ("long", "1.5"),
    ("long", "9223372036854775808"),
    ("long", '"secret"'),
    ("long", "true"),
    ("long", "null"),
    ("float", "1e39"),
    ("string", "[1]"),
    ("boolean", "2"),
    (MONEY, "1.234"),
    (MONEY, "10000"),
    (MILLIS, '"secret"'),
    (SUIT, '"secret"'),
    ({"type": "fixed", "name": "Two", "size": 2}, '"secret"'),
    ({"type": "array", "items": "int"}, '[1,"secret"]'),
    (record("A", a="int"), "{}"),
    (record("B", a="int"), '{"a":1,"b":2}'),
]


def test_values_are_converted_to_a_given_schema(penstock):
    schema = record(**{f"f{i}": case[0] for i, case in enumerate(FITS)})
    penstock.write("row.jsonl", "{" + ",".join(f'"f{i}":{case[1]}' for i, case in enumerate(FITS)) + "}")
    penstock.write("schema.avsc", json.dumps(schema))
    write(penstock, "row.jsonl", schema="schema.avsc")
    (value,) = sent(penstock)
    got = fastavro.schemaless_reader(io.BytesIO(value), schema)
    got = [each.bytes if isinstance(each, uuid.UUID) else each for each in got.values()]
    assert [(each, type(each)) for each in got] == [(case[2], type(case[2])) for case in FITS]

    flow = reading(schema="schema.avsc")
    flow["outputs"]["out"] = {"type": "hub", "from": "query", "topic": "again", "schema": "schema.avsc"}
    run(penstock, flow)
    assert [as_bytes(message["value"]) for message in messages(penstock, "again")] == [value]


def test_a_value_that_does_not_fit_rejects_its_row(penstock):
    schema = record(**{f"f{i}": record(f"W{i}", v=kind) for i, (kind, _) in enumerate(MISFITS)})
    for field in schema["fields"]:
        field["type"] = ["null", field["type"]]
    penstock.write("rows.jsonl", "".join(f'{{"f{i}":{{"v":{case[1]}}}}}\n' for i, case in enumerate(MISFITS)) + "{}")
    result = write(penstock, "rows.jsonl", "--set", "max_rejects=100%", schema=json.dumps(schema), status=3)
    assert sent(penstock) == [bytes(len(MISFITS))]
    assert all(f"'f{i}.v" in reason for i, reason in zip(range(len(MISFITS)), reasons(penstock), strict=True))
    assert "secret" not in result.stderr + "".join(reasons(penstock))


def test_bare_avro_must_be_exactly_one_datum(penstock):
    schema = record(a="string")
    whole = datum(schema, {"a": "abc"})
    send(penstock, [whole[:-1], whole, whole + whole])
    assert read(penstock, schema=json.dumps(schema), status=3).rows == [{"a": "abc"}]
    assert len(reasons(penstock)) == 2


URL = "http://127.0.0.1:1"


def test_a_connections_registry_is_only_for_its_topics_of_avro(penstock):
    write(penstock, [{"a": 1}], connection={"type": "hub", "registry": URL}, format="json")
    assert sent(penstock) == [b'{"a":1}']


@pytest.mark.parametrize(
    ("act", "options", "complaint"),
    [
        (read, {"format": "json", "registry": URL}, "are for Avro"),
        (read, {"delimiter": ";"}, "format: csv"),
        (read, {"framing": "confluent"}, "needs a registry"),
        (read, {"framing": "bare"}, "needs a schema"),
        (read, {"schema": "{}"}, "schema is not valid"),
        (read, {"registry": URL, "subject": "s"}, "framing: bare"),
        (read, {"registry": "127.0.0.1:1"}, "must start with http"),
        (read, {"registry": "http://me:word@127.0.0.1:1"}, "'user' and 'password'"),
        (read, {"registry": {"url": URL, "api": "cloudera"}, "framing": "confluent"}, "does not go with"),
        (read, {"registry": {"url": URL, "user": "me", "token": "t"}}, "more than one way"),
        (write, {"format": "csv", "header": False}, "other_fields: drop"),
        (write, {"schema_id_in_header": True}, "no schema id"),
    ],
)
def test_options_that_cannot_work(penstock, act, options, complaint):
    args = [[{"a": 1}]] if act is write else []
    assert complaint in act(penstock, *args, status=2, **options).stderr
