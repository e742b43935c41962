"""`./dev bench soak`: whether the memory of live jobs stays flat, also behind an output that takes nothing."""

import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from bench.live_jobs import scratch
from bench.machine import ROOT
from bench.table import Table

RATE = 20_000
SAMPLES_A_SECOND = 5
MOST_GROWTH = 1.1
SLACK_BYTES = 4_000_000  # Huge pages come 2 MB at a time.

FRAUD = (ROOT / "examples/fraud/fraud.sql").read_text()
WINDOW = (
    "SELECT CallingIMSI, COUNT(*) AS n FROM CallStream TIMESTAMP BY CallRecTime "
    "GROUP BY CallingIMSI, HoppingWindow(second, 10, 5)"
)
# Each with its output. Standard output is a pipe that nothing reads.
JOBS = {"fraud join": (FRAUD, "hub://fraud"), "window": (WINDOW, "hub://counts"), "stalled sink": (WINDOW, "-")}


def report(program: Path, seconds: int) -> bool:
    """Prints the table, and returns whether the last quarter's peaks are no higher than the second's."""
    print(f"Peak resident MB in each quarter of {seconds} s, at {RATE:,} calls a second.\n")
    with scratch(program) as place, ExitStack() as running:
        for topic in ("calls", "fraud", "counts"):
            place.run("hub", "create", topic, "--partitions", "2", "--max-size", "500MB")
        jobs = {
            name: running.enter_context(
                place.start("query", query, "-i", "CallStream=hub://calls", "-o", output, stdout=subprocess.PIPE)
            )
            for name, (query, output) in JOBS.items()
        }
        feed = running.enter_context(place.start("generate", "calls", "--rate", str(RATE), "-o", "hub://calls"))
        peaks = {name: [0] * 4 for name in jobs}
        start = time.monotonic()
        while (quarter := int((time.monotonic() - start) / seconds * 4)) < 4:
            feed.check_alive()
            for name, job in jobs.items():
                peaks[name][quarter] = max(peaks[name][quarter], job.resident_bytes())
            time.sleep(1 / SAMPLES_A_SECOND)

    table = Table("job".rjust(12), "first", "second", "third", "last", "result")
    flat = {name: sizes[3] <= sizes[1] * MOST_GROWTH + SLACK_BYTES for name, sizes in peaks.items()}
    for name, sizes in peaks.items():
        table.add(name, *(f"{size / 1e6:.1f}" for size in sizes), "flat" if flat[name] else "GROWS")
    return all(flat.values())
