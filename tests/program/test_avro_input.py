"""Reading Avro files that fastavro wrote, and ones made by hand."""

import io
import json
import random
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pytest
from format_support import Container, avro_bytes, every_split, record, select, zigzag

EVENT = {"n": "long", "t": "string"}
EVENTS = [{"n": n, "t": f"é{n}" * (n % 9)} for n in range(3000)]


def events(codec="null"):
    return Container.parse(avro_bytes(EVENT, EVENTS, sync_interval=2000, codec=codec))


def logical(kind, name, /, **more):
    return {"type": kind, "logicalType": name, **more}


@every_split
@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2", "xz", "snappy", "zstandard"])
def test_codecs(penstock, codec, split):
    file = events().recoded(codec) if codec in ("snappy", "zstandard") else events(codec)
    penstock.write("in.avro", file.bytes())
    assert select(penstock, "in.avro", *split).rows == EVENTS
    assert select(penstock, "in.avro", *split, sql="SELECT T FROM i WHERE n = 2998").rows == [{"T": "é2998"}]


def test_rows_of_compressed_blocks_keep_their_order_through_a_sort(penstock):
    rows = [{"a": n // 20_000, "b": n % 3} for n in range(40_000)]
    for name in ("in/1.avro", "in/2.avro"):
        penstock.write(name, avro_bytes({"a": "int", "b": "int"}, rows, codec="bzip2"))
    result = select(penstock, "in", "--threads", "4", sql="SELECT * FROM i ORDER BY a DESC")
    assert result.rows == sorted(rows * 2, key=lambda row: -row["a"])


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (["null", "int"], 2, "2"),
        (["null", "int"], None, "null"),
        (["int", "string", record("R", x="int")], {"x": 1}, '{"x":1}'),
        ("boolean", True, "true"),
        ("long", -(2**63), "-9223372036854775808"),
        ("float", 0.1, "0.1"),
        ("double", 0.1, "0.1"),
        ("bytes", b"\x00\xff", '"AP8="'),
        ({"type": "fixed", "name": "F", "size": 2}, b"ab", '"YWI="'),
        ({"type": "enum", "name": "E", "symbols": ["A", "B"]}, "B", '"B"'),
        ({"type": "array", "items": ["null", {"type": "array", "items": "int"}]}, [[1], None, []], "[[1],null,[]]"),
        ({"type": "map", "values": "long"}, {"é": 1, "b": 2}, '{"é":1,"b":2}'),
        (logical("bytes", "decimal", precision=6, scale=2), Decimal("-12.34"), "-12.34"),
        (logical("fixed", "decimal", name="D", size=5, precision=9, scale=3), Decimal("0.010"), "0.010"),
        (logical("bytes", "decimal", precision=60, scale=1), Decimal("-" + "9" * 50 + ".5"), "-" + "9" * 50 + ".5"),
        (logical("int", "date"), date(1969, 12, 31), '"1969-12-31"'),
        (logical("long", "timestamp-millis"), 1500, '"1970-01-01T00:00:01.5000000Z"'),
        (logical("long", "timestamp-micros"), datetime(9999, 1, 2, tzinfo=UTC), '"9999-01-02T00:00:00.0000000Z"'),
        (logical("long", "timestamp-nanos"), -1, '"1969-12-31T23:59:59.9999999Z"'),
        (logical("long", "local-timestamp-millis"), 1, '"1970-01-01T00:00:00.0010000Z"'),
        (logical("int", "time-millis"), time(13, 5, 0, 250_000), '"13:05:00.25"'),
        (logical("long", "time-micros"), time(0, 0), '"00:00:00"'),
        (logical("string", "uuid"), uuid.UUID(int=1), f'"{uuid.UUID(int=1)}"'),
        (logical("fixed", "uuid", name="U", size=16), bytes(range(16)), f'"{uuid.UUID(bytes=bytes(range(16)))}"'),
        (logical("long", "unheard-of"), 7, "7"),
    ],
)
def test_types(penstock, kind, value, text):
    penstock.write("in.avro", avro_bytes({"v": kind, "after": "int"}, [{"v": value, "after": 1}]))
    for sql in ("SELECT * FROM i", "SELECT v, after FROM i"):
        assert select(penstock, "in.avro", sql=sql).stdout == f'{{"v":{text},"after":1}}\n'


def test_decimal_bytes_and_sized_runs_of_items(penstock):
    schema = record("R", d=logical("bytes", "decimal", precision=6, scale=2), a={"type": "array", "items": "int"})
    items = zigzag(-2) + zigzag(2) + zigzag(1) + zigzag(2) + zigzag(1) + zigzag(3) + zigzag(0)
    penstock.write("in.avro", Container(schema, [(0, b""), (1, zigzag(2) + b"\xfb\x2e" + items)]).bytes())
    assert select(penstock, "in.avro").stdout == '{"d":-12.34,"a":[1,2,3]}\n'


