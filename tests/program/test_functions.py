"""The scalar functions of SQL."""

import json
import random
import re
import uuid

import pytest
from conftest import ROOT
from function_support import Rejected, check, examples

MAX, MIN = 2**63 - 1, -(2**63)
SQUARE = "POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0))"
CLOCKWISE = "POLYGON ((0 0, 0 10, 10 10, 10 0, 0 0))"
HOLED = "POLYGON ((0 0, 10 0, 10 10, 0 10, 0 0), (4 4, 6 4, 6 6, 4 6, 4 4))"
INNER = "POLYGON ((1 1, 2 1, 2 2, 1 2, 1 1))"
OVERFLOW = Rejected("does not fit a bigint")
OUT_OF_YEARS = Rejected("outside the years")


def time(text):
    return text + "0001-01-01T00:00:00.0000000Z"[len(text) :]


# A function's name, or an expression with a {} for each argument; the arguments; the result.
CASES = [
    ("COALESCE({}, 1 / {})", [5, 0], 5),
    ("COALESCE({}, 1 / {})", [None, 0], Rejected("division by zero")),
    ("ISNULL", [None, None], None),
    ("NULLIF", [1, 1.0], None),
    ("NULLIF", ["a", None], "a"),
    ("IIF({} = 0, 0, 1 / {})", [0, 0], 0),
    ("IIF({} = 1, 'a', 'b')", [None], "b"),
    ("GREATEST", [None, None], None),
    ("GREATEST", ["a", 1], Rejected("cannot be compared")),
    ("LEAST", ["b", "a", "é"], "a"),
    ("GetType", [None], None),
    ("GetType", [[1]], "array"),
    ("GetArrayLength", [[]], 0),
    ("GetArrayLength", ["text"], Rejected("not an array")),
    ("GetArrayElement", [[1], -1], None),
    ("GetArrayElement", [[1], 1], None),
    ("GetRecordPropertyValue", [{"a.b": 1, "a": {"b": 2}}, "a.b"], 1),
    ("GetRecordPropertyValue", [{"a": [{"b c": 2}]}, "A[0].[b c]"], 2),
    ("GetRecordPropertyValue", [{"a": 1}, "a.b"], None),
    ("JSON_PARSE", ['{"a": 1'], None),
    ("JSON_PARSE", ["[" * 300 + "]" * 300], None),
    ("JSON_PARSE", [5], None),
    ("ABS", [MIN], OVERFLOW),
    ("ABS", ["-2.5"], 2.5),
    ("ABS", ["two"], Rejected("not a number")),
    ("SIGN", [0], 0),
    ("CAST(CEILING({}) AS nvarchar(max))", [-0.5], "0.0"),
    ("FLOOR", [MAX], MAX),
    ("ROUND", [MAX, -1], OVERFLOW),
    ("ROUND", [-15, -1], -20),
    ("ROUND", [MAX, MIN], 0),
    ("ROUND", [1e308, 400], 1e308),
    ("ROUND", [2.5], 3.0),
    ("POWER", [3, 39], 3**39),
    ("POWER", [-2, 63], MIN),
    ("POWER", [2, 63], OVERFLOW),
    ("POWER", [-1, 1001], -1),
    ("POWER", [2, -1], 0),
    ("POWER", [10, 0.5], 3),
    ("POWER", [2.0, -1], 0.5),
    ("SQRT", [-1], Rejected("no square root")),
    ("SQUARE", [1e200], Rejected("not a finite number")),
    ("EXP", [1000], Rejected("not a finite number")),
    ("LOG", [0], Rejected("above 0")),
    ("LOG", [5, 1], Rejected("not a finite number")),
    ("ASIN", [2], Rejected("not a finite number")),
    ("DATEADD(month, {}, {})", [-13, "2024-03-31T10:00Z"], time("2023-02-28T10")),
    ("DATEADD(quarter, {}, {})", [1, "2024-11-30"], time("2025-02-28")),
    ("DATEADD(mcs, {}, {})", [-1.9, "2024-01-01"], time("2023-12-31T23:59:59.999999")),
    ("DATEADD(ms, {}, {})", [1700000000123, "1970-01-01"], time("2023-11-14T22:13:20.123")),
    ("DATEADD(year, {}, {})", [MAX, "2024-01-01"], OUT_OF_YEARS),
    ("DATEADD(week, {}, {})", [MIN, "2024-01-01"], OUT_OF_YEARS),
    ("DATEADD(m, {}, {})", [-1, "0001-01-31"], OUT_OF_YEARS),
    ("DATEDIFF(week, {}, {})", ["2024-03-02", "2024-03-03"], 1),
    ("DATEDIFF(week, {}, {})", ["2024-03-03", "2024-03-09"], 0),
    ("DATEDIFF(q, {}, {})", ["2024-04-01", "2023-12-31"], -2),
    ("DATEDIFF(ss, {}, {})", ["2024-01-01T00:00:04.753", "2024-01-01T00:00:11.743"], 7),
    ("DATEPART(week, {})", ["2022-01-02"], 2),
    ("DATEPART(week, {})", ["2000-12-31"], 54),
    ("DATEPART(y, {})", ["2024-12-31"], 366),
    ("DATEPART(hour, {})", ["2024-01-01T01:00+02:00"], 23),
    ("DATEPART(mcs, {})", ["2024-01-01T00:00:00.1234567"], 123456),
    ("DATENAME(dw, {})", ["2024-03-03"], "Sunday"),
    ("DATENAME(day, {})", ["2024-03-03"], "3"),
    ("YEAR", ["03/04/2026"], Rejected("ISO 8601")),
    ("DATETIMEFROMPARTS", [2023, 2, 29, 0, 0, 0, 0], Rejected("no such date")),
    ("DATETIMEFROMPARTS", [2024 + 2**32, 1, 1, 0, 0, 0, 0], Rejected("no such date")),
    ("LEN", ["a😀 \t "], 5),
    ("LEN", [12.5], 4),
    ("LEN", ["   "], 0),
    ("LEN", [[1]], Rejected("not text")),
    ("LEFT", ["😀b", 1], "\ufffd"),
    ("LEFT", ["né", MAX], "né"),
    ("LEFT", ["a", -1], Rejected("negative")),
    ("RIGHT", ["a😀é", 2], "\ufffdé"),
    ("RIGHT", ["abc", MAX], "abc"),
    ("SUBSTRING", ["😀😀", 2, 2], "\ufffd\ufffd"),
    ("SUBSTRING", ["aé😀z", 2, 3], "é😀"),
    ("SUBSTRING", ["abc", -1, 3], "a"),
    ("SUBSTRING", ["abc", MAX, MAX], ""),
    ("SUBSTRING", ["abc", MIN, MAX], ""),
    ("STUFF", ["aéc", 0, 2, "ü"], "üc"),
    ("STUFF", ["abc", 4, 0, "x"], ""),
    ("STUFF", ["abc", 2, MAX, ""], "a"),
    ("TRIM", ["\u00a0\u2028\x85a\u200b\u3000"], "a\u200b"),
    ("UPPER", ["straße ǆ ⱥ"], "STRAßE Ǆ Ⱥ"),
    ("LOWER", ["@AZ[`az{"], "@az[`az{"),
    ("LOWER", [""], ""),
    ("REVERSE", ["aé😀"], "😀éa"),
    ("REPLACE", ["aaa", "aa", "é"], "éa"),
    ("REPLACE", ["abc", "", "x"], "abc"),
    ("TRANSLATE", ["é😀é", "😀é", "aü"], "üaü"),
    ("TRANSLATE", ["a", "ab", "c"], Rejected("differ in length")),
    ("CONCAT", [None, None], ""),
    ("CONCAT", [1.5, "é", True], "1.5étrue"),
    ("CONCAT", ["a", {"b": 1}], Rejected("not text")),
    ("CONCAT_WS", ["-", None, "", "a", None], "-a"),
    ("CONCAT_WS", [None, "a", "b"], "ab"),
    ("REPLICATE", ["ab", MAX], Rejected("max_record_size")),
    ("REPLICATE", ["", MAX], ""),
    ("SPACE", [-1], None),
    ("UNICODE", ["😀"], 0x1F600),
    ("UNICODE", [""], None),
    ("NCHAR", [0xD800], "\ufffd"),
    ("NCHAR", [-1], None),
    ("CHARINDEX", ["b", "😀éb"], 4),
    ("CHARINDEX", ["é", "éé", 2], 2),
    ("CHARINDEX", ["a", "a", MIN], 1),
    ("CHARINDEX", ["a", "a", MAX], 0),
    ("CHARINDEX", ["", "a"], 0),
    ("CHARINDEX", ["a long needle", "is a long needle"], 4),
    ("PATINDEX", ["%b", "éabb"], 4),
    ("PATINDEX", ["b%", "ab"], 0),
    ("PATINDEX", ["%[^a-c]_d%", "abéxd"], 3),
    ("REGEXMATCH", ["x\nÉ", "x.é"], 1),
    ("REGEXMATCH", ["aé", r"\u00e9"], 2),
    ("REGEXMATCH", ["a", "["], 0),
    ("REGEXMATCH", ["", "^$"], 1),
    ("REGEXMATCH", ["ab" * 20_000, "^(a|b)*$"], 1),
    ("REGEXMATCH", ["a" * 40 + "!", "^(a+)+$"], Rejected("max_regex_steps")),
    ("IIF({} LIKE {}, 1, 0)", ["a" * 5000, "%a" * 200 + "%b"], 0),
    ("IIF({} LIKE {}, 1, 0)", ["a[b", "a[b"], 1),
    ("IIF({} LIKE {} ESCAPE '!', 1, 0)", ["50%", "50!%"], 1),
    ("IIF({} LIKE {} ESCAPE '!', 1, 0)", ["500", "50!%"], 0),
    ("CreatePoint", [91, 0], Rejected("latitude")),
    ("CreateLineString({}, {})", ["POINT (0 0)", SQUARE], Rejected("not a point")),
    ("CreatePolygon", ["POINT (0 0)", "POINT (1 0)", "POINT (1 1)", "POINT (0 1)"], Rejected("the last the same")),
    ("ROUND(ST_DISTANCE({}, {}))", ["POINT (179.5 0)", {"type": "Point", "coordinates": [-179.5, 0, 12]}], 111319.0),
    ("ROUND(ST_DISTANCE({}, {}))", ["POINT Z (5 1 3)", "LINESTRING (0 0, 10 0)"], 110574.0),
    ("ROUND(ST_DISTANCE({}, {}))", ["LINESTRING (11 0, 12 0)", "MULTILINESTRING ((0 0, 10 0))"], 111319.0),
    ("ST_DISTANCE", ["LINESTRING (-1 0, 1 0)", "LINESTRING (0 -1, 0 1)"], 0.0),
    ("ST_DISTANCE", ["POINT (50 50)", SQUARE], 0.0),
    ("ST_DISTANCE", ["POINT (1)", "POINT (0 0)"], Rejected("GeoJSON or WKT")),
    ("ST_WITHIN", ["POINT (5 0)", SQUARE], 0),
    ("ST_WITHIN", ["POINT (5 10.01)", SQUARE], 1),
    ("ST_WITHIN", ["POINT (5 5)", CLOCKWISE], 0),
    ("ST_WITHIN", ["POINT (50 5)", CLOCKWISE], 1),
    ("ST_WITHIN", ["POINT (5 5)", HOLED], 0),
    ("ST_WITHIN", ["MULTIPOINT ((1 1), (20 1))", SQUARE], 0),
    ("ST_WITHIN", ["POINT (180 1)", "POLYGON ((170 0, -170 0, -170 5, 170 5, 170 0))"], 1),
    ("ST_WITHIN", ["POINT (33 89)", "POLYGON ((0 80, 120 80, -120 80, 0 80))"], 1),
    ("ST_WITHIN", ['{"type": "Point", "coordinates": [1, 1]}', f"MULTIPOLYGON ({SQUARE[8:]})"], 1),
    ("ST_WITHIN", [INNER, SQUARE], 1),
    ("ST_WITHIN", [SQUARE, INNER], 0),
    ("ST_WITHIN", ["LINESTRING (1 1, 2 2)", SQUARE], 1),
    ("ST_INTERSECTS", [SQUARE, "POINT (5 0)"], 1),
    ("ST_INTERSECTS", [INNER, CLOCKWISE], 0),
    ("ST_INTERSECTS", [{"type": "Polygon", "coordinates": []}, SQUARE], Rejected("GeoJSON or WKT")),
    ("ST_OVERLAPS", [INNER, SQUARE], 0),
    ("ST_OVERLAPS", [SQUARE, "POLYGON ((10 0, 20 0, 20 10, 10 10, 10 0))"], 0),
]
NULL_SAFE = {"COALESCE", "ISNULL", "IIF", "GREATEST", "LEAST", "CONCAT", "CONCAT_WS", "PI"}


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, (list, dict)):
        return f"JSON_PARSE({literal(json.dumps(value))})"
    return f"CAST('{value}' AS bigint)" if value == MIN else json.dumps(value)


