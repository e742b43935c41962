"""Reads what an engine wrote, and tells whether two engines wrote the same rows."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet

from bench.machine import BenchError
from bench.workloads import Workload

type Row = dict[str, Any]


def files_at(target: Path) -> list[Path]:
    """An engine may write a folder of parts in place of one file."""
    return [target] if target.is_file() else sorted(path for path in target.rglob("*") if path.is_file())


def read_json_lines(path: Path) -> Iterator[Row]:
    with open(path, "rb") as file:
        while lines := file.readlines(1 << 16):  # One call for many lines is much faster.
            yield from json.loads(b"[" + b",".join(lines) + b"]")


def read_csv(path: Path) -> Iterator[Row]:
    with open(path, encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, strict=True)


def read_parquet(path: Path) -> Iterator[Row]:
    for batch in pyarrow.parquet.ParquetFile(path).iter_batches():
        yield from batch.to_pylist()


READERS = {"": read_json_lines, ".jsonl": read_json_lines, ".csv": read_csv, ".parquet": read_parquet}


def instant(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def read_rows(workload: Workload, target: Path) -> Iterator[Row]:
    for path in files_at(target):
        for row in READERS[target.suffix](path):
            for column in workload.times:
                row[column] = instant(row[column])
            for column in workload.numbers:
                row[column] = float(row[column])
            yield row


class Result:
    """One engine's output, as a hash of each row's names and values. The files must outlive it."""

    def __init__(self, engine: str, workload: Workload, target: Path) -> None:
        self.engine, self.workload, self.target = engine, workload, target
        try:
            self.hashes = [hash(frozenset(row.items())) for row in read_rows(workload, target)]
        except (KeyError, TypeError, ValueError, csv.Error) as error:
            raise BenchError(f"{workload.name}: cannot read the output of {engine}: {error!r}") from error

    def row(self, index: int) -> Row:
        return next(islice(read_rows(self.workload, self.target), index, None))

    def difference(self, other: "Result") -> str | None:
        """Describes how the two disagree, if they do."""
        if self.hashes == other.hashes or (not self.workload.ordered and sorted(self.hashes) == sorted(other.hashes)):
            return None
        lines = []
        for one, another in ((self, other), (other, self)):
            if extra := Counter(one.hashes) - Counter(another.hashes):
                example = one.row(one.hashes.index(next(iter(extra))))
                lines.append(
                    f"{extra.total():,} of {one.engine}'s {len(one.hashes):,} rows are not in {another.engine}'s, "
                    f"such as {example}"
                )
        if not lines:
            index = next(i for i, pair in enumerate(zip(self.hashes, other.hashes, strict=True)) if pair[0] != pair[1])
            lines = [
                f"the order differs: row {index + 1:,} of {one.engine} is {one.row(index)}" for one in (self, other)
            ]
        return "\n".join(lines)
