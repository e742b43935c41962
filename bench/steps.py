"""`./dev bench steps`: each type of step on its own, between a file of toll events and a file of JSON Lines."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.engines import Penstock
from bench.machine import CACHE, CORES, TMPFS, BenchError, locked, say
from bench.table import Table, megabytes

TOLL = {"toll": {"function": "sum", "field": "TollAmount"}}
WITH_TABLE = {"from": ["tolls", "owners"], "keys": "LicensePlate"}
TWICE = {"from": {"a": "tolls", "b": "tolls"}}

# The options of each type of step.
STEPS: dict[str, dict[str, Any]] = {
    "sql": {"query": "SELECT * FROM tolls"},
    "filter": {"conditions": {"field": "TollAmount", "op": "at_least", "value": 4}},
    "select": {"columns": ["EntryTime", "State", "TollAmount"]},
    "derive": {"columns": {"gross": "TollAmount * 1.2"}},
    "sort": {"by": "Tag desc"},
    "mask": {"fields": "LicensePlate", "regex": "(.*)(-.*)", "show_groups": 2},
    "manage_fields": {"rename": {"CarModel.Make": "Make"}, "remove": "Tag", "retype": {"TollAmount": "decimal"}},
    "aggregate": {"aggregates": TOLL, "by": "State", "over": "10s"},
    "group_by": {"aggregates": TOLL, "by": "State", "window": "3m"},
    "join": {**TWICE, "keys": "LicensePlate", "within": "10s"},
    "union": {**TWICE, "keep": "all"},
    "expand": {"field": "AxleLoads"},
    "route": {"routes": {"output": "TollAmount >= 4"}},
    "lookup": WITH_TABLE,
    "exists": WITH_TABLE,
    "distinct": {"by": "LicensePlate", "within": "1h"},
    "pivot": {"by": "TollId", "field": "State", "aggregates": TOLL},
    "unpivot": {"fields": ["TollAmount", "Tag"]},
    "flatten": {},
    "rank": {"order_by": "Tag desc"},
    "surrogate_key": {"as": "id"},
    "window": {"partition_by": "LicensePlate", "order_by": "EntryTime", "aggregates": TOLL, "following": 0},
    "parse": {"field": "LicensePlate", "format": "regex", "regex": r"(?<letters>\w+)-(?<digits>\d+)"},
    "assert": {"checks": {"paid": "TollAmount > 0"}},
    "attributes": {"set": {"booth": "TollId"}},
    "rejects": {},
    "summarize": {"group_by": "State", "columns": {"toll": "sum(TollAmount)"}},
    "analyze": {"partition_by": "LicensePlate", "order_by": "EntryTime", "columns": {"n": "rowNumber()"}},
}


def require_every_step(penstock: Penstock) -> None:
    schema = json.loads(subprocess.check_output([penstock.program, "reference", "schema"]))
    types = {step["title"] for step in schema["properties"]["steps"]["additionalProperties"]["anyOf"]}
    if missing := types - STEPS.keys():
        raise BenchError(f"bench/steps.py has no case for: {', '.join(sorted(missing))}")


def inputs(penstock: Penstock, rows: int, seed: int) -> dict[str, dict[str, Any]]:
    tolls = CACHE / "data" / "steps" / f"tolls-rows{rows}-seed{seed}.jsonl"
    owners = tolls.with_stem(tolls.stem.replace("tolls", "owners"))
    with locked("data"):
        if not owners.exists():
            say(f"Generating {tolls}")
            query = "SELECT LicensePlate, MIN(Tag) AS Owner FROM tolls GROUP BY LicensePlate"
            subprocess.check_call(
                [penstock.program, "generate", "tolls", f"--rows={rows}", f"--seed={seed}", "-o", tolls]
            )
            subprocess.check_call([penstock.program, "query", query, "-i", f"tolls={tolls}", "-o", owners, "-q"])
    return {
        "tolls": {"type": "file", "path": str(tolls), "timestamp_by": "EntryTime"},
        "owners": {"type": "file", "path": str(owners), "reference": True},
    }


def report(penstock: Penstock, rows: int, seed: int, runs: int) -> bool:
    require_every_step(penstock)
    sources = inputs(penstock, rows, seed)
    print(f"{rows:,} rows on {CORES} cores; the median of {runs} runs of the whole process\n")
    table = Table("step".rjust(13), "seconds", "ns a row in", "rows out", "peak MB")
    for name, options in STEPS.items():
        with locked("build"), tempfile.TemporaryDirectory(prefix="penstock-", dir=TMPFS) as scratch:
            target = Path(scratch, "run", "out.jsonl")
            flow = {
                "penstock": 1,
                "inputs": sources if options is WITH_TABLE else {"tolls": sources["tolls"]},
                "steps": {"step": {"type": name, "from": "tolls", **options}},
                "outputs": {"out": {"type": "file", "from": "step", "path": str(target)}},
            }
            path = Path(scratch, "step.flow.yaml")
            path.write_text(json.dumps(flow))
            measured = penstock.measure_command(["run", str(path)], target, runs)
            with target.open("rb") as written:
                rows_out = sum(1 for _ in written)
        cost = f"{measured.seconds * 1e9 / rows:.0f}"
        table.add(name, f"{measured.seconds:.3f}", cost, f"{rows_out:,}", megabytes(measured.peak_bytes))
    return True
