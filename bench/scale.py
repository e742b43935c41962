"""`./dev bench scale`: how Penstock's time and memory grow with ten times the input, and how fast it starts."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.data import generated
from bench.engines import Measurement, Penstock
from bench.machine import CACHE, CORES, locked
from bench.table import Table, megabytes
from bench.workloads import WORKLOADS, Workload

GROWTH = 10
STREAMING_MB = 200  # The most that a workload which holds no rows may use, with default settings.
SPILLING_MB = 256  # The --memory of one that does.
SPILLING_SLOWDOWN = 15
SMALL_ROWS = 1_000
SMALL_SECONDS = 0.05


def measure_on_disk(penstock: Penstock, workload: Workload, source: Path, runs: int) -> Measurement:
    with locked("build"), tempfile.TemporaryDirectory(prefix="output-", dir=CACHE) as scratch:
        return penstock.measure(workload, source, Path(scratch, "run", workload.target), runs)


def report(penstock: Penstock, workloads: Sequence[Workload], rows: int, seed: int, runs: int) -> bool:
    """Prints the table, and returns whether every target was met."""
    sizes = (rows, rows * GROWTH)
    sources = {workload: [generated(workload.source, size, seed) for size in sizes] for workload in workloads}
    small_query = WORKLOADS["count"]
    small_source = generated(small_query.source, SMALL_ROWS, seed)

    print(
        f"Median of {runs}, on {CORES} cores, at {sizes[0]:,} (small) and {sizes[1]:,} (large) rows, output on disk.\n"
    )
    table = Table("workload", "small s", "large s", "time ratio", "small MB", "large MB", "target".rjust(26), "result")
    all_met = True
    for workload in workloads:
        engine = replace(penstock, options=("--memory", f"{SPILLING_MB}MB")) if workload.holds_rows else penstock
        small, large = (measure_on_disk(engine, workload, source, runs) for source in sources[workload])
        ratio, peak = large.seconds / small.seconds, max(small.peak_bytes, large.peak_bytes) / 1e6
        if workload.holds_rows:
            target = f"--memory {SPILLING_MB}MB, {SPILLING_SLOWDOWN}x time"
            met = peak <= SPILLING_MB and ratio <= SPILLING_SLOWDOWN
        else:
            target, met = f"under {STREAMING_MB} MB", peak < STREAMING_MB
        all_met &= met
        times = (f"{small.seconds:.3f}", f"{large.seconds:.3f}", f"{ratio:.1f}x")
        peaks = (megabytes(small.peak_bytes), megabytes(large.peak_bytes))
        table.add(workload.name, *times, *peaks, target, "met" if met else "MISSED")

    seconds = measure_on_disk(penstock, small_query, small_source, runs).seconds
    met = seconds < SMALL_SECONDS
    print(
        f"\n{small_query.name} on {SMALL_ROWS:,} rows, whole process: {seconds * 1000:.1f} ms "
        f"(target under {SMALL_SECONDS * 1000:.0f} ms: {'met' if met else 'MISSED'})"
    )
    return all_met and met
