"""Replays the cases in tests/golden with tiny and usual batches, on one thread and on four.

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
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT

WAYS = [("--threads", threads, *size) for threads in (1, 4) for size in ((), ("--set", "batch_size=1"))]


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


@pytest.mark.parametrize(("kind", "sections"), list(load_cases()))
def test_golden(penstock, kind, sections):
    command = [*prepare(penstock, kind, sections), "--rejects", "rejects.jsonl", "--set", "max_rejects=100%"]
    command += shlex.split(sections.get("args", ""))
    errors = [int(status or 2) for _, status, _, _ in sections_of(sections, "error")]
    expected = {name: body for _, name, _, body in sections_of(sections, "expect")}
    rejects = sections.get("rejects", "").splitlines()
    assert errors or expected, "the case expects nothing"

    for way in WAYS:
        for name in filter(None, ["rejects.jsonl", *expected]):
            (penstock.folder / name).unlink(missing_ok=True)
        result = penstock(*command, *way, status=errors[0] if errors else 3 if rejects else 0)
        for *_, body in sections_of(sections, "error", "stderr"):
            for line in body.splitlines():
                assert line in result.stderr, way
        for name, body in expected.items():
            assert (penstock.read(name) if name else result.stdout).replace("\r\n", "\n") == body, way
        if rejects:
            found = [f"{row['stage']}: {row['reason']}" for row in penstock.rows("rejects.jsonl")]
            assert len(found) == len(rejects), (found, way)
            assert [got[: len(want)] for got, want in zip(found, rejects, strict=True)] == rejects, (found, way)
