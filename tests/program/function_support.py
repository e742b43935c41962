"""What the tests of both function libraries share."""

import json
import re
from dataclasses import dataclass

import pytest
from conftest import ROOT


@dataclass
class Rejected:
    """Expects the row to be rejected, with this in the reason."""

    reason: str


def examples(page):
    """A parameter set of the section, expression and result for each function on a page of docs/."""
    section = ""
    for line in (ROOT / "docs" / page).read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            section = line[3:]
        cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if len(cells) == 4 and cells[0].startswith("`"):
            name, example, result = (re.fullmatch(r"`` (.*) ``|`(.*)`", cells[i]) for i in (0, 2, 3))
            yield pytest.param(section, example[1] or example[2], json.loads(result[2]), id=name[2].split("(")[0])


def same(got, want):
    """Equal in type too, and floats to nine digits."""
    if type(got) is not type(want):
        return False
    if isinstance(want, list):
        return len(got) == len(want) and all(map(same, got, want))
    if isinstance(want, dict):
        return list(got) == list(want) and all(map(same, got.values(), want.values()))
    return got == (pytest.approx(want, rel=1e-9, abs=1e-12) if isinstance(want, float) else want)


def check(result, want):
    """The run's one row has `want` as its field v."""
    if isinstance(want, Rejected):
        assert result.status in (1, 3) and not result.rows and want.reason in result.stderr, result
    else:
        assert result.status == 0, result.stderr
        (row,) = result.rows
        assert same(row["v"], want), f"{row['v']!r} is not {want!r}"


def run_steps(penstock, steps, rows, *args, status=0, **sections):
    """Runs a chain of steps over rows, or over CSV text, from an input called `rows`."""
    source = penstock.write("rows.csv" if isinstance(rows, str) else "rows.jsonl", rows).name
    names = ["rows", *(f"step{number}" for number in range(1, len(steps) + 1))]
    flow = {
        "penstock": 1,
        "inputs": {"rows": {"type": "file", "path": source}},
        "steps": {names[i + 1]: {**step, "from": names[i]} for i, step in enumerate(steps)},
        "outputs": {"out": {"type": "file", "from": names[-1], "path": "-", "format": "json"}},
        **sections,
    }
    penstock.write("test.flow.yaml", json.dumps(flow, ensure_ascii=False))
    return penstock("run", "test.flow.yaml", *args, status=status)
