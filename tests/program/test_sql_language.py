"""Forms of the language, each with the rows that it must give."""

import pytest
from sql_support import at, run, values

EVENTS = [
    {"id": 1, "k": "a", "v": 10, "t": at(1), "rec": {"x": 1, "in": {"y": 2}}, "xs": [1, 2]},
    {"id": 2, "k": "b", "v": 9, "t": at(2), "rec": {"x": 2}, "xs": []},
    {"id": 3, "k": "a", "v": None, "t": at(7), "xs": [3]},
    {"id": 4, "k": "a", "v": 30, "t": at(12)},
]
NAMES = [{"k": "a", "label": "first", "other": "b"}, {"k": "b", "label": "second", "other": "a"}]
TIMED = "FROM s TIMESTAMP BY t"
RECENT = "LIMIT DURATION(minute, 1)"


def query(penstock, sql, *options, **more):
    return run(penstock, sql, *options, s=EVENTS, references={"names": NAMES}, **more)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 - -4", 11),
        ("7 - 2 - 1", 4),
        ("-7 / 2", -3),
        ("6 & 3 + 1", 3),
        ("-9223372036854775808", -(2**63)),
        ("1e3 + .5 + 1.", 1001.5),
        ("N'it''s' /* a */ + -- b\n '!'", "it's!"),
        ("NOT 1 = 2 AND 1 = 1 OR 1 / 0 = 1", True),
        ("NOT (missing = 1)", None),
        ("v NOT BETWEEN 1 AND 5 AND v NOT IN (1, 2) AND k NOT LIKE 'b%' AND v IS NOT NULL AND v !< 10", True),
        ("'5%' LIKE '5!%' ESCAPE '!'", True),
        ("CASE WHEN v < 0 THEN 1 / 0 END", None),
        ('s."rec".[in].Y', 2),
        ("id.x.y", None),
        ('JSON_PARSE(\'{"a": {"b": 5}}\').a.b', 5),
        ("GetRecordPropertyValue(s, 'k')", "a"),
        ("TRY_CAST(k AS float)", None),
        ("DATEPART('hour', t)", 10),
        ("ISNULL(missing, TRUE)", True),
        ("BlobName = GetMetadataPropertyValue(s, 'BlobName') AND BlobName LIKE '%s.jsonl'", True),
    ],
)
def test_expression(penstock, expression, expected):
    assert query(penstock, f"SELECT ({expression}) AS r FROM s WHERE id = 1").rows == [{"r": expected}]


@pytest.mark.parametrize(
    ("items", "names"),
    [
        ("ID, s.K, rec.[in].Y", ["ID", "K", "Y"]),
        ("id a, id AS [b c], id 'd', e = id, id AS \"f[0]\", id AS on", ["a", "b c", "d", "e", "f[0]", "on"]),
        ("LEN(k), id + 1, System.Timestamp, id = 1 AS same", ["len", "column2", "timestamp", "same"]),
        ("rec.*, 5 AS x, id", ["x", "in", "id"]),
        ("0 AS V, *, 0 AS id", ["V", "id", "k", "t", "rec", "xs"]),
        (
            "id time, id timestamp, id count, id [end], id left, id top",
            ["time", "timestamp", "count", "end", "left", "top"],
        ),
    ],
)
def test_column_names(penstock, items, names):
    assert list(query(penstock, f"\ufeffselect {items}\r\nfrom S;").rows[0]) == names


