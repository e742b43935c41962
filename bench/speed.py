"""`./dev bench`: times each workload on each engine, and checks that all wrote the same rows."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.engines import Measurement, Peer, Penstock
from bench.machine import CORES, TMPFS, locked
from bench.results import Result
from bench.table import Table, megabytes
from bench.workloads import Workload

type Engine = Penstock | Peer


@dataclass
class Outcome:
    measurements: dict[str, Measurement] = field(default_factory=dict)
    rows: int | None = None  # Known if the outputs were checked.
    differences: list[str] = field(default_factory=list)


def race(workload: Workload, source: Path, engines: Sequence[Engine], runs: int, check: bool) -> Outcome:
    """Only the first engine's output is kept while the others run, to compare theirs with."""
    outcome, first = Outcome(), None
    with locked("build"), tempfile.TemporaryDirectory(prefix="penstock-bench-", dir=TMPFS) as scratch:
        for engine in engines:
            target = Path(scratch, engine.name, workload.target)
            measurement = engine.measure(workload, source, target, runs)
            if measurement is None:
                continue
            outcome.measurements[engine.name] = measurement
            if check and first is None:
                first = Result(engine.name, workload, target)
                outcome.rows = len(first.hashes)
                continue
            if first and (difference := first.difference(Result(engine.name, workload, target))):
                outcome.differences.append(difference)
            shutil.rmtree(target.parent)
    return outcome


def cells(outcome: Outcome, engines: Sequence[Engine]) -> list[str]:
    seconds = {name: measurement.seconds for name, measurement in outcome.measurements.items()}
    own = outcome.measurements.get(Penstock.name)
    fastest = min((time for name, time in seconds.items() if name != Penstock.name), default=None)
    compared = outcome.rows is not None and len(seconds) > 1
    verdict = "DIFFER" if outcome.differences else "agree"
    return [
        "-" if outcome.rows is None else f"{outcome.rows:,}",
        *(f"{seconds[engine.name]:.3f}" if engine.name in seconds else "-" for engine in engines),
        megabytes(own.peak_bytes) if own else "-",
        f"{fastest / own.seconds:.2f}x" if own and fastest else "-",
        verdict if compared else "unchecked",
    ]


def report(sources: dict[Workload, Path], engines: Sequence[Engine], runs: int, check: bool) -> bool:
    """Prints the table, and returns whether all outputs agreed."""
    print(f"Seconds, median of {runs}, on {CORES} cores. Ratio: the fastest peer's time over Penstock's.")
    if packages := [package for engine in engines if isinstance(engine, Peer) for package in engine.packages]:
        print(f"Peers: {', '.join(packages)}.")
    print()
    table = Table(
        "workload", "input MB", "rows out", *(engine.name for engine in engines), "peak MB", "ratio", "results"
    )
    differences = []
    for workload, source in sources.items():
        outcome = race(workload, source, engines, runs, check)
        table.add(workload.name, megabytes(source.stat().st_size), *cells(outcome, engines))
        differences += [f"\n{workload.name}: {difference}" for difference in outcome.differences]
    for difference in differences:
        print(difference, file=sys.stderr)
    return not differences
