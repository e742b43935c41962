"""Authoring errors point at their cause and give the likely fix; limits refuse quickly."""

import pytest
from sql_support import at, run, underlined, values

ROWS = [{"k": 1, "t": at(0)}]
COUNT = "SELECT COUNT(*) FROM a GROUP BY "
JOIN = "SELECT a.k FROM a JOIN b ON "
MATCH = "SELECT * FROM a MATCH_RECOGNIZE (LIMIT DURATION(s, 1)\nMEASURES "


def query(penstock, sql, *options, status=2):
    return run(penstock, sql, *options, a=ROWS, b=ROWS, references={"lookup": ROWS}, status=status)


@pytest.mark.parametrize(
    ("sql", "place", "words"),
    [
        ("SELEC k FROM a", "SELEC", "Did you mean 'SELECT'?"),
        ("SELECT k FORM a", "FORM", "Did you mean 'FROM'?"),
        ("SELECT * FORM a", "FORM", "Did you mean 'FROM'?"),
        ("SELECT k FROM a WHER k = 1", "WHER", "Did you mean 'WHERE'?"),
        ("SELECT k FROM a GROUP k", "GROUP", "Did you mean 'GROUP BY'?"),
        ("SELECT k, FROM a", "FROM", "Remove the comma"),
        ("SELECT k price name FROM a", "name", "commas between columns"),
        ("SELECT k FROM iot-hub", "-", "[brackets]"),
        ("SELECT k FROM a INTO out", "INTO", "The order is SELECT, INTO, FROM"),
        ("SELECT k FROM a WHERE k == 1", "==", "single ="),
        ("SELECT k FROM a WHERE 1 < k < 3", "<", "AND"),
        ("SELECT k FROM a WHERE k = \u2018x\u2019", "\u2018", "plain single quotes"),
        ("SELECT 'open FROM a", "'", "never ends"),
        ("SELECT k[0] FROM a", "[0]", "GetArrayElement"),
        ("SELECT CAST(k AS int) FROM a", "int", "Write bigint."),
        ("SELECT CAST(k AS nvarchar(9)) FROM a", "9", "nvarchar(max)"),
        ("SELECT (SELECT 1) FROM a", "SELECT", "JOIN"),
        ("SELECT k FROM lokup", "lokup", "Did you mean 'lookup'?"),
        ("SELECT LOWR(k) FROM a", "LOWR", "Did you mean 'LOWER'?"),
        ("SELECT LEN(k, 1) FROM a", "LEN(k, 1)", "takes 1 argument"),
        ("SELECT system.LEN(k) FROM a", "system.LEN", "udf.LEN"),
        ("SELECT udf.f(k) FROM a", "f", "no user function"),
        ("SELECT k, t AS K FROM a", "K", "Two columns"),
        ("SELECT k FROM a SELECT t FROM a", "SELECT", "INTO"),
        ("WITH x AS (SELECT k INTO o FROM a) SELECT k FROM x", "o", "cannot write"),
        ("WITH x AS (SELECT k FROM y), y AS (SELECT k FROM a) SELECT k FROM x", "y", "steps before it"),
        ("SELECT k FROM a UNION SELECT t FROM b", "SELECT", "add AS k"),
        ("SELECT k FROM a UNION SELECT k, t FROM b", "SELECT", "has 2 columns"),
        ("SELECT k + t, COUNT(*) FROM a GROUP BY k", "t", "Add it to GROUP BY"),
        ("SELECT k + 1 AS j FROM a GROUP BY j", "k", "repeat the value"),
        ("SELECT * FROM a GROUP BY k", "*", "List the keys"),
        ("SELECT k FROM a WHERE COUNT(*) > 1", "COUNT(*)", "HAVING"),
        ("SELECT SUM(MAX(k)) FROM a", "MAX(k)", "cannot nest"),
        ("SELECT TopOne() FROM a", "TopOne()", "ORDER BY"),
        ("SELECT PERCENTILE_CONT(95) OVER (ORDER BY k) FROM a", "95", "from 0 to 1"),
        ("SELECT LAG(k) FROM a", "LAG(k)", "LIMIT DURATION"),
        ("SELECT SUM(k) OVER (PARTITION BY t) FROM a", "OVER (PARTITION BY t)", "LIMIT DURATION"),
        ("SELECT LAG(ISFIRST(s, 1)) OVER (LIMIT DURATION(s, 1)) FROM a", "ISFIRST(s, 1)", "earlier step"),
        ("SELECT DISTINCT k FROM a ORDER BY t", "t", "what is selected"),
        ("SELECT k FROM a ORDER BY 2", "2", "no column 2"),
        ("SELECT k FROM (SELECT k, t FROM a) TIMESTAMP BY t", "t", "not to a step"),
        ("SELECT k FROM a TIMESTAMP BY t UNION SELECT k FROM a TIMESTAMP BY u", "u", "the first is by t"),
        ("SELECT k FROM a PARTITION BY k INTO 1", "1", "more than 1"),
        (COUNT + "TumblingWindow(secnd, 1)", "secnd", "Did you mean 'second'?"),
        (COUNT + "TumblingWindow(day, 8)", "8", "7 days"),
        (COUNT + "TumblingWindow(day, 9000000000000000000)", "9000000000000000000", "7 days"),
        (COUNT + "HoppingWindow(second, 10, 0)", "0", "more than 0"),
        (COUNT + "HoppingWindow(second, 10)", "HoppingWindow(second, 10)", "hop is missing"),
        (COUNT + "Hopping(Duration(d, 7), Hop(ms, 1))", "Hopping(Duration(d, 7), Hop(ms, 1))", "1,000,000 windows"),
        (COUNT + "Tumbling(s, 1), Sliding(s, 1)", "Sliding(s, 1)", "Windows("),
        (COUNT + "Windows(Window('x', Sliding(s, 1)), Sliding(s, 2))", "Sliding(s, 2)", "every window has an id"),
        (COUNT + "Tumbling(day, 1, TimeZone('Mars/Base'))", "'Mars/Base'", "IANA"),
        (COUNT + "Tumbling(hour, 1, TimeZone('UTC'))", "'UTC'", "whole days"),
        (JOIN + "DATEDIFF(d, a, b) BETWEEN 0 AND 8", "DATEDIFF(d, a, b) BETWEEN 0 AND 8", "7 days"),
        (JOIN + "DATEDIFF(s, a, b) BETWEEN 5 AND 1", "DATEDIFF(s, a, b) BETWEEN 5 AND 1", "smaller first"),
        ("SELECT 1 FROM a JOIN lookup r ON DATEDIFF(s, a, r) = 0", "DATEDIFF(s, a, r)", "no time of its own"),
        ("SELECT 1 FROM a JOIN a ON 1 = 1", "a", "alias"),
        ("SELECT 1 FROM a RIGHT JOIN b ON 1 = 1", "RIGHT", "LEFT JOIN"),
        ("SELECT k FROM (SELECT k FROM a) x, (SELECT k FROM b) y", "k", "x.k or y.k"),
        (MATCH + "Last(Hihg.k) AS k PATTERN (High))", "Hihg", "Did you mean 'High'?"),
        (MATCH + "k AS k PATTERN (A))", "k", "Last(A.field)"),
        (MATCH + "A.k AS k PATTERN ((A{100}){100}))", "(A{100}){100}", "1,000 parts"),
    ],
)
def test_error(penstock, sql, place, words):
    message = query(penstock, sql).stderr
    assert underlined(message) == place, message
    assert words in message


