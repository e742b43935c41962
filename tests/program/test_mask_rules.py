"""What each method of masking makes of awkward values."""

import hmac

import pytest
from function_support import run_steps

CARD = {"regex": "(.*)([0-9]{4})", "show_groups": [2]}

CASES = [
    (CARD, "4024-0071-2435-2922", "xxxxxxxxxxxxxxx2922"),
    (CARD, "4024007124352922 ", "x" * 17),
    (CARD, "4024007124352922\n", "x" * 17),
    (CARD, 4024007124352922, "xxxxxxxxxxxx2922"),
    (CARD, "é😀x1234", "xxx1234"),
    (CARD, ["12345"], "x" * 9),
    (CARD, "", ""),
    (CARD, None, None),
    ({"regex": "(é.)(.*)", "show_groups": [1]}, "éxéx", "éxxx"),
    ({"regex": "(a)?(b+)", "show_groups": [1]}, "bb", "xx"),
    ({"regex": "(a|ab)", "show_groups": [1]}, "ab", "ab"),
    ({"regex": "((a+)+b|.*)", "show_groups": [1]}, "a" * 40 + "!b", "x" * 42),
    ({"method": "variable_length"}, "é😀", "xx"),
    ({"method": "fixed_length"}, "", "x" * 10),
    ({"method": "custom", "custom": "#•#"}, "é23456", "é•3"),
    ({"method": "custom", "custom": "xx####"}, "abc", "xxc"),
    ({"method": "custom", "custom": "####"}, {"a": 1}, "x" * 7),
    ({"method": "hash", "key": "k" * 100}, 12.5, hmac.new(b"k" * 100, b"12.5", "sha256").hexdigest()),
]


def mask(penstock, rule, rows, field="v", status=0):
    return run_steps(penstock, [{"type": "mask", "fields": [field], **rule}], rows, status=status)


@pytest.mark.parametrize(("rule", "value", "want"), CASES)
def test_value(penstock, rule, value, want):
    assert mask(penstock, rule, [{"v": value}, {"other": 1}]).rows == [{"v": want}, {"other": 1}]


def test_paths_lead_through_arrays_and_repeats(penstock):
    rows = [{"a": [{"n": "12345", "N": "12345", "m": 1}, [{"N": 123456}], 7]}, {"a": {"m": 1}}]
    want = [{"a": [{"n": "x2345", "N": "xxxxx", "m": 1}, [{"N": "xx3456"}], 7]}, {"a": {"m": 1}}]
    assert mask(penstock, CARD, rows, "a.n").rows == want


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"regex": "(a", "show_groups": [1]}, "missing closing parenthesis"),
        ({"regex": "(a)", "show_groups": [2]}, "no group 2"),
        ({"regex": "(a)", "show_groups": [0]}, "no group 0"),
        ({"method": "custom", "custom": ""}, "empty"),
        ({"method": "hash", "key": ""}, "empty"),
    ],
)
def test_bad_rules_are_refused(penstock, rule, message):
    assert message in mask(penstock, rule, [{"v": 1}], status=2).stderr


def test_a_renamed_field_stays_hidden_in_a_pair_that_is_rejected(penstock):
    penstock.write("in.jsonl", [{"card": "4111222233334444", "k": 1, "n": 0}])
    penstock.write(
        "f.flow.yaml",
        """penstock: 1
inputs: {in: {type: file, path: in.jsonl}}
steps:
  renamed: {type: manage_fields, from: in, rename: {card: number}}
  hidden: {type: mask, from: renamed, fields: [number]}
  paired: {type: sql, from: {h: hidden}, query: "SELECT a.* FROM h a JOIN h b ON a.k = b.k AND 1 / (a.n + b.n) > 0"}
outputs: {out: {type: file, from: paired, path: out.jsonl}}
""",
    )
    penstock("run", "f.flow.yaml", "--rejects", "bad.jsonl", "--set", "max_rejects=100%", status=3)
    assert "4111" not in penstock.read("bad.jsonl")
