"""`./dev bench operators`: each operator's cost at few and many keys, and what that cost must not grow with."""

import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from bench.engines import Penstock
from bench.machine import CACHE, CORES, TMPFS, locked, say
from bench.table import Table, megabytes

ROWS_A_SECOND = 200
KEY_COUNTS = (10, 1_000_000)
MOST_GROWTH = 2.0

EVENTS = "events TIMESTAMP BY t"
HISTORY = "OVER (PARTITION BY k LIMIT DURATION(hour, 1))"


def grouped(window: str, aggregates: str = "COUNT(*) AS n, SUM(v) AS total, MAX(v) AS most") -> str:
    return f"SELECT k, {aggregates} FROM {EVENTS} GROUP BY k, {window}"


def self_join(delay_seconds: int, width_ms: int) -> str:
    low = delay_seconds * 1000
    return (
        "SELECT a.k, b.v FROM events a TIMESTAMP BY t JOIN events b TIMESTAMP BY t "
        f"ON a.k = b.k AND DATEDIFF(ms, a, b) BETWEEN {low} AND {low + width_ms}"
    )


# Each holds about an hour of rows, so that with a million keys most rows have a state of their own.
OPERATORS = {
    "none": f"SELECT k, v FROM {EVENTS}",
    "tumbling": grouped("TumblingWindow(hour, 1)"),
    "hopping": grouped("HoppingWindow(minute, 60, 30)"),
    "sliding": grouped("SlidingWindow(hour, 1)"),
    "session": grouped("SessionWindow(minute, 30, 60) OVER (PARTITION BY k)"),
    "snapshot": grouped("System.Timestamp()"),
    "distinct": grouped("TumblingWindow(hour, 1)", "COUNT(DISTINCT v) AS n"),
    "percentile": grouped("TumblingWindow(hour, 1)", "PERCENTILE_CONT(0.9) OVER (ORDER BY v) AS p"),
    "top": grouped("TumblingWindow(hour, 1)", "TopOne(v) OVER (ORDER BY v DESC) AS best"),
    "join": self_join(3600, 45),
    "lookup": "SELECT e.k, r.name FROM events e TIMESTAMP BY t JOIN names r ON e.k = r.k",
    "lag": f"SELECT k, LAG(v) {HISTORY} AS earlier FROM {EVENTS}",
    "trailing": f"SELECT k, SUM(v) {HISTORY} AS total FROM {EVENTS}",
    "anomaly": f"SELECT k, AnomalyDetection_ChangePoint(v, 95, 50) {HISTORY} AS found FROM {EVENTS}",
    "match": (
        f"SELECT * FROM {EVENTS} MATCH_RECOGNIZE (LIMIT DURATION(hour, 1) PARTITION BY k "
        "MEASURES Last(B.v) AS low AFTER MATCH SKIP TO NEXT ROW PATTERN (A B+) "
        "DEFINE A AS A.v > 500, B AS B.v < Last(A.v) / 2) AS m"
    ),
}

# A query for a length in seconds, and its input's keys. With as many keys as rows a second, few rows share a slice.
LENGTHS: dict[str, tuple[Callable[[int], str], int]] = {
    "hopping by 1 s": (lambda seconds: grouped(f"HoppingWindow(second, {seconds}, 1)"), ROWS_A_SECOND),
    "sliding window": (lambda seconds: grouped(f"SlidingWindow(second, {seconds})"), ROWS_A_SECOND),
    "hopping distinct": (
        lambda seconds: grouped(f"HoppingWindow(second, {seconds}, 1)", "COUNT(DISTINCT v) AS n"),
        ROWS_A_SECOND,
    ),
    "hot-key join delay": (lambda seconds: self_join(seconds, 0), 1),
}


def cached(name: str, lines: Iterable[str]) -> Path:
    path = CACHE / "data" / "operators" / name
    with locked("data"):
        if not path.exists():
            say(f"Generating {path}")
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            with partial.open("w") as file:
                file.writelines(lines)
            partial.replace(path)
    return path


