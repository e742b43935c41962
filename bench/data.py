"""The inputs: generated on first use, and kept in the cache folder by size and seed."""

import shutil
import subprocess
import sys
from pathlib import Path

from bench.machine import CACHE, clear, locked, say, shared_file


def generated(name: str, rows: int, seed: int) -> Path:
    """The path of the generator's file `name`. A file gets its name only once it is whole."""
    folder = CACHE / "data" / f"rows{rows}-seed{seed}"
    if (folder / name).exists():
        return folder / name
    generator = shared_file("generate.py")
    with locked("data"):
        if not (folder / name).exists():
            say(f"Generating {rows:,} rows of {name} in {folder}")
            partial = folder / "partial"
            clear(partial)
            options = [f"--rows={rows}", f"--seed={seed}", f"--only={Path(name).stem}"]
            try:
                subprocess.run([sys.executable, generator, partial, *options], check=True)
                for file in partial.iterdir():
                    file.replace(folder / file.name)
            finally:
                shutil.rmtree(partial)
    return folder / name
