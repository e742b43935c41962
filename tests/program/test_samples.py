"""The made-up events of `penstock generate`."""

import csv
import io
from datetime import datetime
from itertools import pairwise

import pytest

FRAUD = """
SELECT DISTINCT b.CallingNum, b.CallRecTime FROM calls a TIMESTAMP BY CallRecTime JOIN calls b TIMESTAMP BY CallRecTime
ON a.CallingIMSI = b.CallingIMSI AND DATEDIFF(ss, a, b) BETWEEN 1 AND 5 WHERE a.SwitchNum != b.SwitchNum
"""


@pytest.mark.parametrize("kind", ["calls", "tolls", "taxi", "products", "syslog"])
def test_the_seed_decides_the_rows(penstock, kind):
    first, again, other = (penstock("generate", kind, "--rows", 3000, "--seed", seed) for seed in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout
    rows = first.rows if first.stdout.startswith("{") else list(csv.DictReader(io.StringIO(first.stdout)))
    assert len(rows) == 3000
    assert all(list(row) == list(rows[0]) for row in rows)


def test_a_fifth_of_calls_are_fraud_and_some_are_out_of_order(penstock):
    penstock("generate", "calls", "--rows", 5000, "-o", "calls.jsonl")
    assert 900 < len(penstock("query", FRAUD, "-i", "calls.jsonl").rows) < 1100
    times = [datetime.fromisoformat(row["CallRecTime"]) for row in penstock.rows("calls.jsonl")]
    assert 0 < max((a - b).total_seconds() for a, b in pairwise(times)) < 1
