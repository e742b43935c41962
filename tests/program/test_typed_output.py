"""Writing Avro and Parquet, whose columns get their types from the rows."""

import random
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from format_support import Container, convert, every_split, every_split_of_many_rows, read_avro, read_parquet, select

READERS = {"avro": read_avro, "parquet": read_parquet}
both = pytest.mark.parametrize("kind", READERS)


def read(penstock, name):
    return READERS[name.rsplit(".", 1)[1]](penstock.folder / name)


def read_all(penstock, folder):
    return [read(penstock, f"{folder}/{name}") for name in penstock.files(folder)]


def random_rows(count):
    generator = random.Random(1)

    def maybe(value):
        return None if generator.random() < 0.2 else value

    def several(make):
        return maybe([make() for _ in range(generator.randrange(4))])

    def point():
        return maybe(
            {"x": maybe(generator.random()), "tags": several(lambda: maybe(generator.choice(["", "é", "b" * 9])))}
        )

    return [
        {
            "id": n * 7919 - 2**40,
            "run": n // 100,
            "flag": maybe(n % 3 == 0),
            "unique": f"{generator.getrandbits(80):x}",
            "late": "same" if n < 25_000 else str(n),
            "points": several(point),
            "grid": several(lambda: several(lambda: maybe(generator.randrange(-9, 9)))),
        }
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def many_rows():
    return random_rows(45_000)


@both
@every_split_of_many_rows
def test_other_readers_and_we_get_equal_values(penstock, many_rows, kind, split):
    penstock.write("in.jsonl", many_rows)
    convert(penstock, "in.jsonl", f"out.{kind}", *split)
    assert read(penstock, f"out.{kind}") == many_rows
    assert select(penstock, f"out.{kind}", *split).rows == many_rows


@pytest.mark.parametrize(
    ("kind", "compression", "name"),
    [
        *(("avro", name, name) for name in ("deflate", "snappy", "bzip2", "xz")),
        ("avro", "zstd", "zstandard"),
        ("avro", "none", "null"),
        ("avro", None, "deflate"),
        *(("parquet", name, name.upper()) for name in ("gzip", "zstd")),
        ("parquet", "none", "UNCOMPRESSED"),
        ("parquet", None, "SNAPPY"),
    ],
)
def test_codecs(penstock, kind, compression, name):
    rows = random_rows(300)
    penstock.write("in.jsonl", rows)
    convert(
        penstock, "in.jsonl", f"out.{kind}", *(["--output-option", f"compression={compression}"] if compression else [])
    )
    path = penstock.folder / f"out.{kind}"
    if kind == "avro":
        assert Container.parse(path.read_bytes()).codec == name
    else:
        assert pq.read_metadata(path).row_group(0).column(0).compression == name
    assert read(penstock, path.name) == rows


@both
@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        ("1 null 9007199254740993", [1, None, 9007199254740993]),
        ("1 2.5 1e300 0.30000000000000004 0.10000000000000001", [1.0, 2.5, 1e300, 0.30000000000000004, 0.1]),
        ("9007199254740993 1.50", [Decimal("9007199254740993.00"), Decimal("1.50")]),
        ("-123456789012345678901234 1", [Decimal("-123456789012345678901234"), Decimal(1)]),
        ("0.1234567890123456789012 -1.5", [Decimal("0.1234567890123456789012"), Decimal("-1.5")]),
        ("null null", [None, None]),
        ("[] [null] null", [[], [None], None]),
        ('{} {"a":1} {"b":[],"A":2.5}', [{"a": None, "b": None}, {"a": 1.0, "b": None}, {"a": 2.5, "b": []}]),
    ],
)
def test_types_widen_exactly(penstock, kind, spelled, expected):
    for order in (1, -1):
        penstock.write("in.jsonl", "".join(f'{{"v":{text}}}\n' for text in spelled.split()[::order]))
        convert(penstock, "in.jsonl", f"out.{kind}")
        values = [row["v"] for row in read(penstock, f"out.{kind}")][::order]
        if order == 1 or "A" not in spelled:
            assert [(type(value), value) for value in values] == [(type(value), value) for value in expected]


@both
def test_typed_values_keep_their_types(penstock, kind):
    row = {"f": 0.5, "d": Decimal("-12.340"), "day": date(1969, 1, 2), "t": datetime(1, 1, 2, tzinfo=UTC), "b": b"\xff"}
    table = pa.Table.from_pylist([row])
    pq.write_table(table.set_column(0, "f", pa.array([0.5], pa.float32())), penstock.folder / "in.parquet")
    convert(penstock, "in.parquet", f"out.{kind}")
    assert read(penstock, f"out.{kind}") == [row]
    assert select(penstock, f"out.{kind}").stdout == select(penstock, "in.parquet").stdout


@both
def test_times_keep_their_ticks_and_cells_are_text(penstock, kind):
    penstock.write("in.csv", "zip,t\n00501,2024-01-01T00:00:00.0000001Z\n10001,\n")
    convert(penstock, "in.csv", f"out.{kind}", sql="SELECT zip, CAST(t AS datetime) AS t FROM i ORDER BY zip")
    expected = [{"zip": "00501", "t": "2024-01-01T00:00:00.0000001Z"}, {"zip": "10001", "t": None}]
    assert select(penstock, f"out.{kind}").rows == expected
    if kind == "parquet":
        assert pq.read_schema(penstock.folder / "out.parquet").types == [pa.string(), pa.timestamp("ns", "UTC")]


