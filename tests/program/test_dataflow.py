"""The syntax and scalar functions of Data Factory's expression language."""

import hashlib
import subprocess
import sys

import pytest
from conftest import PROGRAM, ROOT
from function_support import Rejected, check, examples, run_steps

SETTINGS = {"expressions": "dataflow"}
ROW = {"id": 7, "name": "Ann", "home": {"city": "Oslo"}}
MOMENT = "toTimestamp('2024-12-29 00:05:09.007')"

CASES = [
    # Syntax
    ("1 + 2 * 3 - -4 % 3 /* note */", 8),
    ("1 < 2 == true && !false || null", True),
    ("6 & 3 ^ 1 | 8", 11),
    ("null === null && !(1 === null)", True),
    ("10L + 0x10 + .5 + 1e1", 36.5),
    (r"'it\'s\t\d\\'", "it's\t\\d\\"),
    (r'"{name} \{has} {iif(id > 1, "{id}", "")}\""', 'Ann {has} 7"'),
    ("{NAME} + rows@{name} + home.{city}", "AnnAnnOslo"),
    ("[@(a = 1, id), @(a = 2)].a", [1, 2]),
    ("['k' -> 1, 'k' -> -id]", {"k": -7}),
    ("['k' -> 1]['K']", None),
    ("(byName('id') ? string) + 'x'", "7x"),
    ("toString(id ? decimal(5, 1))", "7.0"),
    ("(home ? (city as string, tags as [string, long[]])).city", "Oslo"),
    (" || ".join(["id == 0"] * 5000), False),
    ("iif(id == 7, 1, 9223372036854775807 + id)", 1),
    # Numbers
    ("9223372036854775807 + id", Rejected("does not fit")),
    ("name * 2", Rejected("not a number")),
    ("toString(0.1f + 0.2f)", "0.3"),
    ("toString(0.1f + 0.2)", "0.30000000149011613"),
    ("toString(toDecimal('12345678901234567890.12', 38, 2) - toDecimal('0.125', 5, 3))", "12345678901234567889.995"),
    ("toString(abs(toDecimal(-1.5)) * toDecimal(1.5) % 1)", "0.2500"),
    ("toDecimal('1e30', 38, 0) * toDecimal('1e30', 38, 0)", Rejected("38 digits")),
    ("[id % 0, pMod(-1, -3), sqrt(-id), log(0), factorial(21)]", [None, 2, None, None, None]),
    ("mapLoop(7, round(-2.5, 0, #index))", [-3.0, -2.0, -2.0, -3.0, -3.0, -2.0, -2.0]),
    ("[round(999.96, 1), round(0.04, 0, 1), round(49, -2), round(50, -2)]", [1000.0, 1.0, 0.0, 100.0]),
    ("round(2.5, 0, 8)", Rejected("would have to be rounded")),
    ("[ceil(1e-9), floor(1e30)]", [1, 1e30]),
    ("toBitSet([9223372036854775807])", Rejected("max_record_size")),
    # Strings
    (
        "[length('😀é'), left('😀é', 1), right('abc', -1), substring('abc', -2), substring('abc', 0, 2)]",
        [2, "😀", "", "bc", "ab"],
    ),
    (
        "[dropLeft('abc', 9223372036854775807), lpad('é', 4, 'üx'), rpad('abc', -1, 'x'), lpad('a', 3, '')]",
        ["", "üxüé", "", "a"],
    ),
    ("lpad('a', 9223372036854775807, 'b')", Rejected("max_record_size")),
    ("[concat('a', null), concatWS(null, 'a'), 'a' + null]", [None] * 3),
    ("[substringIndex('a-b', '-', 5), substringIndex('-a', '-', -2), substringIndex('a', '', 1)]", ["a-b", "-a", ""]),
    ("[split('', ','), split('é😀', ''), regexSplit('aé', '')]", [[""], ["é", "😀"], ["a", "é", ""]]),
    ("[instr('éa', 'a'), instr('a', ''), locate('a', 'a', 2), locate('a', 'a', 0)]", [2, 1, 0, 0]),
    (r"[like('a[b]', 'a[b]'), like('50x', '50\%')]", [True, False]),
    (r"regexReplace('éb', 'x*', '-') + regexReplace('ab', '(?<n>a)(c)?', `$2$10\$`)", "-é-b-a0$b"),
    ("[regexExtract('a', '(b)'), regexExtract('ab', 'b')]", ["", "b"]),
    ("regexExtract('a', '(a)', 2)", Rejected("no such group")),
    ("regexMatch('a', name + '(')", Rejected("regular expression is wrong")),
    ("map(['Tymczak', 'Ashcraft', 'Pfister', 'é'], soundex(#item))", ["T522", "A261", "P236", "é"]),
    ("[levenshtein('é', ''), round(jaroWinkler('dixon', 'dicksonx'), 3), jaroWinkler('a', '')]", [1, 0.813, 0.0]),
    ("size(distinct(mapLoop(3, uuid())))", 3),
    ("escape('a/\"\\'\\né😀', 'json')", "a\\/\\\"'\\n\\u00E9\\uD83D\\uDE00"),
    (
        "map(['java', 'ecmascript', 'xml', 'html'], unescape(escape('\\'\"<&/\\\\é€😀', #item), #item))",
        ["'\"<&/\\é€😀"] * 4,
    ),
    ("unescape('&nope; & &#x41;&yuml;', 'html')", "&nope; & Aÿ"),
    (
        "[hex(encode('a', 'UTF-16')), decode([255]), fromBase64('aGk'), fromBase64('!')]",
        ["feff0061", "\ufffd", "hi", None],
    ),
    ("sha2(384, name)", hashlib.sha384(b"Ann").hexdigest()),
    ("blake2b(64, id)", hashlib.blake2b(b"7", digest_size=8).hexdigest()),
    ("[md5('a', 'bc') == md5('ab', 'c'), isNull(md5(null, 1)), isNull(md5(null))]", [False, False, True]),
    # Conversions
    (
        "[toInteger(' -7.9 '), toInteger('2147483648'), toInteger(true), toByte('200'), toLong('1e30')]",
        [-7, None, 1, None, None],
    ),
    ("toInteger(name * 2)", Rejected("not a number")),
    (
        "[isInteger(null), isDouble('NaN'), isDate('2024-2-30'), isDate('30/1/24', 'd/M/yy')]",
        [False, False, False, True],
    ),
    ("map(['0.005', '-0.004', '99999999.995', '1e-400'], toString(toDecimal(#item)))", ["0.01", "0.00", None, "0.00"]),
    ("map(['(1,234.5)', '12', '1,2x', '-1'], toDouble(#item, '#,##0.0;(#)'))", [-1234.5, 12.0, None, None]),
    (
        "[toDouble('12,5', '#.#'), toDouble('12.5%', '#.#%'), toDouble('1 234,5', '#,###.#', 'fr')]",
        [None, 0.125, 1234.5],
    ),
    (
        "[toString(0.125, '0.00'), toString(0.135, '0.00'), toString(1.005, '0.00'), toString(-0.5, '#.##')]",
        ["0.12", "0.14", "1.00", "-0.5"],
    ),
    (
        "[toString(0.5, '#.00'), toString(0, '#'), toString(7, '000'), toString(0.256, '0.0%')]",
        [".50", "0", "007", "25.6%"],
    ),
    (
        "[toString(12345, '##0.##E0'), toString(0.00099996, '0.00E00'), toString(1234567.8, '#,##0.00', 'de')]",
        ["12.345E3", "1.00E-03", "1.234.567,80"],
    ),
    (r"toString(5, '\'#\'0 \'o\'\'clock\'')", "#5 o'clock"),
    # Dates
    (f"toString({MOMENT})", "2024-12-29 00:05:09.007"),
    (
        f"toString({MOMENT}, 'yy YYYY w W D F u EEE MMMM k K h a S X Z z G')",
        "24 2025 1 5 364 5 7 Sun December 24 0 12 AM 7 Z +0000 UTC AD",
    ),
    (f"toString({MOMENT}, 'EEEE d MMMM', 'de')", "Sonntag 29 Dezember"),
    ("toString(toTimestamp('20240305123', 'yyyyMMddHHm'))", "2024-03-05 12:03:00"),
    ("toString(toTimestamp('Tue, 5 mar 99 12:30 am PDT', 'E, d MMM yy h:mm a z'))", "1999-03-05 07:30:00"),
    ("toString(toTimestamp('2024-03-05T01:02:03.456789-01:30'))", "2024-03-05 02:32:03.456"),
    ("map(['2024', '2024-3-5T9', '24-3-5', '2024/03/05'], toDate(#item))", ["2024-01-01", "2024-03-05", None, None]),
    (
        "[toDate('2023 366', 'yyyy D'), toDate('2024 366', 'yyyy D'), toDate('13/1/2024', 'M/d/y')]",
        [None, "2024-12-31", None],
    ),
    (f"[{MOMENT} - toTimestamp('2024-12-29'), toDate({MOMENT}) == toDate('2024-12-29')]", [309007, True]),
    ("toString(toUTC(toTimestamp('2024-03-31 02:30:00'), 'Europe/Paris'))", "2024-03-31 01:30:00"),
    ("toString(addMonths(toTimestamp('2024-03-01 11:00:00'), 1, 'Europe/Paris'))", "2024-04-01 10:00:00"),
    ("[weekOfYear(toDate('2024-12-30')), monthsBetween(toDate('2024-2-29'), toDate('2023-11-30'))]", [1, 3.0]),
    ("toDate('9999-12-31') + id", Rejected("outside the years")),
    (f"hour({MOMENT}, name)", Rejected("time zone")),
    # Arrays
    ("[slice([1, 2, 3], -2, 1), slice([1], 0), flatten([[1, [2]]], [3], true)]", [[2], [], [1, 2, 3]]),
    ("[distinct([1, 1.0, null, null]), intersect([1, 1], [1]), except([1, 1, 2], [2])]", [[1, None], [1], [1]]),
    ("keyValues(['a'], [])", Rejected("differ in number")),
    ("map([1, 2], map([10, 20], #item + #item_1 * id))", [[17, 27], [24, 34]]),
    ("byName('age')", None),
    ("map(['id', 'age'], byName(#item))", [7, None]),
    ("[map(null, 1), find([1], false), contains([null], isNull(#item))]", [None, None, True]),
    ("map([1, 'a'], #item * 2)", Rejected("not a number")),
    ("reduce(['ab', 'c'], name, dropLeft(#acc, 1) + #item, #result)", "nabc"),
    ("reduce(mapLoop(300, 1), [], [#acc], 1)", Rejected("max_depth")),
    ("reduce(mapLoop(64, 1), 'a', #acc + #acc, 1)", Rejected("max_record_size")),
    ("sort(['b1', 'a2', 'b0', 'a1', 'c'], compare(left(#item1, 1), left(#item2, 1)))", ["a2", "a1", "b1", "b0", "c"]),
]

