"""Replays the cases in tests/golden with tiny and usual batches, on one thread and on four, and killed midway.

A `.case` file holds several cases. Each starts with `=== its name`, and has sections that start with `--- KIND`.
Sections before the first case belong to every case in the file, unless one has its own under the same heading.

    --- query                SQL, run over the inputs below
    --- flow                 or a flow file
    --- steps                or only its steps: the inputs are those below, and the last step is printed
    --- input NAME.EXT [OPTIONS]       a stream input; OPTIONS, for `steps`, are YAML such as `timestamp_by: t`
    --- reference NAME.EXT [OPTIONS]   a reference input
    --- file PATH            any other file
    --- args                 more arguments, split as a shell would
    --- expect               standard output, exactly
    --- expect NAME.EXT      a file, exactly; for a query, that of the output NAME
    --- rejects              a line for each rejected row, in order: the start of `stage: reason`
    --- stderr               lines that standard error must each contain
    --- error [STATUS]       the same, for a run that ends with STATUS, by default 2

Blank lines at the end of a section do not count, and CSV output is compared with plain line ends.
A case with both `steps` and `query` runs as each, which must give the same rows.
"""

import re
import shlex
import signal
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT, Result

WAYS = [("--threads", threads, *size) for threads in (1, 4) for size in ((), ("--set", "batch_size=1"))]
CHECKPOINTS_AT_START = 2
LONG_INPUT = 300


def parse_sections(text):
    parts = re.split(r"^--- (.*)\n", text, flags=re.M)[1:]
    bodies = (body.rstrip("\n") for body in parts[1::2])
    return {heading.strip(): body and body + "\n" for heading, body in zip(parts[::2], bodies, strict=True)}


def load_cases():
    for path in sorted((ROOT / "tests/golden").rglob("*.case")):
        common, *parts = re.split(r"^=== (.*)\n", path.read_text(encoding="utf-8"), flags=re.M)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            sections = parse_sections(common) | parse_sections(text)
            kinds = [kind for kind in ("query", "flow", "steps") if kind in sections]
            assert kinds, f"{path.name}: {name} has nothing to run"
            for kind in kinds:
                yield pytest.param(kind, sections, id=f"{path.stem}: {name} ({kind})")


def sections_of(sections, *kinds):
    """For each section of these kinds: its kind, file name, options and body."""
    for heading, body in sections.items():
        kind, name, options = [*heading.split(" ", 2), "", ""][:3]
        if kind in kinds:
            yield kind, name, options, body


def flow_around(sections):
    inputs = {
        Path(name).stem: f"{{type: file, path: {name}, reference: {kind == 'reference'}, {options}}}"
        for kind, name, options, _ in sections_of(sections, "input", "reference")
    }
    last = re.findall(r"^(\w+):", sections["steps"], flags=re.M)[-1]
    return (
        "penstock: 1\ninputs:\n"
        + "".join(f"  {name}: {options}\n" for name, options in inputs.items())
        + f"steps:\n{textwrap.indent(sections['steps'], '  ')}"
        + f"outputs:\n  printed: {{type: file, from: {last}, path: '-'}}\n"
    )


def prepare(penstock, kind, sections):
    """Writes the case's files, and returns its command."""
    for _, name, _, body in sections_of(sections, "input", "reference", "file"):
        penstock.write(name, body)
    if kind != "query":
        penstock.write("case.flow.yaml", sections["flow"] if kind == "flow" else flow_around(sections))
        return ["run", "case.flow.yaml"]
    command = ["query", "-f", penstock.write("case.sql", sections["query"]).name]
    for role, name, _, _ in sections_of(sections, "input", "reference", "expect"):
        if name:
            command += [{"input": "-i", "reference": "-r", "expect": "-o"}[role], f"{Path(name).stem}={name}"]
    return command


class Case:
    def __init__(self, penstock, kind, sections):
        self.penstock = penstock
        self.sections = sections
        self.command = [*prepare(penstock, kind, sections), "--rejects", "rejects.jsonl", "--set", "max_rejects=100%"]
        self.command += shlex.split(sections.get("args", ""))
        errors = [int(status or 2) for _, status, _, _ in sections_of(sections, "error")]
        self.expected = {name: body for _, name, _, body in sections_of(sections, "expect")}
        self.rejects = sections.get("rejects", "").splitlines()
        self.status = errors[0] if errors else 3 if self.rejects else 0
        assert errors or self.expected, "the case expects nothing"

    def check(self, result, way):
        assert result.status == self.status, (result.stderr, way)
        for *_, body in sections_of(self.sections, "error", "stderr"):
            for line in body.splitlines():
                assert line in result.stderr, way
        for name, body in self.expected.items():
            assert (self.penstock.read(name) if name else result.stdout).replace("\r\n", "\n") == body, way
        if self.rejects:
            found = [f"{row['stage']}: {row['reason']}" for row in self.penstock.rows("rejects.jsonl")]
            assert len(found) == len(self.rejects), (found, way)
            starts = [got[: len(want)] for got, want in zip(found, self.rejects, strict=True)]
            assert starts == self.rejects, (found, way)


each_case = pytest.mark.parametrize(("kind", "sections"), list(load_cases()))


@each_case
def test_golden(penstock, kind, sections):
    case = Case(penstock, kind, sections)
    for way in WAYS:
        for name in filter(None, ["rejects.jsonl", *case.expected]):
            (penstock.folder / name).unlink(missing_ok=True)
        case.check(penstock(*case.command, *way, status=None), way)


@each_case
def test_golden_killed_and_restored(penstock, killer, kind, sections):
    """Each run gets three times as far as the last. It dies at a checkpoint, so nothing is printed twice."""
    case = Case(penstock, kind, sections)
    command = [*case.command, "--state", "state", "--set", "checkpoint_interval=0s", "--set", "batch_size=1"]
    runs = []
    while not runs or runs[-1].status == -signal.SIGKILL:
        kill_at = {"KILL_AT_CHECKPOINT": str(CHECKPOINTS_AT_START + 3 ** len(runs))}
        runs.append(penstock(*command, "--threads", 4 if len(runs) % 2 else 1, env=killer | kill_at, status=None))
    stdout, stderr = "".join(run.stdout for run in runs), "".join(run.stderr for run in runs)
    # A run that finds all the work done has rejected nothing itself.
    status = 3 if case.rejects and runs[-1].status == 0 and "0 rows in, 0 out" in runs[-1].stderr else runs[-1].status
    case.check(Result(status, stdout, stderr), f"in {len(runs)} runs")

    if case.expected and any(len(body) > LONG_INPUT for *_, body in sections_of(sections, "input")):
        # A run with nothing left to do writes only two more checkpoints, so the second would have lived.
        assert len(runs) > 2, "the first kill did not fall in the middle"
