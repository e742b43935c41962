"""Whatever the optimiser moves, the rows are those of a naive reading of the query."""

import itertools
import random
import sqlite3
from collections import Counter

import pytest
from sql_support import at, run, values


class QueryMaker:
    """Random plain SQL that SQLite reads in the same way. Every step has the columns x and y."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tables = ["a", "b", "r"]

    def value(self, columns):
        column = self.random.choice(columns)
        return self.random.choice([column, column, f"{column} + 1", f"COALESCE({column}, 0)"])

    def condition(self, columns):
        return " AND ".join(self.test(columns) for _ in range(self.random.randint(1, 2)))

    def test(self, columns):
        pick = self.random.choice
        left, right = self.value(columns), pick([self.value(columns), pick("012")])
        comparison = f"{left} {pick(['=', '<>', '<>', '<=', '>='])} {right}"
        return pick([comparison] * 4 + [f"{left} IS NOT NULL", f"({comparison} OR {pick(columns)} IS NULL)"])

    def source(self, depth):
        return (
            f"({self.select(depth - 1)})" if depth and self.random.random() < 0.7 else self.random.choice(self.tables)
        )

    def select(self, depth):
        pick = self.random.choice
        form = pick(["plain", "join", "join", "union", "group", "distinct"])
        if form == "union":
            return f"SELECT x, y FROM {self.source(depth)} UNION ALL SELECT y AS x, x AS y FROM {self.source(depth)}"
        columns, rows = ["p.x", "p.y"], f"{self.source(depth)} p"
        if form == "join":
            columns += ["q.x", "q.y"]
            on = pick(["p.x = q.x", "q.y = p.x + 1", "1 = 1"]) + pick(["", f" AND {self.condition(columns)}"])
            rows += f" {pick(['JOIN', 'LEFT JOIN'])} {self.source(depth)} q ON {on}"
        rows += pick(["", f" WHERE {self.condition(columns)}", f" WHERE {self.test(columns)}"])
        if form == "group":
            return f"SELECT p.x AS x, {pick(['COUNT', 'SUM', 'MIN'])}(p.y) AS y FROM {rows} GROUP BY p.x"
        items = pick([f"{self.value(columns)} AS x, {self.value(columns)} AS y"] * 2 + [f"{pick(columns)[0]}.*"])
        return f"SELECT {'DISTINCT ' * (form == 'distinct')}{items} FROM {rows}"


@pytest.mark.parametrize("seed", range(25))
def test_plain_sql_agrees_with_sqlite(penstock, seed):
    maker = QueryMaker(seed)
    cells = [None, 0, 1, 1, 2, 3]
    tables = {name: [{key: maker.random.choice(cells) for key in "xy"} for _ in range(6)] for name in maker.tables}
    step = f"WITH shared AS ({maker.select(1)}) "
    maker.tables.append("shared")
    queries = [maker.select(2) for _ in range(8)]

    script = step + " ".join(f"SELECT x, y INTO out{i} FROM ({sql})" for i, sql in enumerate(queries))
    outputs = [argument for i in range(len(queries)) for argument in ("-o", f"out{i}=out{i}.jsonl")]
    run(penstock, script, *outputs, a=tables["a"], b=tables["b"], references={"r": tables["r"]})

    database = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        database.execute(f"CREATE TABLE {name} (x, y)")
        database.executemany(f"INSERT INTO {name} VALUES (:x, :y)", rows)
    for i, sql in enumerate(queries):
        got = Counter((row["x"], row["y"]) for row in penstock.rows(f"out{i}.jsonl"))
        assert got == Counter(database.execute(step + sql)), step + sql
    database.close()


def random_bound(rng, earlier, later):
    """A time bound between two aliases, as SQL and as a test of their times."""
    first, second = rng.sample([earlier, later], 2)
    gap, low = f"DATEDIFF(second, {first}, {second})", rng.randint(-4, 3)
    high = low + rng.randint(2, 5)
    sql, inside = rng.choice(
        [
            (f"{gap} BETWEEN {low} AND {high}", lambda n: low <= n <= high),
            (f"({gap} > {low} AND {high} > {gap})", lambda n: low < n < high),
            (f"{low} <= {gap} AND {gap} <= {high}", lambda n: low <= n <= high),
            (f"ABS({gap}) < {high - low}", lambda n: abs(n) < high - low),
            (f"{gap} = {low}", lambda n: n == low),
        ]
    )
    return sql, lambda row: row[earlier] is not None and inside(row[second][1] - row[first][1])


@pytest.mark.parametrize("seed", range(25))
def test_chains_of_stream_joins_agree_with_nested_loops(penstock, seed):
    rng = random.Random(seed)
    events = list(enumerate(rng.randint(0, 20) for _ in range(14)))
    aliases = ["a", "b", "c", "d"]
    sql = "SELECT a.id a, b.id b, c.id c, d.id d FROM s a TIMESTAMP BY t"
    rows = [{"a": event} for event in events]
    for count, alias in enumerate(aliases[1:], 1):
        bound, holds = random_bound(rng, rng.choice(aliases[:count]), alias)
        outer = rng.random() < 0.5
        sql += f" {'LEFT' if outer else 'INNER'} JOIN s {alias} TIMESTAMP BY t ON {bound}"
        matches = [[row | {alias: event} for event in events if holds(row | {alias: event})] for row in rows]
        rows = list(
            itertools.chain(*(found or [row | {alias: None}] * outer for row, found in zip(rows, matches, strict=True)))
        )

    got = values(run(penstock, sql, s=[{"id": number, "t": at(second)} for number, second in events]))
    assert Counter(got) == Counter(tuple(event and event[0] for event in row.values()) for row in rows), sql


MIXED = [{"k": 1, "kind": "number", "v": "5"}, {"k": 2, "kind": "word", "v": "five"}, {"k": 3, "kind": None, "v": "?"}]
KEYS = [{"k": 1, "n": 5}]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT k FROM (SELECT * FROM s WHERE kind = 'number') WHERE CAST(v AS bigint) > 1",
        "SELECT k FROM (SELECT k, v, UPPER(kind) u FROM s WHERE k < 3) WHERE u = 'NUMBER' AND CAST(v AS bigint) > 1",
        "SELECT s.k FROM s JOIN other o ON s.k = o.k WHERE CAST(s.v AS bigint) > 1",
        "SELECT s.k FROM s JOIN lookup o ON s.k = o.k AND CAST(s.v AS bigint) > 1",
        "SELECT s.k FROM s JOIN other o ON s.k < 2 AND CAST(s.v AS bigint) = o.n",
        "SELECT k FROM (SELECT k, CAST(v AS bigint) AS unread FROM s) WHERE k = 1",
    ],
)
def test_a_guarded_expression_rejects_nothing(penstock, sql):
    assert values(run(penstock, sql, s=MIXED, other=KEYS, references={"lookup": KEYS})) == [(1,)]


def test_a_condition_that_fails_after_a_join_still_rejects(penstock):
    sql = "SELECT s.k FROM s CROSS JOIN other WHERE CAST(s.v AS bigint) > 1"
    assert values(run(penstock, sql, "--rejects", "bad.jsonl", s=MIXED, other=KEYS, status=3)) == [(1,)]
    assert len(penstock.rows("bad.jsonl")) == 2


def test_a_join_by_where_is_hashed(penstock):
    rows = [{"k": k} for k in range(100_000)]
    assert values(run(penstock, "SELECT COUNT(*) FROM a, b WHERE a.k = b.k", a=rows, b=rows)) == [(100_000,)]