MISTAKES = [
    ("id = 7", "Compare with =="),
    ("iif(id = 7, 1, 2)", "Compare with =="),
    ("Unit Price", "in braces"),
    ("id +", "value is missing"),
    ("left(name, 1", "')' is missing"),
    ("'open", "not closed"),
    ("1 /* open", "not closed"),
    ("toIntger(id)", "Did you mean 'toInteger'?"),
    ("left(name)", "left(text, count)"),
    ("id ? strng", "Did you mean 'string'?"),
    ("#item", "function such as map"),
    ("map([1], #itme)", "Did you mean '#item'?"),
    ("$year", "no parameter 'year'"),
    ("rws@id", "Did you mean 'rows'?"),
    ("sum(id)", "summarize"),
    ("rank()", "analyze"),
    ("cache#lookup(id).name", "no cached sinks"),
    ("expr(name)", "same for every row"),
    ("regexMatch(name, '(')", "closing parenthesis"),
    ("toDate(name, 'yyyy-MM-ddTHH')", "The letter T"),
    ("toDouble(name, '0.0.0')", "number pattern"),
    ("toString(id, '0', 'zz')", "no locale 'zz'"),
    ("hour(id, 'Mars/Base')", "no time zone"),
    ("encode(name, 'klingon')", "no character set"),
    ("(" * 300 + "1" + ")" * 300, "max_depth"),
    ("-" * 100_000 + "1", "max_depth"),
    ("id" + " + id" * 100_000, "operators follow"),
]


