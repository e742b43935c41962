"""Data Factory's locals, column patterns, groups and partitions."""

import random
import statistics

import pytest
from function_support import run_steps, same

PEOPLE = [
    {"team": "a", "name": " Ann ", "age": 30, "pay": 1.5},
    {"team": "b", "name": None, "age": 20, "pay": 2.5},
    {"team": "a", "name": "Cy", "age": 10, "pay": 4.5, "tip": 0.5},
]


@pytest.fixture(params=[("--threads", 1), ("--threads", 4, "--set", "batch_size=1")], ids=["whole", "split"])
def run(request, penstock):
    def rows_of(*steps, rows=PEOPLE):
        return run_steps(penstock, steps, rows, *request.param, settings={"expressions": "dataflow"}).rows

    return rows_of


def test_the_products_tutorial(run):
    casts = {"type": "derive", "columns": {"product_id": "toInteger(product_id)", "price": "toFloat(price)"}}
    doubled = {"type": "derive", "columns": {"doublePrice": "multiply(price, 2)"}}
    assert run(
        casts, doubled, {"type": "sort", "by": "price desc"}, rows="product_id,price\n01,299.99\n2,2999.99\n"
    ) == [
        {"product_id": 2, "price": 2999.99, "doublePrice": 5999.98},
        {"product_id": 1, "price": 299.99, "doublePrice": 599.98},
    ]


def test_locals_are_not_written(run):
    step = {"type": "select", "columns": {":twice": "age * 2", ":more": ":twice + 1", "v": "map([1], :more + #item)"}}
    assert run({"type": "filter", "where": "team == 'a'"}, step) == [{"v": [62]}, {"v": [22]}]


def test_patterns_replace_in_place_and_append(run):
    patterns = [
        "each(match(type == 'string' && position > 1), $$ = trim(iifNull($$, '?')))",
        "each(match(type == 'double'), $$ + '_each' = $$ / age)",
    ]
    got = run({"type": "derive", "columns": {"age": "age + 1"}, "patterns": patterns})
    assert same(got[1], {"team": "b", "name": "?", "age": 21, "pay": 2.5, "pay_each": 0.125})
    assert same(got[2], {**PEOPLE[2], "age": 11, "pay_each": 0.45, "tip_each": 0.05})


def test_a_conversion_types_its_nulls(run):
    cast = {"type": "derive", "columns": {"n": "toInteger(n)"}}
    fill = {"type": "derive", "patterns": "each(match(type == 'integer' && origin == 'step1'), $$ = iifNull($$, 0))"}
    assert run(cast, fill, rows="n,m,k\n,,1\n") == [{"n": 0, "m": None, "k": "1"}]


def test_patterns_select_rename_and_lift(run):
    patterns = ["each(patternMatch(`^i`))", "each(home, match(name != 'zip'), 'home_' + $0 = $$)"]
    rows = [{"id": 1, "x": 2, "home": {"city": "Oslo", "zip": 3}}, {"home": None}]
    assert run({"type": "select", "patterns": patterns}, rows=rows) == [{"id": 1, "home_city": "Oslo"}, {}]


def test_groups(run):
    columns = {"n": "count(name)", "label": "upper(team) + toString(round(avg(pay)))", "names": "collect(name)"}
    assert run({"type": "summarize", "group_by": ["team"], "columns": columns}) == [
        {"team": "a", "n": 2, "label": "A3.0", "names": [" Ann ", "Cy"]},
        {"team": "b", "n": 0, "label": "B3.0", "names": [None]},
    ]


def test_no_rows_are_one_group(run):
    step = {"type": "summarize", "columns": {"n": "count()", "s": "sum(x)", "f": "first(x)", "k": "kurtosis(x)"}}
    assert run(step, rows=[]) == [{"n": 0, "s": None, "f": None, "k": None}]


def test_patterns_aggregate_the_fields_that_each_group_has(run):
    patterns = ["each(match(type == 'double'), $$ + '_sum' = sum($$))", "each(match(name == 'name'), $$ = last($$))"]
    got = run({"type": "summarize", "group_by": ["team"], "columns": {"n": "count()"}, "patterns": patterns})
    assert same(got[0], {"team": "a", "n": 2, "pay_sum": 6.0, "tip_sum": 0.5, "name": "Cy"})
    assert same(got[1], {"team": "b", "n": 1, "pay_sum": 2.5, "name": None})


def test_order_is_that_of_an_earlier_sort(run):
    by_age = {"type": "sort", "by": "age"}
    ends = {"type": "summarize", "columns": {"v": "[first(age), last(age), collect(age)]"}}
    assert run(by_age, ends) == [{"v": [10, 30, [10, 20, 30]]}]
    numbered = {"type": "select", "columns": {"v": "[nextSequence(), age]"}}
    assert run(by_age, numbered) == [{"v": [1, 10]}, {"v": [2, 20]}, {"v": [3, 30]}]


def test_unfold_makes_rows(run):
    step = {"type": "select", "columns": {"id": "id", "x": "unfold(xs)", "n": "nextSequence()"}}
    got = run(step, rows=[{"id": 1, "xs": [5, 6]}, {"id": 2, "xs": []}])
    assert [list(row.values()) for row in got] == [[1, 5, 1], [1, 6, 2], [2, None, 3]]


def test_random_numbers_are_even_and_repeatable(run):
    step = {"type": "select", "columns": {"v": "random(3)"}}
    got = run(step, rows=[{}] * 1000)
    assert got == run(step, rows=[{}] * 1000)
    assert 0.45 < statistics.mean(row["v"] for row in got) < 0.55 and len({row["v"] for row in got}) == 1000


def test_windows_agree_with_a_naive_model(run):
    dice = random.Random(1)
    rows = [{"id": i, "k": dice.randrange(5), "x": dice.randrange(8)} for i in range(200)]
    columns = {"v": "[rowNumber(), rank(), denseRank(), lag(id, 2, -id), lead(id), sum(x) - x]"}
    got = run({"type": "analyze", "partition_by": "k", "order_by": "x desc", "columns": columns}, rows=rows)
    assert len(got) == len(rows)
    for row in got:
        peers = sorted((other for other in rows if other["k"] == row["k"]), key=lambda other: -other["x"])
        ids, xs = [other["id"] for other in peers], [other["x"] for other in peers]
        at = ids.index(row["id"])
        ranks = [at + 1, xs.index(row["x"]) + 1, len({x for x in xs if x >= row["x"]})]
        neighbours = [ids[at - 2] if at >= 2 else -row["id"], [*ids, None][at + 1]]
        assert row == {**peers[at], "v": [*ranks, *neighbours, sum(xs) - row["x"]]}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"type": "summarize", "columns": {"v": "age"}}, "first(age)"),
        ({"type": "summarize", "columns": {"v": "sum(max(age))"}}, "outside any other aggregate"),
        ({"type": "summarize", "patterns": "trim(name)"}, "not a column pattern"),
        ({"type": "derive", "patterns": "each(match(true()))"}, "expressions: dataflow"),
        ({"type": "derive"}, "needs 'columns'"),
    ],
)
def test_mistakes(penstock, step, message):
    assert message in run_steps(penstock, [step], PEOPLE, status=2).stderr