def event_lines(rows: int, keys: int, seed: int) -> Iterator[str]:
    """Evenly spaced and in order, with keys and values drawn uniformly."""
    draw = random.Random(seed).randrange
    for first in range(0, rows, ROWS_A_SECOND):
        second = (datetime(2026, 1, 1) + timedelta(seconds=first // ROWS_A_SECOND)).isoformat()
        for i in range(min(ROWS_A_SECOND, rows - first)):
            yield f'{{"t":"{second}.{i * 1000 // ROWS_A_SECOND:03}Z","k":"key{draw(keys)}","v":{draw(1000)}}}\n'


@dataclass(frozen=True)
class Cost:
    nanoseconds: float  # Of the whole process, for each row read or written.
    rows_out: int
    peak_bytes: int


@dataclass(frozen=True)
class Runner:
    penstock: Penstock
    seed: int
    runs: int

    def cost(self, query: str, rows: int, keys: int) -> Cost:
        events = cached(f"rows{rows}-keys{keys}-seed{self.seed}.jsonl", event_lines(rows, keys, self.seed))
        arguments = ["query", query, "-i", f"events={events}"]
        if "JOIN names" in query:
            names = cached(f"names{keys}.jsonl", (f'{{"k":"key{i}","name":"name{i}"}}\n' for i in range(keys)))
            arguments += ["-r", f"names={names}"]
        with locked("build"), tempfile.TemporaryDirectory(prefix="penstock-", dir=TMPFS) as scratch:
            target = Path(scratch, "run", "out.jsonl")
            measured = self.penstock.measure_command([*arguments, "-o", str(target)], target, self.runs)
            rows_out = target.read_bytes().count(b"\n")
        return Cost(measured.seconds * 1e9 / (rows + rows_out), rows_out, measured.peak_bytes)


def report_keys(runner: Runner, rows: int) -> None:
    columns = (f"{keys:,} keys: {what}" for keys in KEY_COUNTS for what in ("ns", "rows out", "MB"))
    table = Table("operator", *columns, "ns ratio")
    for name, query in OPERATORS.items():
        few, many = (runner.cost(query, rows, keys) for keys in KEY_COUNTS)
        cells = (
            cell
            for cost in (few, many)
            for cell in (f"{cost.nanoseconds:.0f}", f"{cost.rows_out:,}", megabytes(cost.peak_bytes))
        )
        table.add(name, *cells, f"{many.nanoseconds / few.nanoseconds:.2f}x")


def report_growth(runner: Runner, rows: int) -> bool:
    table = Table("what grows".rjust(36), "small: ns", "large: ns", "ratio", f"at most {MOST_GROWTH:.0f}x")

    def compare(name: str, small: Cost, large: Cost) -> bool:
        ratio = large.nanoseconds / small.nanoseconds
        met = ratio <= MOST_GROWTH
        table.add(
            name, f"{small.nanoseconds:.0f}", f"{large.nanoseconds:.0f}", f"{ratio:.2f}x", "met" if met else "MISSED"
        )
        return met

    results = [
        compare(f"{name}, 10 s to 1 h", runner.cost(query(10), rows, keys), runner.cost(query(3600), rows, keys))
        for name, (query, keys) in LENGTHS.items()
    ]
    hot = self_join(600, 5)
    results.append(compare("hot-key join input, 4 times", runner.cost(hot, rows // 4, 1), runner.cost(hot, rows, 1)))
    return all(results)


def report(penstock: Penstock, rows: int, seed: int, runs: int) -> bool:
    """Prints the tables, and returns whether every target was met."""
    runner = Runner(penstock, seed, runs)
    print(
        f"Median of {runs}, on {CORES} cores, over {rows:,} events at {ROWS_A_SECOND} a second. "
        "Times are the whole process's, in nanoseconds for each row read or written.\n"
    )
    report_keys(runner, rows)
    print()
    return report_growth(runner, rows)