def evaluate(penstock, expression, rows=None, *args, **sections):
    step = {"type": "select", "columns": {"v": expression}}
    return run_steps(penstock, [step], rows or [ROW], *args, status=None, settings=SETTINGS, **sections)


def test_the_reference_is_current(penstock):
    assert penstock("reference", "dataflow").stdout == (ROOT / "docs/dataflow.md").read_text(encoding="utf-8")


def test_conformance(penstock, shared):
    cases = shared / "conformance"
    command = [sys.executable, cases / "run.py", PROGRAM, cases / "expressions.jsonl"]
    done = subprocess.run(command, env=penstock.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("section", "example", "want"), list(examples("dataflow.md")))
def test_example(penstock, section, example, want):
    rows = [{"x": x} for x in (1, 2, 2, 7)]
    if section == "Aggregate functions":
        check(run_steps(penstock, [{"type": "summarize", "columns": {"v": example}}], rows), want)
    elif section == "Window functions":
        step = {"type": "analyze", "order_by": "x", "columns": {"v": example}}
        assert [row["v"] for row in run_steps(penstock, [step], rows).rows] == want
    else:
        check(evaluate(penstock, example), want)


@pytest.mark.parametrize(("expression", "want"), CASES, ids=[case[0][:40] for case in CASES])
def test_edge_case(penstock, expression, want):
    check(evaluate(penstock, expression), want)


