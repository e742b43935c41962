"""The workloads in Polars, on its streaming engine."""

import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

from bench.peers import RECORDS_PER_FILE, SYSLOG_NUMBERS, SYSLOG_TEXTS, TAXI_COLUMNS


def scan_calls(source: Path, *columns: str) -> pl.LazyFrame:
    # Declaring the column a Datetime would have the reader guess the format of each value, many times slower.
    calls = pl.scan_ndjson(source, schema=dict.fromkeys(("callrecTime", *columns), pl.String))
    return calls.with_columns(pl.col("callrecTime").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us"))


def count(source: Path, target: Path) -> None:
    # Windows are (start, end]: one microsecond earlier, an event truncates to the start of its window.
    window_end = (pl.col("callrecTime") - pl.duration(microseconds=1)).dt.truncate("5s") + pl.duration(seconds=5)
    counts = scan_calls(source, "SwitchNum").group_by(window_end.alias("WindowEnd"), "SwitchNum").len("CallCount")
    counts.sink_ndjson(target, maintain_order=False, engine="streaming")


def fraud(source: Path, target: Path) -> None:
    calls = scan_calls(source, "CallingIMSI", "CallingNum", "SwitchNum").collect(engine="streaming").lazy()
    first = calls.rename({"callrecTime": "Start", "CallingNum": "CallingNum1", "SwitchNum": "Switch1"})
    second = calls.rename({"callrecTime": "Time", "CallingNum": "CallingNum2", "SwitchNum": "Switch2"})
    pairs = first.join(second, on="CallingIMSI").filter(
        (pl.col("Time") - pl.col("Start")).is_between(pl.duration(seconds=1), pl.duration(seconds=5)),
        pl.col("Switch1") != pl.col("Switch2"),
    )
    pairs.drop("Start").sink_ndjson(target, maintain_order=False, engine="streaming")


def scan_syslog(source: Path) -> pl.LazyFrame:
    schema = {**dict.fromkeys(SYSLOG_NUMBERS, pl.Int64), **dict.fromkeys(SYSLOG_TEXTS, pl.String)}
    return pl.scan_ndjson(source, schema=schema)


def filter_syslog(source: Path, target: Path) -> None:
    critical = scan_syslog(source).filter(pl.col("severity") <= 2)
    critical.sink_ndjson(target, maintain_order=False, engine="streaming")


def mask(source: Path, target: Path) -> None:
    card = pl.col("credit_card")
    last_four = card.str.tail(4)
    shown = pl.when(last_four.str.contains("^[0-9]{4}$")).then(last_four).when(card.is_not_null()).then(pl.lit(""))
    trips = pl.scan_csv(source, schema=dict.fromkeys(TAXI_COLUMNS, pl.String))
    masked = trips.with_columns(shown.str.pad_start(card.str.len_chars(), "x").alias("credit_card"))
    files = pl.PartitionBy(target, max_rows_per_file=RECORDS_PER_FILE, approximate_bytes_per_file=None)
    masked.sink_ndjson(files, maintain_order=False, mkdir=True, engine="streaming")


def sort(source: Path, target: Path) -> None:
    schema = {
        "product_id": pl.Int32,
        **dict.fromkeys(("category", "brand", "model", "size"), pl.String),
        "price": pl.Float64,
        **dict.fromkeys(("processor", "display", "notes"), pl.String),
    }
    products = pl.scan_csv(source, schema=schema).select(
        pl.col("product_id").alias("prodID"), "category", "brand", "model", "size", "price"
    )
    ordered = products.sort("price", descending=True, maintain_order=True)
    ordered.with_columns(doublePrice=pl.col("price") * 2).sink_csv(target, engine="streaming")


def avro(source: Path, target: Path) -> None:
    # Polars reads Avro only whole.
    critical = pl.read_avro(source).lazy().filter(pl.col("severity") <= 2)
    critical.sink_ndjson(target, maintain_order=False, engine="streaming")


def capture(source: Path, target: Path) -> None:
    scan_syslog(source).sink_parquet(target, compression="snappy", maintain_order=False, engine="streaming")


JOBS = {
    "count": count,
    "fraud": fraud,
    "filter": filter_syslog,
    "mask": mask,
    "sort": sort,
    "avro": avro,
    "capture": capture,
}


def run(job: Callable[[Path, Path], None], source: Path, target: Path) -> float:
    start = time.perf_counter()
    job(source, target)
    return time.perf_counter() - start