def test_parquet_statistics(penstock):
    rows = [
        {"i": n - 3, "x": n / 2 - 1, "t": text} for n, text in enumerate(["shared prefix b", "é", "shared prefix a"])
    ]
    penstock.write("in.jsonl", [*rows, {}])
    convert(penstock, "in.jsonl", "out.parquet")
    group = pq.read_metadata(penstock.folder / "out.parquet").row_group(0)
    found = [(s.min, s.max, s.null_count) for s in (group.column(i).statistics for i in range(3))]
    assert found == [(-3, -1, 1), (-1.0, 0.0, 1), ("shared prefix a", "é", 1)]


@both
@every_split_of_many_rows
def test_a_single_file_gets_columns_and_types_that_come_late(penstock, kind, split):
    filler = "x" * 4000
    rows = [{"n": n, "big": n + 0.5, "later": None, "r": {}, "t": filler} for n in range(9000)]
    rows[4500] = {"t": "", "new": [1], "n": 0.25, "big": 0, "later": None, "r": {}}
    rows[-1] |= {"later": "now", "big": 10**20, "r": {"in": True}}
    penstock.write("in.jsonl", rows)
    convert(penstock, "in.jsonl", f"out.{kind}", *split)
    written = read(penstock, f"out.{kind}")
    assert written == [{"new": None} | row | {"r": {"in": None} | row["r"]} for row in rows]
    assert list(written[0]) == ["n", "big", "later", "r", "t", "new"]
    assert penstock.files() == ["in.jsonl", f"out.{kind}"]


@both
@every_split
@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ('1 "a"', "the column 'v' holds both numbers and text"),
        ('{"a":[1]} {"a":[true]}', "the column 'v' has a field 'a' that holds both booleans and numbers"),
        ('[1,"a"]', "the column 'v' holds both numbers and text"),
        ("9007199254740993 1e300", "keeps exactly"),
        ("1e999", "keeps exactly"),
    ],
)
def test_a_single_file_fails_on_values_that_no_type_holds(penstock, kind, split, values, problem):
    penstock.write("in.jsonl", "".join(f'{{"v":{text}}}\n' for text in values.split()))
    assert problem in convert(penstock, "in.jsonl", f"out.{kind}", *split, status=1).stderr
    assert penstock.files() == ["in.jsonl"]


@both
@every_split
def test_a_series_starts_a_file_when_fields_or_types_change(penstock, kind, split):
    penstock.write(
        "in.jsonl", [{"a": None}, {"a": 1}, {"a": 1.5}, {"b": 2}, {"a": 3}, {"a": "x"}, {"A": "y"}] + [{}] * 3
    )
    convert(penstock, "in.jsonl", "out/", "--output-format", kind, "--output-option", "max_records=4", *split)
    empty = {"a": None, "b": None}
    assert read_all(penstock, "out") == [
        [{"a": None}, {"a": 1.0}, {"a": 1.5}],
        [empty | {"b": 2}, empty | {"a": 3}],
        [empty | {"a": "x"}, empty | {"a": "y"}, empty, empty],
        [{}],
    ]


@both
def test_files_roll_by_size_at_the_same_rows_however_work_is_split(penstock, kind):
    penstock.write("in.jsonl", [{"n": n, "t": "x" * (n % 50)} for n in range(5000)])
    options = ("--output-format", kind, "--output-option", "max_size=50kB")
    convert(penstock, "in.jsonl", "one/", *options, "--threads", "1")
    convert(penstock, "in.jsonl", "four/", *options, "--threads", "4", "--set", "batch_size=1")
    assert len(penstock.files("one")) > 2
    assert read_all(penstock, "one") == read_all(penstock, "four")


@both
def test_a_stream_gets_all_the_columns(penstock, kind):
    penstock.write("in.jsonl", [{"a": None}, {"a": 1, "b": "x"}])
    with open(penstock.folder / f"out.{kind}", "wb") as out:
        args = ("query", "SELECT * FROM i", "-i", "i=in.jsonl", "--output-format", kind)
        assert penstock.start(*args, stdout=out, stderr=subprocess.DEVNULL).wait() == 0
    assert read(penstock, f"out.{kind}") == [{"a": None, "b": None}, {"a": 1, "b": "x"}]


@both
def test_no_rows_give_a_file_with_the_columns(penstock, kind):
    penstock.write("in.csv", "a,b\n")
    convert(penstock, "in.csv", f"out.{kind}")
    assert read(penstock, f"out.{kind}") == []
    assert select(penstock, f"out.{kind}", "--output-format", "csv").stdout == "a,b\r\n"


def test_names_that_avro_forbids_are_kept_beside_allowed_ones(penstock):
    rows = [{"First Name": 1, "First_Name": 2, "1é": {"": 3}}]
    penstock.write("in.jsonl", rows)
    convert(penstock, "in.jsonl", "out.avro")
    with open(penstock.folder / "out.avro", "rb") as file:
        assert list(fastavro.reader(file)) == [{"First_Name": 1, "First_Name_2": 2, "_1_": {"_": 3}}]
    assert select(penstock, "out.avro").rows == rows


@both
def test_limits_and_wrong_calls(penstock, kind):
    penstock.write("in.jsonl", [{"m": {f"k{n}": 1 for n in range(2001)}}])
    assert "has over 2,000 fields within it" in convert(penstock, "in.jsonl", f"out.{kind}", status=1).stderr
    assert "is compressed within" in convert(penstock, "in.jsonl", f"out.{kind}.gz", status=2).stderr


@both
def test_many_columns_of_nulls_can_be_read_back(penstock, kind):
    penstock.write("in.jsonl", [{f"c{n}": None for n in range(50)}] + [{}] * 60_000)
    convert(penstock, "in.jsonl", f"out.{kind}")
    assert select(penstock, f"out.{kind}", sql="SELECT COUNT(*) AS n, MAX(c7) AS c FROM i").rows == [
        {"n": 60_001, "c": None}
    ]