@pytest.mark.parametrize(("expression", "message"), MISTAKES, ids=[case[0][:40] for case in MISTAKES])
def test_mistake(penstock, expression, message):
    result = evaluate(penstock, expression)
    assert result.status == 2 and message in result.stderr and "^" in result.stderr, result.stderr[:1000]


def test_cells_act_as_what_they_spell(penstock):
    rows = "n,day,at\n9,2024-02-28,2024-02-28 10:00:00\n"
    expression = "[n + n, n < 10, day + 2, toString(at + hours(1), 'H'), toString(n, '00'), n + 'th']"
    check(evaluate(penstock, expression, rows), [18, True, "2024-03-01", "11", "09", "9th"])


@pytest.mark.parametrize(
    ("value", "expression", "want"),
    [
        ("2020", "$p + 1", 2021),
        ("007", "$p", "007"),
        ("2024-01-31", "$p + 1", "2024-02-01"),
        ("['id', 'name']", "byNames($p)", [7, "Ann"]),
        ("id * 2", "expr($p)", 14),
    ],
)
def test_parameters(penstock, value, expression, want):
    check(evaluate(penstock, expression, None, "-p", f"p={value}", parameters={"p": {}}), want)


def test_a_parameter_cannot_include_itself_or_show_a_secret(penstock):
    assert "includes itself" in evaluate(penstock, "$p", parameters={"p": {"default": "[$p]"}}).stderr
    result = evaluate(penstock, "$p", None, "-p", "p=hunter2", parameters={"p": {"sensitive": True}})
    assert result.status == 2 and "hunter2" not in result.stderr


@pytest.mark.parametrize("threads", [1, 4])
def test_failed_conversions_are_counted(penstock, threads):
    rows = [{"a": value} for value in ("1", "one", None)] * 5000
    result = evaluate(penstock, "toInteger(a)", rows, "--threads", threads, "--set", "batch_size=100")
    assert (result.status, result.rows) == (0, [{"v": 1}, {"v": None}, {"v": None}] * 5000)
    assert "In 'step1', this call failed on 5,000 values" in result.stderr and "toInteger(a)" in result.stderr
