"""Random chains of steps give one answer however they are run, and never show what a mask at their start hid."""

import json
import os
import random

import pytest

CARD = "4111222233334444"
TOTAL = {"total": {"function": "sum", "field": "n"}}
STEPS = [
    {"type": "filter", "where": "n IS NULL OR 6 / n > 0"},
    {"type": "select", "columns": ["k", "n", "card", "xs", "_offset"]},
    {"type": "derive", "columns": {"n": "n + 1", "copy": "card", "at": "tag"}},
    {"type": "sort", "by": "n desc"},
    {"type": "sql", "query": "SELECT *, tag AS t2, rows AS whole FROM rows"},
    {"type": "mask", "fields": ["r.x", "left_card"], "optional": True},
    {"type": "manage_fields", "rename": {"card": "r.card"}, "remove": "r.x", "retype": {"n": "int"}},
    {"type": "aggregate", "aggregates": TOTAL, "by": "k", "over": "3s"},
    {"type": "group_by", "aggregates": {"n": "count"}, "by": ["k", "card", "tag"], "window": "5s"},
    {"type": "join", "from": 2, "keys": "k", "within": "1s", "kind": "left"},
    {"type": "join", "from": 2, "keys": "k", "within": "0s", "left_prefix": ""},
    {"type": "union", "from": 2},
    {"type": "union", "from": 2, "keep": "all"},
    {"type": "expand", "field": "xs", "keep_empty": True, "as": "x"},
    {"type": "route", "routes": {"output": "_offset >= 0 OR n > 0"}},
    {"type": "lookup", "from": "table", "keys": "k"},
    {"type": "exists", "from": "table", "keys": {"tag": "k"}},
    {"type": "distinct"},
    {"type": "distinct", "by": "k", "within": "2s"},
    {"type": "pivot", "by": "card", "field": "k", "aggregates": TOTAL},
    {"type": "unpivot", "keep": ["k", "n"]},
    {"type": "flatten"},
    {"type": "rank", "order_by": "n", "partition_by": "tag"},
    {"type": "surrogate_key", "as": "id"},
    {"type": "window", "partition_by": "k", "aggregates": TOTAL, "preceding": 1},
    {"type": "parse", "field": "k", "format": "regex", "regex": "(?<k>[ab])"},
    {"type": "assert", "checks": {"small": "n < 3"}},
    {"type": "attributes", "set": {"tag": "k"}},
]


@pytest.mark.parametrize("seed", range(40 if os.environ.get("PENSTOCK_SANITIZED") else 120))
def test_chain(penstock, seed):
    draw = random.Random(seed)
    rows = [
        {
            "t": f"2024-01-01T00:00:{draw.randrange(20):02}Z",
            "card": CARD,
            "r": {"x": 1},
            "xs": [1, 2][: draw.randrange(3)],
        }
        | {"k": draw.choice(["a", "b", "c", None]), "n": draw.choice([0, 1, 2, 3, None])}
        for _ in range(30)
    ]
    penstock.write("rows.jsonl", rows)
    penstock.write("table.csv", "k,name\na,first\nb,second\na,third\n")
    steps = {"s0": {"type": "mask", "from": "source", "fields": "card"}}
    for i in range(1, 5):
        step = draw.choice(STEPS)
        second = {2: {"others": draw.choice(list(steps))}, "table": {"table": "table"}}.get(step.get("from"), {})
        steps[f"s{i}"] = step | {"from": {"rows": f"s{i - 1}"} | second}
    steps["bad"] = {"type": "rejects"}
    flow = {
        "penstock": 1,
        "settings": {"max_rejects": "100%"},
        "inputs": {
            "source": {"type": "file", "path": "rows.jsonl", "timestamp_by": "t"},
            "table": {"type": "file", "path": "table.csv", "reference": True},
        },
        "steps": steps,
        "outputs": {
            "out": {"type": "file", "from": "s4", "path": "-"},
            "kept": {"type": "file", "from": "bad", "path": "bad.jsonl"},
        },
    }
    penstock.write("f.yaml", json.dumps(flow))

    usual = penstock("run", "f.yaml", "--threads", 1, status=None)
    if "share no field" in usual.stderr:
        return
    assert usual.status in (0, 3), (usual.stderr, steps)
    rejected = penstock.read("bad.jsonl")
    assert CARD not in usual.stdout + usual.stderr + rejected, steps
    tiny = penstock("run", "f.yaml", "--threads", 4, "--set", "batch_size=1", status=usual.status)
    assert tiny.stdout == usual.stdout, steps
    assert sorted(penstock.read("bad.jsonl").splitlines()) == sorted(rejected.splitlines()), steps
