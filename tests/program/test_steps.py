"""What golden cases cannot show of steps and fields: models on random rows, `check` and `infer`."""

import json
import random
import statistics

import pytest


def write_flow(penstock, steps, source="rows.jsonl", **options):
    flow = {
        "penstock": 1,
        "inputs": {"rows": {"type": "file", "path": source, **options}},
        "steps": steps,
        "outputs": {"out": {"type": "file", "from": list(steps)[-1], "path": "-"}},
    }
    penstock.write("f.yaml", json.dumps(flow, indent=1))


@pytest.mark.parametrize(("preceding", "following"), [(None, None), (None, 0), (2, 0), (0, 3), (1, None), (50, 50)])
def test_window_against_a_model(penstock, preceding, following):
    draw = random.Random(1)
    rows = [
        {"id": i, "k": draw.randrange(5), "o": draw.randrange(99), "v": draw.choice([None, *range(9)])}
        for i in range(3000)
    ]
    penstock.write("rows.jsonl", rows)
    aggregates = {name: {"function": name, "field": "v"} for name in ("sum", "max", "count_distinct")}
    aggregates["median"] = {"function": "percentile_continuous", "field": "v", "fraction": 0.5}
    frame = {key: count for key, count in (("preceding", preceding), ("following", following)) if count is not None}
    step = {"partition_by": "k", "order_by": "o desc", "columns": {"rank": "rank"}, "aggregates": aggregates, **frame}
    write_flow(penstock, {"w": {"type": "window", "from": "rows", **step}})

    expected = []
    for k in range(5):
        part = sorted((row for row in rows if row["k"] == k), key=lambda row: -row["o"])
        order = [row["o"] for row in part]
        for i, row in enumerate(part):
            near = part[
                0 if preceding is None else max(0, i - preceding) : None if following is None else i + following + 1
            ]
            values = [other["v"] for other in near if other["v"] is not None]
            results = {"sum": sum, "max": max, "median": statistics.median}
            expected.append(
                row
                | {"rank": order.index(row["o"]) + 1, "count_distinct": len(set(values))}
                | {name: function(values) if values else None for name, function in results.items()}
            )
    assert penstock("run", "f.yaml", "--threads", 4, "--set", "batch_size=64").rows == expected


def test_ranks_and_keys_keep_their_order_when_they_spill(penstock):
    numbers = random.Random(2).sample(range(200_000), 200_000)
    penstock.write("rows.jsonl", [{"n": n} for n in numbers])
    steps = {
        "key": {"type": "surrogate_key", "from": "rows", "as": "key", "start": 0},
        "ranked": {"type": "rank", "from": "key", "order_by": "n"},
    }
    write_flow(penstock, steps)
    result = penstock("run", "f.yaml", "--memory", "2MB", "--threads", 4)
    assert "spilled" in result.stderr
    assert result.rows == [
        {"n": n, "key": key, "rank": n + 1} for n, key in sorted(zip(numbers, range(200_000), strict=True))
    ]


@pytest.mark.parametrize(
    "before",
    [{"type": "flatten", "from": "rows"}, {"type": "join", "from": {"a": "rows", "b": "rows"}, "keys": "n"}],
)
def test_a_mask_on_reshaped_rows_holds_in_rejects(penstock, before):
    penstock.write("rows.jsonl", [{"card": "4111", "n": n} for n in (0, 1, 2)])
    fields = ["card"] if before["type"] == "flatten" else ["left_card", "right_card"]
    number = fields[0].replace("card", "n")
    steps = {
        "before": before,
        "masked": {"type": "mask", "from": "before", "fields": fields},
        "after": {"type": "derive", "from": "masked", "columns": {"q": f"1 / {number}"}},
    }
    write_flow(penstock, steps)
    result = penstock("run", "f.yaml", "--rejects", "rejects.jsonl", status=3)
    assert [row[fields[-1]] for row in result.rows] == ["xxxx", "xxxx"]
    assert "4111" not in result.stdout + penstock.read("rejects.jsonl")


def test_a_path_can_hold_an_attribute(penstock):
    penstock.write("rows.jsonl", [{"n": 1}, {"n": 2}])
    penstock.write(
        "f.yaml",
        "{penstock: 1, inputs: {i: {type: file, path: rows.jsonl}},"
        " steps: {s: {type: attributes, from: i, set: {odd: n % 2}}},"
        " outputs: {o: {type: file, from: s, path: 'out/{odd}.jsonl'}}}",
    )
    penstock("run", "f.yaml")
    assert (penstock.rows("out/0.jsonl"), penstock.rows("out/1.jsonl")) == ([{"n": 2}], [{"n": 1}])


def test_check_lists_the_fields_of_each_stage(penstock):
    steps = {
        "more": {"type": "derive", "from": "rows", "columns": {"twice": "n * 2"}},
        "groups": {"type": "group_by", "from": "more", "by": "n", "aggregates": {"c": "count"}, "window": "1s"},
        "typo": {"type": "select", "from": "groups", "columns": {"w": "windowend"}},
    }
    write_flow(penstock, steps, fields={"n": "int"})
    result = penstock("check", "f.yaml")
    assert result.stdout.splitlines() == [
        "rows: n int, and any others",
        "more: n int, twice, and any others",
        "groups: n int, c int, window_end datetime",
        "typo: w",
        "out: w",
    ]
    assert "In step 'groups': The rows have no time of their own" in result.stderr
    assert "In step 'typo': No row has a field 'windowend'" in result.stderr
    assert "Did you mean 'window_end'?" in result.stderr