def evaluate(penstock, expression, row=None, *args):
    penstock.write("rows.jsonl", [row or {"id": 1}])
    return penstock("query", f"SELECT {expression} AS v FROM rows", "-i", "rows.jsonl", *args, status=None)


def test_the_reference_is_current(penstock):
    assert penstock("reference", "functions").stdout == (ROOT / "docs/functions.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("section", "example", "want"), list(examples("functions.md")))
def test_example(penstock, section, example, want):
    check(evaluate(penstock, example), want)


@pytest.mark.parametrize("from_fields", [False, True])
@pytest.mark.parametrize(("form", "arguments", "want"), CASES, ids=[case[0] for case in CASES])
def test_edge_case(penstock, form, arguments, want, from_fields):
    row = {f"a{i}": value for i, value in enumerate(arguments)}
    written = list(row) if from_fields else [literal(value) for value in arguments]
    check(evaluate(penstock, form.format(*written) if "{}" in form else f"{form}({', '.join(written)})", row), want)


def test_null_gives_null(penstock):
    page = (ROOT / "docs/functions.md").read_text(encoding="utf-8")
    calls = [
        f"{name}({', '.join('day' if word == 'part' else 'nothing' for word in re.findall(r'[a-z]+', parameters))})"
        for name, parameters in re.findall(r"^\| `(\w+)\((.*?)\)`", page, re.MULTILINE)
        if name not in NULL_SAFE
    ]
    assert len(calls) > 60
    check(evaluate(penstock, f"COALESCE({', '.join(calls)})", {"nothing": None}), None)


@pytest.mark.parametrize("form", ["REPLICATE(a, 3)", "a + a + a", "CONCAT(a, a, a)", "REPLACE(a, 'x', 'yyy')"])
def test_results_keep_to_max_record_size(penstock, form):
    check(evaluate(penstock, form, {"a": "x" * 4000}, "--set", "max_record_size=10000"), Rejected("max_record_size"))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("DATEADD(secnod, 1, id)", "Did you mean 'second'?"),
        ("LEFT('a')", "LEFT(text, count)"),
        ("CreateLineString(id)", "at least 2"),
        ("IIF(id LIKE 'a' ESCAPE 'ab', 1, 0)", "one character"),
    ],
)
def test_wrong_calls_are_refused(penstock, expression, message):
    result = evaluate(penstock, expression)
    assert result.status == 2 and message in result.stderr