CASES = {
    "nested subqueries": (
        "SELECT q.n FROM (SELECT id * 2 AS n FROM (SELECT * FROM s WHERE id > 2) AS p) q",
        [(6,), (8,)],
    ),
    "a step hides an input": ("WITH s AS (SELECT id FROM s WHERE id = 2) SELECT * FROM s", [(2,)]),
    "a column beats its step": ("WITH n AS (SELECT COUNT(*) AS n FROM s) SELECT n FROM n", [(4,)]),
    "union by name": (
        "SELECT id, k FROM s WHERE id = 1 UNION ALL (SELECT k, id FROM s WHERE id = 2) UNION SELECT 9, 'z' FROM s"
        " WHERE id = 3 ORDER BY id DESC LIMIT 2",
        [(9, "z"), (2, "b")],
    ),
    "union of unlike stars": (
        "SELECT tag, id FROM (SELECT 'x' tag, * FROM s WHERE id = 1 UNION SELECT * FROM s WHERE id = 2) ORDER BY id",
        [("x", 1), (None, 2)],
    ),
    "having an alias": ("SELECT k, SUM(v) AS v FROM s GROUP BY k HAVING v > 9 AND SUM(v) < 50", [("a", 40)]),
    "having prefers a key": ("SELECT UPPER(k) AS k FROM s GROUP BY k HAVING k = 'b'", [("B",)]),
    "having with no group": ("SELECT id * 2 AS twice FROM s HAVING twice > 4 AND v > 0", [(8,)]),
    "keys inside expressions": (
        "SELECT id % 2 + 10 AS odd, COUNT(s) AS n FROM s GROUP BY id % 2 ORDER BY 1",
        [(10, 2), (11, 2)],
    ),
    "a path into a key": ("SELECT rec.x FROM s WHERE id < 3 GROUP BY rec", [(1,), (2,)]),
    "a star of keys": ("SELECT * FROM (SELECT k FROM s) GROUP BY k ORDER BY k", [("a",), ("b",)]),
    "an aggregate of nothing": ("SELECT COUNT(*), SUM(v), MIN(v) FROM s WHERE id > 9", [(0, None, None)]),
    "text by value unless cast": (
        "WITH q AS (SELECT CONCAT(v, '') AS loose, CAST(v AS nvarchar(max)) AS typed FROM s WHERE v > 0)"
        " SELECT MAX(loose) a, MAX(typed) b FROM q",
        [(30, "9")],
    ),
    "order by a name first": ("SELECT -id AS id FROM s ORDER BY id LIMIT 2", [(-4,), (-3,)]),
    "order by what is not selected": ("SELECT TOP (3) id FROM s ORDER BY k DESC, v", [(2,), (3,), (1,)]),
    "order by an aggregate": ("SELECT k FROM s GROUP BY k ORDER BY COUNT(*)", [("b",), ("a",)]),
    "top before where": ("SELECT id FROM (SELECT TOP 2 * FROM s) WHERE k = 'a'", [(1,)]),
    "top none": ("SELECT TOP 0 id FROM s", []),
    "distinct": ("SELECT DISTINCT UPPER(k) AS u FROM s ORDER BY UPPER(k) DESC", [("B",), ("A",)]),
    "distinct stars": (
        "SELECT DISTINCT * FROM (SELECT * FROM names UNION SELECT * FROM names) ORDER BY label DESC",
        [("b", "second", "a"), ("a", "first", "b")],
    ),
    "chained applies": (
        "SELECT id, e.ArrayValue, p.PropertyName FROM s CROSS APPLY GetArrayElements(xs) e"
        " OUTER APPLY GetRecordProperties(rec.[in]) AS p",
        [(1, 1, "y"), (1, 2, "y"), (3, 3, None)],
    ),
    "one table twice": (
        "SELECT a.label x, b.label y FROM s JOIN names a ON s.k = a.k JOIN names b ON a.other = b.k WHERE id = 2",
        [("second", "first")],
    ),
    "a step over tables": (
        "WITH pairs AS (SELECT a.k, b.label FROM names a JOIN names b ON a.other = b.k)"
        " SELECT id, label FROM s JOIN pairs p ON s.k = p.k WHERE id < 3",
        [(1, "second"), (2, "first")],
    ),
    "a table on the left": (
        "SELECT label, id FROM names n JOIN s ON n.k = s.k WHERE id < 3 ORDER BY id",
        [("first", 1), ("second", 2)],
    ),
    "a key with and without its source": (
        "SELECT n.label, k, COUNT(*) FROM s JOIN names n ON s.k = n.k GROUP BY label, s.k",
        [("first", "a", 3), ("second", "b", 1)],
    ),
    "an unmatched event is null": (
        "SELECT a.id, n FROM s a LEFT JOIN s b ON b.id = a.id + 1 LEFT JOIN names n ON n.k = b.k WHERE b IS NULL",
        [(4, None)],
    ),
    "cross join": ("SELECT COUNT(*) FROM s a CROSS JOIN s b, names", [(32,)]),
    "the gap as a value": (
        "SELECT DATEDIFF(second, a, b), DATEDIFF(second, a.t, b.t) AS d FROM s a TIMESTAMP BY a.t"
        " JOIN s b TIMESTAMP BY b.t ON DATEDIFF(minute, a, b) > 0.17",
        [(11, 11)],
    ),
    "several windows": (
        f"SELECT System.Window().Id, System.Timestamp() e, COUNT(*) n {TIMED}"
        " GROUP BY Windows(Window('five', Tumbling(seconds, 5)), Window('all', TumblingWindow(minute, 1)))"
        " HAVING System.Window().Id = 'all' OR n > 1",
        [("five", at(5), 2), ("all", at(60), 4)],
    ),
    "windows with no ids": (
        f"SELECT System.Window() w, COUNT(*) {TIMED} WHERE id = 1 GROUP BY Windows(System.Timestamp(), Sliding(s, 1))",
        [({"Id": None}, 1)] * 2,
    ),
    "time as an ordinary key": (
        f"SELECT System.Timestamp() {TIMED} WHERE id < 3 GROUP BY Tumbling(hour, 1), System.Timestamp()",
        [(at(1),), (at(2),)],
    ),
    "a positional offset": (
        f"SELECT System.Timestamp(), COUNT(*) {TIMED} GROUP BY Tumbling(s, 10, 2)",
        [(at(2), 2), (at(12), 2)],
    ),
    "named session arguments": (
        f"SELECT COUNT(*) {TIMED} GROUP BY Session(Timeout(s, 2), MaxDuration(hh, 1))",
        [(2,), (1,), (1,)],
    ),
    "partitions are grouped apart": (
        "SELECT COUNT(*) FROM s PARTITION BY k INTO 4 TIMESTAMP BY t GROUP BY Tumbling(hour, 1)",
        [(3,), (1,)],
    ),
    "a file is one partition": (f"SELECT COUNT(*) {TIMED} PARTITION BY PartitionId GROUP BY Tumbling(hour, 1)", [(4,)]),
    "timing a repartition step": (
        "WITH p AS (SELECT * FROM s PARTITION BY k) SELECT System.Timestamp() FROM p TIMESTAMP BY t WHERE id = 3",
        [(at(7),)],
    ),
    "rankings": (
        "SELECT TopOne(id) OVER (ORDER BY v DESC) a, CollectTop(1, k) OVER (ORDER BY t DESC) b, Collect(v) c,"
        " TopOne() OVER (ORDER BY id DESC).k FROM s",
        [(4, [{"rank": 1, "value": "a"}], [10, 9, 30], "a")],
    ),
    "lag before the join": (
        f"SELECT LAG(id) OVER ({RECENT}) FROM s TIMESTAMP BY t JOIN names n ON s.k = n.k AND n.k = 'a'",
        [(None,), (2,), (3,)],
    ),
    "lag of the right stream": (
        f"SELECT a.id FROM s a TIMESTAMP BY t JOIN s b TIMESTAMP BY t ON DATEDIFF(s, a, b) BETWEEN 0 AND 60"
        f" AND a.id = LAG(b.id, 2) OVER ({RECENT})",
        [(1,), (2,)],
    ),
    "lag of applied rows": (
        f"SELECT LAG(e.ArrayValue) OVER ({RECENT}) {TIMED} CROSS APPLY GetArrayElements(xs) e",
        [(None,), (1,), (2,)],
    ),
    "lag of an event": (f"SELECT LAG(*) OVER (PARTITION BY k {RECENT}).id {TIMED} WHERE id = 3", [(1,)]),
    "lag as a key": (
        f"SELECT LAG(k) OVER ({RECENT}), COUNT(*) {TIMED} GROUP BY LAG(k) OVER ({RECENT}), Tumbling(hour, 1)",
        [(None, 1), ("a", 2), ("b", 1)],
    ),
    "trailing rankings": (
        f"SELECT TopOne(id) OVER (ORDER BY v DESC {RECENT} WHEN v < 20), COUNT(*) OVER (LIMIT DURATION(s, 6)) {TIMED}",
        [(1, 1), (1, 2), (1, 2), (1, 2)],
    ),
    "a pattern": (
        f"SELECT m.* {TIMED} MATCH_RECOGNIZE (PARTITION BY k {RECENT} MEASURES k AS k, Classifier() AS vars,"
        " Last(B.v) - A.v AS rise, System.Timestamp() AS e PATTERN (A .{1,2} (B | C)) DEFINE A AS v = 10,"
        " B AS B.v > First(A.v), C AS 1 = 0) m WHERE rise > 0",
        [("a", ["A", None, "B"], 20, at(12))],
    ),
}


