"""For tests that fill and read the built-in hub."""

import json
from datetime import UTC, datetime, timedelta

QUICK = ("--set", "checkpoint_interval=20ms")


def send(penstock, topic, rows, *options):
    penstock("hub", "send", topic, *options, stdin="".join(json.dumps(row) + "\n" for row in rows))


def numbered(first, end):
    return [{"n": n} for n in range(first, end)]


def show(penstock, topic):
    return penstock("hub", "show", topic, "--json").rows[0]


def count(penstock, topic):
    """0 if there is no such topic yet."""
    return sum(found["messages"] for found in penstock("hub", "list", "--json").rows if found["topic"] == topic)


def lags(penstock, topic):
    return {group["group"]: group["lag"] for group in show(penstock, topic)["groups"]}


def values(penstock, topic):
    return penstock("hub", "read", topic).rows


def messages(penstock, topic):
    return penstock("hub", "read", topic, "--json").rows


def hub_folder(penstock):
    return penstock.folder.parent / "state/penstock/hub"


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def unordered(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)
