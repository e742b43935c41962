"""What is kept of a rejected row, and what a `rejects` step sees."""

import json

import pytest

CARD = "4111222233334444"
MASK = {"type": "mask", "fields": "card", "custom": "xxxxxxxxxxxx####"}
MASKED = {"n": 0, "card": "xxxxxxxxxxxx4444", "note": "a"}
DIVIDE = {"type": "select", "columns": {"q": "6 / n"}}


def run_chain(penstock, *steps, status=3, outputs=None):
    """Runs the steps, called s1, s2 and so on, one after another over two rows."""
    penstock.write("in.jsonl", [{"n": 0, "card": CARD, "note": "a"}, {"n": 2, "card": CARD, "note": "b"}])
    flow = {
        "penstock": 1,
        "settings": {"max_rejects": "100%"},
        "inputs": {"s0": {"type": "file", "path": "in.jsonl"}},
        "steps": {f"s{i + 1}": {"from": f"s{i}"} | step for i, step in enumerate(steps)},
        "outputs": {"out": {"type": "file", "from": f"s{len(steps)}", "path": "-"}} | (outputs or {}),
    }
    penstock.write("f.yaml", json.dumps(flow))
    return penstock("run", "f.yaml", "--rejects", "bad.jsonl", status=status)


def first_rejected(penstock, *steps):
    run_chain(penstock, *steps)
    assert CARD not in penstock.read("bad.jsonl")
    return penstock.rows("bad.jsonl")[0]["row"]


@pytest.mark.parametrize(
    "steps",
    [
        [DIVIDE],
        [{"type": "derive", "columns": {"q": "6 / n"}}],
        [{"type": "filter", "where": "_offset + 6 / n > 0"}],
        [{"type": "assert", "checks": {"once": {"unique": "note"}, "positive": "n > 0"}}],
        [{"type": "sort", "by": "n"}, {"type": "distinct", "by": "note"}, DIVIDE],
        [{"type": "sql", "query": "SELECT SUM(6 / n) AS total FROM s1"}],
        [{"type": "window", "aggregates": {"total": {"function": "sum", "field": "note"}}}],
        [{"type": "aggregate", "aggregates": {"total": {"function": "sum", "field": "note"}}, "over": "1s"}],
    ],
)
def test_after_a_mask_the_row_is_kept_as_it_entered_the_step(penstock, steps):
    assert first_rejected(penstock, MASK, *steps) == MASKED


def test_a_field_that_was_renamed_before_its_mask_stays_hidden(penstock):
    rename = {"type": "manage_fields", "rename": {"card": "pan"}}
    row = first_rejected(penstock, rename, MASK | {"fields": "pan"}, {"type": "derive", "columns": {"q": "6 / n"}})
    assert row == {"n": 0, "note": "a", "pan": MASKED["card"]}


def test_between_two_masks_the_field_of_the_second_is_left_out(penstock):
    steps = [{"type": "mask", "fields": "note"}, {"type": "filter", "where": "6 / n > 0"}, MASK]
    assert first_rejected(penstock, *steps) == {"n": 0, "note": "x"}


def test_the_engines_own_columns_are_not_kept(penstock):
    once = {"type": "assert", "checks": {"once": {"unique": "note"}, "positive": "n > 0"}}
    run_chain(penstock, {"type": "sort", "by": "n"}, once)
    [rejected] = penstock.rows("bad.jsonl")
    assert json.loads(rejected["raw"])["note"] == "a"
    assert set(rejected.get("row", {})) <= {"n", "note"}


def test_a_step_that_only_a_rejects_step_reads_computes_its_fields(penstock):
    result = run_chain(penstock, {"type": "derive", "columns": {"q": "6 / n"}}, {"type": "rejects"})
    assert [(row["stage"], row["line"]) for row in result.rows] == [("s1", 1)]


def test_watching_a_step_does_not_change_what_its_readers_get(penstock):
    steps = [{"type": "derive", "columns": {"q": "6 / n"}}, {"type": "select", "columns": ["n"]}]
    kept = {"kept": {"type": "file", "from": "s2", "path": "kept.jsonl"}}
    assert run_chain(penstock, *steps, {"type": "rejects", "from": "s1"}, status=0, outputs=kept).rows == []
    assert penstock.rows("kept.jsonl") == [{"n": 0}, {"n": 2}]