@pytest.mark.parametrize(
    ("sql", "fix"),
    [
        ("SELECT k FROM a GROUP BY k", "TumblingWindow"),
        ("SELECT k FROM a GROUP BY k, DATEPART(minute, System.Timestamp())", "TumblingWindow"),
        ("SELECT COUNT(*) FROM a", "GROUP BY TumblingWindow"),
        ("SELECT DISTINCT k FROM a", "GROUP BY"),
        ("SELECT k FROM a ORDER BY k", "CollectTop"),
        ("SELECT TOP 1 k FROM a", "TopOne"),
        (JOIN + "a.k = b.k", "DATEDIFF(second, a, b) BETWEEN"),
        (JOIN + "DATEDIFF(s, a, b) >= 0", "both ends"),
        ("SELECT a.k FROM lookup JOIN a ON 1 = 1", "Swap"),
    ],
)
def test_plain_sql_is_for_bounded_input(penstock, sql, fix):
    assert len(query(penstock, sql, status=0).rows) == 1
    assert fix in query(penstock, sql, "--set", "replay=true").stderr


NESTINGS = {
    "parentheses": lambda n: f"SELECT {'(' * n}k{')' * n} FROM a",
    "calls": lambda n: f"SELECT {'ABS(' * n}k{')' * n} FROM a",
    "arithmetic": lambda n: f"SELECT {'(0 + ' * n}k{')' * n} FROM a",
    "signs": lambda n: f"SELECT {'+ ' * n}k FROM a",
    "cases": lambda n: f"SELECT {'CASE WHEN k = 1 THEN ' * n}k{' END' * n} FROM a",
    "subqueries": lambda n: f"{'SELECT k FROM (' * n}SELECT k FROM a{')' * n}",
    "unions": lambda n: f"{'(' * n}SELECT k FROM a{')' * n}",
}


