"""What the SQL tests share."""

import itertools
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 5, 10, tzinfo=UTC)


def at(seconds):
    """A time, spelled as Penstock writes it."""
    return (START + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")


def run(penstock, sql, *options, status=0, references=None, **streams):
    """Runs a script over inputs given as lists of rows."""
    penstock.write("query.sql", sql)
    arguments = []
    for flag, inputs in (("-i", streams), ("-r", references or {})):
        for name, rows in inputs.items():
            penstock.write(f"{name}.jsonl", rows)
            arguments += [flag, f"{name}={name}.jsonl"]
    return penstock("query", "-f", "query.sql", *arguments, "--set", "max_rejects=100%", *options, status=status)


def values(result):
    """Each row's values, in order."""
    return [tuple(row.values()) for row in result.rows]


def underlined(message):
    """The text that an error's carets are under."""
    for line, carets in itertools.pairwise(message.splitlines()):
        if carets.endswith("^"):
            return line[carets.index("^") : len(carets)]
    return None