def test_recursive_schema_in_a_namespace(penstock):
    schema = record("a.b.Link", n="int", next=["null", "Link"])
    row = None
    for n in range(20):
        row = {"n": n, "next": row}
    penstock.write("in.avro", avro_bytes(schema, [row]))
    assert select(penstock, "in.avro").rows == [row]
    assert "max_depth" in select(penstock, "in.avro", "--set", "max_depth=15", status=1).stderr


def test_a_schema_that_is_no_record_and_standard_input(penstock):
    data = Container('"long"', [(2, zigzag(5) + zigzag(6))]).bytes()
    assert select(penstock, "-", "--input-format", "avro", stdin=data).rows == [{"value": 5}, {"value": 6}]


def test_resolution_agrees_with_fastavro(penstock):
    suit = {"type": "enum", "name": "Suit", "symbols": ["A", "B", "C"]}
    inner = record("Old", gone={"type": "array", "items": "string"}, x="int", y="string")
    writer = record("Row", i="int", f="float", s="bytes", u=["int", "null"], old="long", e=suit, r=inner, drop="string")
    new_inner = record("New", y="string", x=["null", "double"], z="int") | {"aliases": ["Old"]}
    new_inner["fields"][2]["default"] = 9
    reader = record("Row", r=new_inner, i="long", f="double", s="string", u=["null", "long"])
    reader["fields"] += [
        {"name": "renamed", "type": "long", "aliases": ["old"]},
        {"name": "e", "type": suit | {"symbols": ["B", "A"], "default": "A"}},
        {"name": "list", "type": {"type": "array", "items": "double"}, "default": [1.5, 2]},
        {"name": "none", "type": ["null", "int"], "default": None},
        {"name": "map", "type": {"type": "map", "values": "boolean"}, "default": {"k": True}},
    ]
    base = {"i": 1, "f": 0.5, "s": b"s", "old": 3, "r": {"gone": ["g"], "x": 4, "y": "y"}, "drop": "d"}
    data = avro_bytes(writer, [base | {"u": 2, "e": "B"}, base | {"u": None, "e": "C"}])
    penstock.write("in.avro", data)
    penstock.write("reader.avsc", json.dumps(reader))
    expected = list(fastavro.reader(io.BytesIO(data), reader))
    rows = select(penstock, "in.avro", "--input-option", "reader_schema=reader.avsc").rows
    assert rows == expected
    assert list(rows[0]) == [field["name"] for field in reader["fields"]]
    inline = f"reader_schema={json.dumps(reader)}"
    assert (
        select(penstock, "in.avro", "--input-option", inline, sql="SELECT list, renamed FROM i").rows
        == [{"list": [1.5, 2], "renamed": 3}] * 2
    )


@pytest.mark.parametrize(
    ("reader", "status", "message"),
    [
        (record("Row", n="int"), 1, "'n' was written as long, and cannot be read as int"),
        (record("Row", other="int"), 1, "'other' was not written, and has no default"),
        (record("Row", n="Missing"), 2, "the type 'Missing' is not defined"),
    ],
)
def test_reader_schemas_that_do_not_fit(penstock, reader, status, message):
    penstock.write("in.avro", events().bytes())
    option = f"reader_schema={json.dumps(reader)}"
    assert message in select(penstock, "in.avro", "--input-option", option, status=status).stderr


def test_a_branch_that_the_reader_lacks_rejects_its_row(penstock):
    penstock.write("in.avro", avro_bytes({"v": ["null", "int"]}, [{"v": 1}, {"v": None}, {"v": 3}]))
    result = select(
        penstock, "in.avro", "--input-option", f"reader_schema={json.dumps(record('Row', v='int'))}", status=3
    )
    assert result.rows == [{"v": 1}, {"v": 3}]


def test_a_bad_value_rejects_its_row_only_if_it_is_read(penstock):
    penstock.write(
        "in.avro",
        avro_bytes({"n": "int", "x": "double"}, [{"n": n, "x": float(x)} for n, x in enumerate(["1", "nan", "3"])]),
    )
    result = select(penstock, "in.avro", status=3)
    assert [row["n"] for row in result.rows] == [0, 2]
    assert "cannot read 'x': the number is NaN or infinite" in result.stderr
    assert len(select(penstock, "in.avro", sql="SELECT n FROM i").rows) == 3


