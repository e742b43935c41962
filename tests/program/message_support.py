"""Puts messages of any bytes into the hub's topic `t`, and runs flows that read or write it."""

import base64
import contextlib
import json

import pyarrow as pa
import pyarrow.parquet as pq
from hub_support import messages


def run(penstock, flow, *args, **options):
    penstock.write("test.flow.yaml", json.dumps({"penstock": 1, "name": "test"} | flow))
    return penstock("run", "test.flow.yaml", "--rejects", "rejects.jsonl", *args, **options)


def write(penstock, source, *args, status=0, **options):
    """`source` is a list of rows, or a file's name."""
    path = source if isinstance(source, str) else penstock.write("rows.jsonl", source).name
    flow = {
        "inputs": {"rows": {"type": "file", "path": path}},
        "outputs": {"out": {"type": "hub", "from": "rows", "topic": "t"} | options},
    }
    return run(penstock, flow, *args, status=status)


def send(penstock, values, header=None):
    """`header` is a name, and a value or None for each message."""
    name, header_values = header or ("unused", [None] * len(values))
    columns = {"value": pa.array(values, pa.binary()), "header": pa.array(header_values, pa.binary())}
    pq.write_table(pa.table(columns), penstock.folder / "values.parquet")
    flow = {
        "inputs": {"rows": {"type": "file", "path": "values.parquet"}},
        "steps": {
            "noted": {"type": "attributes", "from": "rows", "set": {"note": "header"}},
            "bare": {"type": "sql", "from": "noted", "query": "SELECT value FROM noted"},
        },
        "outputs": {"out": {"type": "hub", "from": "bare", "topic": "t", "format": "text", "headers": {name: "note"}}},
    }
    run(penstock, flow)


def reading(sql="SELECT * FROM t", **options):
    return {
        "inputs": {"t": {"type": "hub", "topic": "t", "bounded": True} | options},
        "steps": {"query": {"type": "sql", "from": "t", "query": sql}},
        "outputs": {"out": {"type": "file", "from": "query", "path": "-"}},
    }


def read(penstock, *args, status=0, **options):
    return run(penstock, reading(**options), "--set", "max_rejects=100%", *args, status=status)


def as_bytes(shown):
    """The hub shows bytes as base64 unless they are UTF-8."""
    with contextlib.suppress(ValueError):
        decoded = base64.b64decode(shown, validate=True)
        if decoded.decode(errors="replace").encode() != decoded:
            return decoded
    return shown.encode()


def sent(penstock):
    return [as_bytes(message["value"]) for message in messages(penstock, "t")]


def reasons(penstock):
    return [reject["reason"] for reject in penstock.rows("rejects.jsonl")]


def record(name="R", /, **fields):
    """A field is its type, or a tuple of that and its default."""
    described = [
        {"name": key, "type": kind[0], "default": kind[1]} if isinstance(kind, tuple) else {"name": key, "type": kind}
        for key, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": described}