@pytest.mark.parametrize(("sql", "expected"), CASES.values(), ids=CASES)
def test_query(penstock, sql, expected):
    assert values(query(penstock, sql)) == expected


def test_a_long_path(penstock):
    row = {"k": "found"}
    for _ in range(100):
        row = {"in": row}
    assert values(run(penstock, f"SELECT {'[in].' * 100}k FROM s", s=[row])) == [("found",)]


def test_declared_values_show_through_a_star(penstock):
    rows = [{"N": "1", "x": "kept"}, {"n": None}, {"x": 1}, {"n": "one"}]
    result = run(penstock, "CREATE TABLE s (n float) SELECT * FROM s", s=rows, status=3)
    assert result.stdout == '{"N":1.0,"x":"kept"}\n{"n":null}\n'


def test_one_bad_value_in_a_batch(penstock):
    rows = [{"v": 1}, {"v": "hi"}, {"v": 2}]
    result = run(
        penstock, "CREATE TABLE s (v bigint); SELECT SUM(v) FROM s", "--rejects", "bad.jsonl", s=rows, status=3
    )
    assert result.rows == [{"sum": 3}]
    assert [row["line"] for row in penstock.rows("bad.jsonl")] == [2]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("1.0", {"flag": 1, "kind": "datetime", "T": at(0), "On": 1, "Rec": {"Off": [0]}}),
        ("1.1", {"Flag": 1, "Kind": "nvarchar(max)", "T": "2024-03-05T12:00:00+02:00", "On": 1, "Rec": {"Off": [0]}}),
    ],
)
def test_older_levels(penstock, level, expected):
    rows = [{"T": "2024-03-05T12:00:00+02:00", "On": True, "Rec": {"Off": [False]}}]
    sql = "SELECT [on] AS Flag, system.GetType(t) AS Kind, * FROM s"
    result = run(penstock, sql, "--set", f"compatibility={level}", s=rows)
    assert result.rows == [expected]
    assert "true" not in result.stdout  # Python holds True equal to 1.


