"""User functions in JavaScript."""

import pytest
from function_support import Rejected, check, run_steps

IDENTITY = "function main(x) { return x; }"
LOOP = "function main(x) { while (x) try { while (true); } catch {} return x; }"

CASES = [
    (IDENTITY, {"a": [1, 2.5, None, True], "É": "😀\0", "__proto__": 1}, None),
    ("function (x) { return x * 2; };", 1.5, 3),
    ("x => typeof x", None, "object"),
    ("function half(x) { return x / 2; }", 3, 1.5),
    ("function help(x) { return x + 1; }\nconst main = x => help(x);", 1, 2),
    ("function help() {}\nfunction f(x) { console.log(x); return [help(), () => 1]; }", 1, [None, None]),
    ("x => x.A", {"a": 1}, None),
    ("x => 2n ** 63n - 1n", 0, 2**63 - 1),
    ("x => 2 ** 63", 0, 2.0**63),
    ("x => x.slice(0, 1)", "😀", "\ufffd"),
    ("x => new Date(x)", -1, "1969-12-31T23:59:59.9990000Z"),
    ("x => [typeof std, typeof os, typeof require, typeof fetch, typeof print].join()", 0, ",".join(["undefined"] * 5)),
    ("x => new Date(NaN)", 0, Rejected("outside the years")),
    ("x => 1 / x", 0, Rejected("not a finite number")),
    ("function (x) {\n  return x.a.b;\n}", 0, Rejected("threw a TypeError at its line 2")),
    ("x => ({get a() { throw 1; }})", 0, Rejected("threw an exception")),
    ("x => { const a = []; a.push(a); return a; }", 0, Rejected("max_depth")),
    ("function main(x) { return main(x) + 1; }", 0, Rejected("nested too deeply")),
    ("x => { for (const a = []; ; ) a.push(new Array(1e4).fill(x)); }", 0, Rejected("of memory")),
]


def call(penstock, script, rows, expression="udf.f(x)", *args, **limits):
    step = {"type": "select", "columns": {"v": expression}}
    return run_steps(penstock, [step], rows, *args, status=None, functions={"f": {"script": script, **limits}})


@pytest.mark.parametrize(("script", "value", "want"), CASES)
def test_call(penstock, script, value, want):
    check(call(penstock, script, [{"x": value}], max_time="10s"), value if script == IDENTITY else want)


def test_times_arrive_as_dates(penstock):
    rows = [{"x": "1969-12-31T23:59:59.9999Z"}]
    check(call(penstock, "x => x.getTime()", rows, "udf.f(CAST(x AS datetime))"), -1)


def test_a_call_with_no_arguments_runs_for_each_row(penstock):
    assert len({row["v"] for row in call(penstock, "() => Math.random()", [{}] * 10, "udf.f()").rows}) == 10


def test_every_thread_has_a_runtime(penstock):
    rows = [{"x": number} for number in range(50_000)]
    result = call(penstock, "x => x + 1", rows, "udf.f(x)", "--threads", 4, "--set", "batch_size=100")
    assert result.rows == [{"v": number + 1} for number in range(50_000)]


def test_an_exception_does_not_quote_the_row(penstock):
    script = "x => { if (x) throw Object.assign(new Error(x), {name: x}); return 1; }"
    result = call(penstock, script, [{"x": "private"}, {"x": ""}, {"x": ""}])
    assert (result.status, len(result.rows)) == (3, 2)
    assert "threw an exception" in result.stderr and "private" not in result.stderr


@pytest.mark.parametrize("script", [LOOP, "x => x && /^(a+)+$/.test('a'.repeat(60) + '!')"])
def test_a_slow_call_rejects_only_its_row(penstock, script):
    result = call(penstock, script, [{"x": 0}, {"x": 1}, {"x": 0}], max_time="20ms")
    assert (result.status, result.rows) == (3, [{"v": 0}] * 2)
    assert "ran for over 20ms" in result.stderr


def test_a_function_that_never_ends_fails_the_run(penstock):
    result = call(penstock, LOOP, [{"x": 1}] * 10_000, max_time="20ms")
    assert result.status == 1 and "loop that never ends" in result.stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("function a() {}\nfunction b() {}", "which function to call"),
        ("while (true);", "ran for over"),
        ("import 'fs';", "is wrong"),
    ],
)
def test_unusable_sources_are_refused(penstock, script, message):
    result = call(penstock, script, [{"x": 1}], max_time="20ms")
    assert result.status == 2 and message in result.stderr


@pytest.mark.parametrize("name", ["main", ""])
def test_a_syntax_error_is_located(penstock, name):
    penstock.write("f.js", f"function {name}(x) {{\n  return 'é' +* 2;\n}}\n")
    step = {"type": "select", "columns": {"v": "udf.f(x)"}}
    assert "f.js:2:15" in run_steps(penstock, [step], [{"x": 1}], status=2, functions={"f": "f.js"}).stderr