def test_like_agrees_with_regular_expressions(penstock):
    dice = random.Random(1)
    pieces = {"a": "a", "b": "b", "é": "é", "%": ".*", "_": ".", "[a-b]": "[a-b]", "[^é]": "[^é]"}
    patterns = [dice.choices(list(pieces), k=dice.randrange(6)) for _ in range(5000)]
    rows = [{"text": "".join(dice.choices("abé", k=dice.randrange(7))), "pattern": "".join(p)} for p in patterns]
    penstock.write("rows.jsonl", rows)
    got = penstock("query", "SELECT IIF(text LIKE pattern, 1, 0) AS v FROM rows", "-i", "rows.jsonl").rows
    want = [re.fullmatch("".join(map(pieces.get, p)), row["text"]) for p, row in zip(patterns, rows, strict=True)]
    assert [row["v"] for row in got] == [int(bool(match)) for match in want]


def test_metadata_of_files(penstock):
    penstock.write("rows.jsonl", [{"id": 1}] * 3)
    paths = {"id": "EventId", "name": "[blobname]", "part": "PartitionId", "hub": "EventHub.Offset"}
    query = "SELECT " + ", ".join(f"GetMetadataPropertyValue(rows, '{p}') AS {name}" for name, p in paths.items())
    first, again = (penstock("query", query + " FROM rows", "-i", "rows.jsonl").rows for _ in range(2))
    assert first == again
    assert len({uuid.UUID(row.pop("id")) for row in first}) == 3
    assert first == [{"name": "rows.jsonl", "part": 0, "hub": None}] * 3