def test_a_row_that_a_step_rejects_is_kept_readable(penstock):
    penstock.write("in.avro", avro_bytes({"t": "string"}, [{"t": "1"}, {"t": "x"}, {"t": "3"}]))
    select(penstock, "in.avro", "--rejects", "bad.jsonl", sql="SELECT CAST(t AS bigint) AS n FROM i", status=3)
    assert [row["raw"] for row in penstock.rows("bad.jsonl")] == ['{"t":"x"}']


DAMAGE = {
    "count too high": lambda count, data, marker: [count + 1, data, marker],
    "count too low": lambda count, data, marker: [count - 1, data, marker],
    "count negative": lambda _, data, marker: [-5, data, marker],
    "count huge": lambda _, data, marker: [2**62, data, marker],
    "bytes": lambda count, data, marker: [count, data[:20] + b"\xff" * 40 + data[60:], marker],
    "marker": lambda count, data, marker: [count, data, marker[::-1]],
}


@every_split
@pytest.mark.parametrize("codec", ["null", "snappy"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_block_is_rejected_and_its_neighbours_go_on(penstock, damage, codec, split):
    file = events().recoded(codec)
    before, lost = sum(block[0] for block in file.blocks[:3]), file.blocks[3][0]
    file.blocks[3] = DAMAGE[damage](*file.blocks[3])
    penstock.write("in.avro", file.bytes())
    result = select(penstock, "in.avro", "--rejects", "bad.jsonl", *split, status=3)
    assert result.rows == EVENTS[:before] + EVENTS[before + lost :]
    (reject,) = penstock.rows("bad.jsonl")
    assert reject["reason"].startswith("damaged Avro block")
    assert reject["offset"] == len(Container(file.schema, file.blocks[:3], codec).bytes())


@every_split
@pytest.mark.parametrize("size", [2**60, 10**6, -1, 3])
def test_a_wrong_size_loses_one_block(penstock, size, split):
    file = events()
    count, data, _ = file.blocks[0]
    head = zigzag(count) + zigzag(len(data))
    penstock.write("in.avro", file.bytes().replace(file.MARKER + head, file.MARKER + zigzag(count) + zigzag(size), 1))
    assert select(penstock, "in.avro", *split, status=3).rows == EVENTS[count:]


def test_truncated_files(penstock):
    file = events()
    penstock.write("cut.avro", file.bytes()[:-20])
    result = select(penstock, "cut.avro", status=3)
    assert result.rows == EVENTS[: -file.blocks[-1][0]]
    assert "the file ends within it" in result.stderr
    for size in (0, 3, 50):
        penstock.write("cut.avro", file.bytes()[:size])
        assert "header of cut.avro is damaged or cut short" in select(penstock, "cut.avro", status=1).stderr
    penstock.write("other.avro", '{"a":1}')
    assert "not an Avro container file" in select(penstock, "other.avro", status=1).stderr


def doubling(levels):
    kind = record("L0")
    for level in range(1, levels):
        kind = record(f"L{level}", a=kind, b=f"L{level - 1}")
    return kind


@pytest.mark.parametrize(
    "file",
    [
        Container(record("R", v={"type": "array", "items": "null"}), [(1, zigzag(2**62) + zigzag(0))]),
        Container(record("R", v={"type": "array", "items": "null"}), [(1, zigzag(10**5) * 10**4 + zigzag(0))]),
        Container(record("R", v="string"), [(1, zigzag(2**62))]),
        Container(record("R", v="R"), [(1, b"")]),
        Container(record("R"), [(2**62, b"")]),
        Container(doubling(60), [(1, b"")]),
        Container(record("R", v="bytes"), [(1, zigzag(2**27) + bytes(2**27))]).recoded("zstandard"),
    ],
    ids=["count", "counts", "size", "endless", "rows", "doubling", "bomb"],
)
def test_hostile_sizes_and_counts_are_refused_quickly(penstock, file):
    penstock.write("in.avro", file.bytes())
    result = select(penstock, "in.avro", "--set", "max_record_size=8MiB", status=1, timeout=20)
    assert "damaged Avro block" in result.stderr


def test_random_damage_never_crashes(penstock):
    fields = {"a": {"type": "array", "items": ["null", "string"]}, "m": {"type": "map", "values": "double"}}
    data = avro_bytes(fields, [{"a": ["x", None], "m": {"k": 1.5}}] * 50, sync_interval=100, sync_marker=b"m" * 16)
    generator = random.Random(1)
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[generator.randrange(len(data))] = generator.randrange(256)
        penstock.write("in.avro", bytes(damaged))
        result = select(penstock, "in.avro", status=None)
        assert result.status in (0, 1, 3)
        assert len(result.rows) <= 50