@pytest.mark.parametrize("nested", NESTINGS.values(), ids=NESTINGS)
def test_nesting(penstock, nested):
    assert values(query(penstock, nested(250), status=0)) == [(1,)]
    assert "max_depth" in query(penstock, nested(100_000)).stderr
    assert values(query(penstock, nested(2000), "--set", "max_depth=2048", status=0)) == [(1,)]


FLAT = {
    "and": ("SELECT k FROM a WHERE " + " AND ".join(f"k <> {-i}" for i in range(20_000)), 1),
    "or": ("SELECT k FROM a WHERE " + " OR ".join(f"k = {i}" for i in range(20_000)), 1),
    "in": (f"SELECT k FROM a WHERE k IN ({', '.join(map(str, range(100_000)))})", 1),
    "plus": ("SELECT " + " + ".join(["k * 2 - k"] * 10_000) + " FROM a", 10_000),
    "paths": (f"SELECT {'COALESCE(' * 250}k{('.k' * 250 + ', 1)') * 250} FROM a", 1),
    "union": (f"SELECT SUM(k) FROM ({' UNION '.join(['SELECT k FROM a'] * 2000)})", 2000),
}


@pytest.mark.parametrize(("sql", "expected"), FLAT.values(), ids=FLAT)
def test_long_flat_lists(penstock, sql, expected):
    assert values(query(penstock, sql, status=0)) == [(expected,)]


def steps(count, body):
    later = ", ".join(f"s{i + 1} AS ({body.format(f's{i}')})" for i in range(count))
    return f"WITH s0 AS (SELECT * FROM a), {later} SELECT k FROM s{count}"


def test_a_long_chain_of_steps(penstock):
    assert values(query(penstock, steps(1000, "SELECT k + 1 AS k FROM {} WHERE k > 0"), status=0)) == [(1001,)]


GROWTH = {
    "steps": (steps(5000, "SELECT k + 1 AS k FROM {}"), "2,048 operations"),
    "stars": (steps(50, "SELECT x.*, y.* FROM {0} x, {0} y"), "256 stars"),
    "repeated operands": (f"SELECT {'CASE ' * 50}k{' WHEN 1 THEN 1 WHEN 2 THEN 2 END' * 50} FROM a", "4 million parts"),
    "repeated operands in all": (
        "SELECT " + ", ".join([f"{'CASE ' * 18}k{' WHEN 1 THEN 1 WHEN 2 THEN 2 END' * 18}"] * 1000) + " FROM a",
        "4,000,000 parts",
    ),
    "path": (f"SELECT k{'.k' * 100_000} FROM a", "max_depth"),
    "fields": ("SELECT k FROM a WHERE " + " OR ".join(f"f{i}" for i in range(50_000)), "10,000 fields"),
    "text": ("SELECT k FROM a --" + "x" * (8 << 20), "max_source_size"),
}


@pytest.mark.parametrize(("sql", "words"), GROWTH.values(), ids=GROWTH)
def test_unbounded_growth_is_refused(penstock, sql, words):
    assert words in query(penstock, sql).stderr