def test_a_null_substream_key_rejects_the_row(penstock):
    assert values(query(penstock, f"SELECT id {TIMED} OVER v", status=3)) == [(1,), (2,), (4,)]


def test_without_a_clause_the_time_is_the_arrival_time(penstock):
    result = query(penstock, "SELECT System.Timestamp() FROM s WHERE id = 3", "--set", "arrival_time=t")
    assert values(result) == [(at(7),)]


def test_a_column_that_no_step_has_is_null_with_a_warning(penstock):
    result = query(penstock, "SELECT lable FROM (SELECT label FROM names)")
    assert result.rows == [{"lable": None}] * 2
    assert "Did you mean 'label'?" in result.stderr


def test_integers_past_2_to_the_53_group_apart(penstock):
    rows = [{"id": 2**53 + 1}, {"id": 2**53}, {"id": 2**53 + 1}]
    assert values(run(penstock, "SELECT id, COUNT(*) FROM s GROUP BY id", s=rows)) == [(2**53 + 1, 2), (2**53, 1)]


def test_day_windows_in_a_zone(penstock):
    rows = [{"t": t} for t in ("2024-03-30T23:30Z", "2024-03-31T21:30Z", "2024-03-31T22:30Z")]
    window = "TumblingWindow(Duration(day, 1), TimeZone('Europe/Berlin'))"
    sql = f"SELECT System.Timestamp(), COUNT(*) {TIMED} GROUP BY {window}"
    assert values(run(penstock, sql, s=rows)) == [
        ("2024-03-31T22:00:00.0000000Z", 2),
        ("2024-04-01T22:00:00.0000000Z", 1),
    ]


def test_a_hop_that_does_not_divide_the_size(penstock):
    sql = (
        "SELECT DATEDIFF(s, '1970-01-01', System.Timestamp()) FROM s TIMESTAMP BY DATEADD(s, epoch, '1970-01-01')"
        " GROUP BY HoppingWindow(second, 10, 4)"
    )
    assert values(run(penstock, sql, s=[{"epoch": 101}])) == [(104,), (108,)]


def test_events_equal_to_the_watermark(penstock):
    sql = f"SELECT COUNT(*) {TIMED} GROUP BY Tumbling(second, 5)"
    result = run(penstock, sql, "--set", "replay=true", "--set", "out_of_order=0s", s=[{"t": at(5)}] * 3)
    assert values(result) == [(3,)]


def test_a_left_join_does_not_answer_early(penstock):
    sql = (
        "SELECT l.k, r.k AS found, System.Timestamp() FROM l TIMESTAMP BY t LEFT JOIN r TIMESTAMP BY t"
        " ON l.k = r.k AND DATEDIFF(second, l, r) BETWEEN 0 AND 5"
    )
    result = run(penstock, sql, l=[{"k": 1, "t": at(0)}, {"k": 2, "t": at(0)}], r=[{"k": 1, "t": at(2)}])
    assert values(result) == [(1, 1, at(2)), (2, None, at(5))]


def test_the_fraud_tutorial_runs_as_printed(penstock, shared):
    lines = (shared / "tutorials/2-fraud-detection.txt").read_text().splitlines()
    queries = [line.strip() for line in lines if line.strip().startswith("SELECT")]
    whole, columns, counts, fraud = (
        penstock("query", sql, "-i", f"CallStream={shared}/data/telco.json").rows for sql in queries
    )
    assert len(whole) == len(columns) == sum(row["CallCount"] for row in counts)
    assert len(fraud) == 129
