"""Reading Parquet files that pyarrow wrote."""

import random
import shutil
import subprocess
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import PROGRAM
from format_support import every_split_of_many_rows, select

ROWS = [
    {"n": n, "t": None if n % 7 == 0 else f"é{n % 100}", "r": {"a": list(range(n % 4)), "b": n % 2 == 0}}
    for n in range(20_000)
]


def write(penstock, table, name="in.parquet", **options):
    pq.write_table(table, penstock.folder / name, **options)
    return (penstock.folder / name).read_bytes()


@every_split_of_many_rows
@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 3000},
        {"compression": "zstd", "data_page_version": "2.0", "data_page_size": 2000},
        {"compression": "gzip", "use_dictionary": False, "store_schema": False},
    ],
)
def test_rows_come_in_order(penstock, options, split):
    write(penstock, pa.Table.from_pylist(ROWS), **options)
    assert select(penstock, "in.parquet", *split).rows == ROWS
    sql = "SELECT COUNT(*) AS c, SUM(N) AS s FROM i WHERE r.b"
    assert select(penstock, "in.parquet", *split, sql=sql).rows == [{"c": 10_000, "s": sum(range(0, 20_000, 2))}]
    assert select(penstock, "in.parquet", *split, sql="SELECT COUNT(*) AS c FROM i").rows == [{"c": 20_000}]


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (pa.null(), None, "null"),
        (pa.bool_(), True, "true"),
        (pa.int8(), -5, "-5"),
        (pa.uint16(), 65535, "65535"),
        (pa.uint32(), 2**32 - 1, "4294967295"),
        (pa.uint64(), 2**64 - 1, "18446744073709551615"),
        (pa.float16(), -1.5, "-1.5"),
        (pa.float32(), 0.1, "0.1"),
        (pa.decimal32(5, 2), Decimal("-1.50"), "-1.50"),
        (pa.decimal128(38, 2), Decimal("-12.34"), "-12.34"),
        (pa.decimal256(60, 1), Decimal("9" * 50 + ".5"), "9" * 50 + ".5"),
        (pa.large_string(), "é", '"é"'),
        (pa.string_view(), "more than twelve bytes", '"more than twelve bytes"'),
        (pa.dictionary(pa.int8(), pa.string()), "a", '"a"'),
        (pa.binary(), b"\x00\xff", '"AP8="'),
        (pa.binary(2), b"ab", '"YWI="'),
        (pa.uuid(), uuid.UUID(int=1).bytes, f'"{uuid.UUID(int=1)}"'),
        (pa.date32(), date(1969, 12, 31), '"1969-12-31"'),
        (pa.date64(), date(2024, 2, 29), '"2024-02-29"'),
        (pa.timestamp("s"), datetime(9999, 1, 2), '"9999-01-02T00:00:00.0000000Z"'),
        (pa.timestamp("ns", "Europe/Berlin"), 1_000_000_150, '"1970-01-01T00:00:01.0000001Z"'),
        (pa.time32("ms"), time(1, 2, 3), '"01:02:03"'),
        (pa.time64("us"), time(1, 2, 3, 40), '"01:02:03.00004"'),
        (pa.duration("ms"), timedelta(seconds=2), "2000"),
        (pa.large_list(pa.list_(pa.int32())), [[1, None], None, []], "[[1,null],null,[]]"),
        (pa.map_(pa.string(), pa.int32()), [("a", 1), ("b", None)], '{"a":1,"b":null}'),
        (pa.map_(pa.int32(), pa.struct({"x": pa.string()})), [(7, {"x": "y"})], '{"7":{"x":"y"}}'),
    ],
)
def test_types(penstock, kind, value, text):
    write(penstock, pa.table({"v": pa.array([value, None, value], kind)}))
    for sql in ("SELECT * FROM i", "SELECT v FROM i"):
        assert select(penstock, "in.parquet", sql=sql).stdout == f'{{"v":{text}}}\n{{"v":null}}\n{{"v":{text}}}\n'


def test_lists_of_a_fixed_size(penstock):
    write(penstock, pa.table({"v": pa.array([[1, 2], [3, None]], pa.list_(pa.int32(), 2))}))
    assert select(penstock, "in.parquet").rows == [{"v": [1, 2]}, {"v": [3, None]}]


def test_old_timestamps_reach_the_year_9999(penstock):
    write(penstock, pa.table({"v": [datetime(9999, 12, 31)]}), use_deprecated_int96_timestamps=True, store_schema=False)
    assert select(penstock, "in.parquet").rows == [{"v": "9999-12-31T00:00:00.0000000Z"}]


def test_only_the_columns_in_use_are_read(penstock):
    table = pa.table({"a": range(1000), "b": [str(n) for n in range(1000)]})
    data = bytearray(write(penstock, table, write_page_checksum=True, use_dictionary=False))
    data[pq.read_metadata(penstock.folder / "in.parquet").row_group(0).column(1).data_page_offset + 500] ^= 1
    penstock.write("in.parquet", bytes(data))
    assert select(penstock, "in.parquet", sql="SELECT MAX(a) AS m FROM i").rows == [{"m": 999}]
    assert "Cannot read in.parquet as Parquet" in select(penstock, "in.parquet", status=1).stderr


def test_a_bad_value_rejects_its_row(penstock):
    write(penstock, pa.table({"n": [0, 1, 2], "x": [1.0, float("inf"), 3.0]}))
    result = select(penstock, "in.parquet", "--rejects", "bad.jsonl", status=3)
    assert [row["n"] for row in result.rows] == [0, 2]
    assert [(row["offset"], row["raw"]) for row in penstock.rows("bad.jsonl")] == [(1, '{"n":1,"x":null}')]


def test_folders_streams_and_files_of_no_rows(penstock):
    (penstock.folder / "in").mkdir()
    data = write(penstock, pa.table({"a": [1, 2]}), "in/1.snappy.parquet")
    write(penstock, pa.table({"a": pa.array([], pa.int8())}), "in/2.parquet")
    write(penstock, pa.table({"b": ["x"]}), "in/3.parquet")
    assert select(penstock, "in").rows == [{"a": 1}, {"a": 2}, {"b": "x"}]
    assert select(penstock, "-", "--input-format", "parquet", stdin=data).rows == [{"a": 1}, {"a": 2}]
    assert select(penstock, "in/2.parquet", "--output-format", "csv").stdout == "a\r\n"


def test_damaged_and_truncated_files(penstock):
    data = write(penstock, pa.Table.from_pylist(ROWS[:200]), compression="none", store_schema=False)
    for content in (b"", data[:-1], data[: len(data) // 2], b"a,b\n1,2\n" * 9):
        penstock.write("in.parquet", content)
        assert "Cannot read in.parquet as Parquet" in select(penstock, "in.parquet", status=1).stderr
    generator = random.Random(1)
    for _ in range(30):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] = generator.randrange(256)
        penstock.write("in.parquet", bytes(damaged))
        assert select(penstock, "in.parquet", status=None).status in (0, 1, 3)


def test_only_reading_parquet_needs_the_module(penstock):
    alone = shutil.copy(PROGRAM, penstock.folder / "alone")
    penstock.write("in.jsonl", [{"a": 1}])

    def run(*args):
        command = [alone, "query", "SELECT * FROM i", *args]
        return subprocess.run(command, cwd=penstock.folder, env=penstock.env, capture_output=True, text=True)

    assert run("-i", "i=in.jsonl", "-o", "out.parquet").returncode == 0
    result = run("-i", "i=out.parquet")
    assert result.returncode == 1
    assert "Keep penstock-parquet.so in the same folder as the program" in result.stderr
