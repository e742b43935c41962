"""What the live benchmarks share: a scratch hub, and jobs that run until they are stopped."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.engines import output_of
from bench.machine import CACHE, BenchError, locked

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Process:
    popen: "subprocess.Popen[bytes]"
    log: Path

    def check_alive(self) -> None:
        if self.popen.poll() is not None:
            raise BenchError(f"a job ended with status {self.popen.returncode}\n{self.log.read_text()}")

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.check_alive()
            if time.monotonic() > deadline:
                raise BenchError(f"a job did not get on in {PATIENCE_SECONDS} s\n{self.log.read_text()}")
            time.sleep(0.002)

    def wait_until_running(self) -> None:
        self.wait_until(lambda: "Running until" in self.log.read_text())

    def stop(self) -> None:
        self.check_alive()
        self.popen.send_signal(signal.SIGTERM)
        if self.popen.wait(PATIENCE_SECONDS) != 0:
            raise BenchError(f"a job stopped with status {self.popen.returncode}\n{self.log.read_text()}")

    def cpu_seconds(self) -> float:
        """Of all its threads, past and present. Linux names a process's clock by this rule."""
        return time.clock_gettime(~self.popen.pid << 3 | 2)

    def resident_bytes(self) -> int:
        self.check_alive()
        return int(Path(f"/proc/{self.popen.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Scratch:
    """A folder on disk with a hub and jobs' states in it."""

    program: Path
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        return {"XDG_STATE_HOME": str(self.folder), "PENSTOCK_HUB": str(self.folder / "hub")}

    def run(self, *arguments: str) -> str:
        return output_of([str(self.program), *arguments], self.environment)

    @contextmanager
    def start(self, *arguments: str, stdout: int = subprocess.DEVNULL) -> Iterator[Process]:
        """Kills it at the end, if it is still there."""
        with (
            tempfile.NamedTemporaryFile(dir=self.folder) as log,
            subprocess.Popen(
                [self.program, *arguments],
                cwd=self.folder,
                env=os.environ | self.environment,
                stdout=stdout,
                stderr=log,
            ) as popen,
        ):
            try:
                yield Process(popen, Path(log.name))
            finally:
                popen.kill()

    def lag(self, topic: str, group: str) -> int | None:
        groups = json.loads(self.run("hub", "show", topic, "--json"))["groups"]
        return next((int(found["lag"]) for found in groups if found["group"] == group), None)


@contextmanager
def scratch(program: Path) -> Iterator[Scratch]:
    with locked("build"), tempfile.TemporaryDirectory(prefix="live-", dir=CACHE) as folder:
        yield Scratch(program, Path(folder))
