"""Runs clang-tidy on every core, skipping the translation units that have already passed as they stand.

A pass is remembered under a hash of the unit, the project headers that it reaches, its flags and the configuration.
The checkout's own path is left out, so clones share results. Failures are never remembered.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

# The flags that change what the code means. The rest tune GCC, and Clang refuses some of them.
MEANINGFUL_FLAG = re.compile(r"-[DUI].|-std=|-march=|-m(avx|sse|bmi|fma|pclmul)|-pthread$|-f(no-)?(exceptions|rtti)$")


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: tuple[str, ...]
    inputs: frozenset[Path]  # The source and every project header that it reaches.


def clang_flags(command: str) -> tuple[str, ...]:
    """Translates a GCC command line. Assertions stay on, so that the code inside them is checked."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags.append(word + next(words))
        elif MEANINGFUL_FLAG.match(word) and word != "-DNDEBUG":
            flags.append(word)
    return (*flags, f"-isystem{os.environ['CONDA_PREFIX']}/include")


@cache
def direct_includes(file: Path, folders: tuple[Path, ...]) -> list[Path]:
    """The project files that `file` may include. Conditions are ignored, which errs towards checking again."""
    names = [name.decode() for name in INCLUDE.findall(file.read_bytes())]
    candidates = (folder / name for name in names for folder in (file.parent, *folders))
    return [path.resolve() for path in candidates if path.is_file()]


def read_unit(source: Path, command: str) -> Unit:
    flags = clang_flags(command)
    searched = (Path(flag[2:]) for flag in flags if flag.startswith("-I"))
    folders = tuple(folder for folder in searched if folder.is_relative_to(ROOT))
    inputs, pending = set(), [source]
    while pending:
        if (file := pending.pop()) not in inputs:
            inputs.add(file)
            pending += direct_includes(file, folders)
    return Unit(source, flags, frozenset(inputs))


def choose_units(build: Path, files: list[Path]) -> list[Unit]:
    """The units of the given sources, and for each given header one unit that includes it."""
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    units = [read_unit(source, command) for source, command in commands.items() if source.is_file()]
    chosen = [unit for unit in units if unit.source in files]
    for file in files:
        if any(file in unit.inputs for unit in chosen):
            continue
        users = [unit for unit in units if file in unit.inputs]
        if not users:
            sys.exit(f"{os.path.relpath(file)}: no CMake target compiles or includes this file")
        chosen.append(min(users, key=lambda unit: (unit.source.stem != file.stem, len(unit.inputs))))
    return chosen


def pass_marker(unit: Unit) -> Path:
    """The file whose existence says that this very unit has passed. The flags name the environment, hence the tools."""
    configs = [folder / ".clang-tidy" for folder in unit.source.parents if folder.is_relative_to(ROOT)]
    files = sorted([*unit.inputs, *filter(Path.is_file, configs), Path(__file__).resolve()])
    hashes = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    identity = json.dumps([str(unit.source), unit.flags, hashes], ensure_ascii=False).replace(str(ROOT), "")
    return Path(os.environ["PENSTOCK_DEV_CACHE"], "tidy", hashlib.sha256(identity.encode()).hexdigest())


def check(unit: Unit) -> bool:
    marker = pass_marker(unit)
    result = subprocess.run(
        ["clang-tidy", "--quiet", unit.source, "--", *unit.flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
        return False
    if marker == pass_marker(unit):  # Else a file was edited meanwhile, and it is unknown which version passed.
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+", help="sources and headers to check")
    args = parser.parse_args()

    units = choose_units(args.build, [file.resolve() for file in args.files])
    stale = [unit for unit in units if not pass_marker(unit).exists()]
    print(f"clang-tidy: {len(stale)} to check, {len(units) - len(stale)} unchanged since they passed", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, stale))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
