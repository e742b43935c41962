"""Runs and times Penstock and its peers.

Every engine first makes one run that is not counted, which also brings the input into the page cache. The target's
folder is emptied before each run, outside the timing, and holds the last run's output afterwards.
"""

import hashlib
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.machine import CACHE, ROOT, BenchError, clear, locked, say
from bench.workloads import Workload


@dataclass(frozen=True)
class Measurement:
    seconds: float  # The median.
    peak_bytes: int = 0  # The highest of any run. Known for Penstock only.


def output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    """Runs a command quietly, but shows what it said if it fails."""
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | (environment or {}), capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise BenchError(f"exit status {result.returncode} from {shlex.join(command)}\n{result.stderr.rstrip()}")
    return result.stdout


@dataclass(frozen=True)
class Penstock:
    """Timed as a whole process."""

    program: Path
    options: tuple[str, ...] = ()
    name = "penstock"

    def measure(self, workload: Workload, source: Path, target: Path, runs: int) -> Measurement:
        return self.measure_command(workload.arguments(source, target), target, runs)

    def measure_command(self, arguments: list[str], target: Path, runs: int) -> Measurement:
        launcher = [sys.executable, "-I", "-S", str(ROOT / "bench" / "launch.py")]
        command = [*launcher, str(self.program), *arguments, *self.options]
        seconds, peaks = [], []
        # Spills go to the temporary folder, which on many systems is itself memory.
        with tempfile.TemporaryDirectory(prefix="spill-", dir=CACHE) as spills:
            for _ in range(1 + runs):
                clear(target.parent)
                elapsed, peak = output_of(command, {"TMPDIR": spills}).split()
                seconds.append(float(elapsed))
                peaks.append(int(peak))
        return Measurement(statistics.median(seconds[1:]), max(peaks))


@dataclass(frozen=True)
class Peer:
    """Timed by its job alone, in a process and a virtual environment of its own."""

    name: str  # Its module in `bench.peers`.
    packages: tuple[str, ...]

    @property
    def environment(self) -> Path:
        key = hashlib.sha256(repr((sys.base_prefix, self.packages)).encode()).hexdigest()[:12]
        return CACHE / "peers" / f"{self.name}-{key}"

    def install(self) -> None:
        complete = self.environment / ".complete"
        with locked("peers"):
            if not complete.exists():
                say(f"Installing {' '.join(self.packages)} into {self.environment}")
                output_of([sys.executable, "-m", "venv", "--clear", str(self.environment)])
                output_of([str(self.environment / "bin" / "python"), "-m", "pip", "install", *self.packages])
                complete.touch()

    def measure(self, workload: Workload, source: Path, target: Path, runs: int) -> Measurement | None:
        """None if the peer has no job for this workload."""
        python = str(self.environment / "bin" / "python")
        with tempfile.NamedTemporaryFile("r") as report:
            output_of(
                [
                    python,
                    "-m",
                    "bench.peers",
                    self.name,
                    workload.name,
                    str(source),
                    str(target),
                    str(1 + runs),
                    report.name,
                ]
            )
            seconds = [float(line) for line in report]
        return Measurement(statistics.median(seconds[1:])) if seconds else None


PEERS = {
    peer.name: peer
    for peer in (
        Peer("duckdb", ("duckdb==2.0.1",)),
        Peer("polars", ("polars==2.2.0",)),
        Peer("clickhouse", ("chdb==4.6.0", "chdb-core==26.12.0")),
        Peer("flink", ("apache-flink==2.3.0",)),
    )
}
