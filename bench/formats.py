"""`./dev bench formats`: the time to write and to read the same syslog events in each format."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.data import generated
from bench.engines import Penstock
from bench.machine import CORES, TMPFS, locked
from bench.table import Table, megabytes


@dataclass(frozen=True)
class Variant:
    extension: str
    compression: str = ""
    columns: str = "*"
    one_field: str = "hostname"


VARIANTS = (
    Variant("jsonl"),
    Variant("jsonl.gz"),
    Variant("jsonl.zst"),
    Variant("csv"),
    Variant("csv.gz"),
    Variant("csv.zst"),
    Variant("txt", columns="body", one_field="text"),
    *(Variant("avro", codec) for codec in ("none", "snappy", "deflate", "zstd")),
    *(Variant("parquet", codec) for codec in ("none", "snappy", "gzip", "zstd")),
)


def measure(penstock: Penstock, variant: Variant, source: Path, scratch: Path, runs: int) -> list[str]:
    file, copy = scratch / "written" / f"events.{variant.extension}", scratch / "read" / "out.jsonl"

    def timed(columns: str, origin: Path, target: Path, *options: str) -> tuple[float, int]:
        arguments = ["query", f"SELECT {columns} FROM i", "-i", f"i={origin}", "-o", str(target), *options]
        measured = penstock.measure_command(arguments, target, runs)
        return measured.seconds, measured.peak_bytes

    options = ["--output-option", f"compression={variant.compression}"] if variant.compression else []
    results = [
        timed(variant.columns, source, file, *options),
        timed("*", file, copy),
        timed(f"MAX({variant.one_field}) AS most", file, copy),
    ]
    times = (f"{seconds:.3f}" for seconds, _ in results)
    return [megabytes(file.stat().st_size), *times, megabytes(max(peak for _, peak in results))]


def report(penstock: Penstock, rows: int, seed: int, runs: int) -> None:
    source = generated("syslog.jsonl", rows, seed)
    print(
        f"Seconds, median of {runs}, on {CORES} cores, for {rows:,} events. Each format is written from JSON Lines, "
        "read back to JSON Lines, and read for the maximum of one field. Text holds one field only.\n"
    )
    table = Table("format".rjust(15), "file MB", "write", "read all", "read one", "peak MB")
    for variant in VARIANTS:
        with locked("build"), tempfile.TemporaryDirectory(prefix="penstock-", dir=TMPFS) as scratch:
            cells = measure(penstock, variant, source, Path(scratch), runs)
        table.add(f"{variant.extension} {variant.compression}".strip(), *cells)
