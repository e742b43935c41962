"""The folders and locks that the harness uses."""

import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ["PENSTOCK_DEV_CACHE"])
TMPFS = Path("/dev/shm")
CORES = len(os.sched_getaffinity(0))


class BenchError(Exception):
    """A failure that its message explains in full."""


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def shared_file(name: str) -> Path:
    path = ROOT.parent / "shared" / "workloads" / name
    if not path.is_file():
        raise BenchError(
            f"{path} is missing: the generator and the jobs are read from ../shared/workloads, beside the checkout"
        )
    return path


def clear(folder: Path) -> None:
    """Leaves `folder` existing and empty."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Holds one of the locks of `./dev`. The one named "build" keeps compilers away from a measurement."""
    with open(CACHE / f"{name}.lock", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another ./dev to release the {name} lock")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