def test_check_reports_each_stage_that_it_can_reach(penstock):
    steps = {
        "one": {"type": "sort", "from": "rows"},
        "two": {"type": "filter", "from": "rows", "where": "n >"},
        "three": {"type": "filter", "from": "two", "where": "n <"},
    }
    write_flow(penstock, steps)
    errors = [line for line in penstock("check", "f.yaml", status=2).stderr.splitlines() if line.startswith("error")]
    assert [line.split("'")[1] for line in errors] == ["one", "two"]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"type": "filter"}, "Add 'where' or 'conditions'"),
        ({"type": "filter", "conditions": {"field": "a", "op": "contains"}}, "'contains' takes a value"),
        ({"type": "group_by", "aggregates": {"a": "sum"}}, "'sum' needs a field"),
        ({"type": "group_by", "aggregates": {"a": "count"}, "by": "A"}, "Two columns"),
        (
            {"type": "group_by", "aggregates": {"a": "count"}, "window": {"type": "hopping", "size": "1s"}},
            "needs a 'hop'",
        ),
        ({"type": "group_by", "aggregates": {"a": "count"}, "window": "0s"}, "more than 0"),
        ({"type": "group_by", "aggregates": {"a": "count"}, "window": {"size": "1d", "time_zone": "Mars"}}, "Mars"),
        ({"type": "join", "from": {"a": "rows", "b": "rows"}}, "'keys', 'within' or both"),
        ({"type": "parse", "field": "a", "format": "regex", "regex": "(a)"}, "no named group"),
        ({"type": "manage_fields", "retype": {"a": "integer"}}, "int"),
        ({"type": "manage_fields", "retype": {"a": {"type": "string", "format": "x"}}}, "have a format"),
        ({"type": "route", "routes": {"unmatched": "a > 1"}}, "take no route"),
        ({"type": "rejects", "from": "out"}, "cycle"),
    ],
)
def test_authoring_error(penstock, step, words):
    write_flow(penstock, {"s": {"from": "rows"} | step})
    assert words in penstock("check", "f.yaml", status=2).stderr


def test_infer_csv(penstock):
    penstock.write(
        "rows.csv",
        "id,zip,price,ok,day,at,us,either,amount,big,a.b,none\n"
        '1,00501,1.50,true,2024-01-02,2024-01-02,03/04/2026,03/04/2026,"1,234",99999999999999999999,x,\n'
        "2,10001,3,FALSE,,2024-01-02 03:04,12/31/2026,01/02/2026,5,1,,\n",
    )
    assert penstock("infer", "rows.csv").stdout.splitlines() == [
        "fields:",
        "  id: int",
        "  zip: string",
        "  price: float",
        "  ok: boolean",
        "  day: date",
        "  at: datetime",
        "  us: {type: date, format: MM/dd/yyyy}",
        "  either: string  # Ambiguous: choose {type: date, format: dd/MM/yyyy} or {type: date, format: MM/dd/yyyy}",
        "  amount: string  # Ambiguous: choose {type: decimal, format: '#,##0.#'} or "
        "{type: decimal, format: '#,##0.#', locale: de}",
        "  big: string  # Looks like an id: for a quantity, choose decimal",
        '  "[a.b]": string',
        "  # none: was always NULL",
    ]


def test_infer_keeps_long_digits_as_text_unless_they_are_signed_or_have_fractions(penstock):
    penstock.write(
        "rows.csv", "card,seconds,balance,sum\n4111222233334444,1700000000,-1,0.5\n0,1,411122223333,411122223333\n"
    )
    assert penstock("infer", "rows.csv").stdout.splitlines()[1:] == [
        "  card: string  # Looks like an id: for a quantity, choose int",
        "  seconds: int",
        "  balance: int",
        "  sum: float",
    ]


def test_infer_json_from_a_sample(penstock):
    penstock.write("rows.jsonl", [{"a": "1", "r": {"n": 1}, "m": 1}, {"r": {"n": 1.5}, "m": [1]}, {"late": 1}])
    assert penstock("infer", "rows.jsonl", "--rows", 2).stdout.splitlines() == [
        "fields:",
        "  a: string",
        "  r: record",
        "  r.n: float",
        "  # m: has values of several types",
    ]


@pytest.mark.parametrize("name", ["calls.jsonl", "tolls.jsonl", "syslog.jsonl", "taxi.csv", "products.csv"])
def test_what_infer_proposes_fits_its_sample(penstock, name):
    penstock("generate", name.split(".")[0], "-o", name)
    penstock.write("d.dataset.yaml", f"penstock: 1\ntype: file\npath: {name}\n" + penstock("infer", name).stdout)
    penstock.write("f.yaml", "{penstock: 1, inputs: {i: {dataset: d}}, outputs: {o: {type: file, from: i, path: '-'}}}")
    assert len(penstock("run", "f.yaml").rows) == 1000
