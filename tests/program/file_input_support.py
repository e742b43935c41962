"""What the tests of resumed and live file inputs share."""

import bz2
import gzip
import io
import json
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
from format_support import avro_bytes
from live_support import LiveJob, committed_rows

QUICK = ("--set", "checkpoint_interval=20ms")


def json_lines(ids):
    return "".join(json.dumps({"n": n, "t": f"é {n}"}, ensure_ascii=False) + "\n" for n in ids)


def csv_text(ids):
    return "Calls by day\n\nn;t\r\n" + "".join(f'{n};"é\n{n}"\r\n' for n in ids)


def records(ids):
    return [{"n": n, "t": f"é {n}"} for n in ids]


def parquet_bytes(ids):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records(ids)), out, row_group_size=170)
    return out.getvalue()


# By the ending of a file's name: its content for some ids.
CONTENTS = {
    "jsonl": json_lines,
    "array.json": lambda ids: json.dumps(records(ids)),
    "pretty.json": lambda ids: json.dumps(records(ids), indent=2),
    "csv": csv_text,
    "utf16.csv": lambda ids: csv_text(ids).encode("utf-16"),
    "txt": lambda ids: "".join(f"{n}\n" for n in ids),
    "cr.txt": lambda ids: "".join(f"{n}\r" for n in ids),
    "jsonl.gz": lambda ids: gzip.compress(json_lines(ids).encode()),
    "csv.bz2": lambda ids: bz2.compress(csv_text(ids).encode()),
    "jsonl.xz": lambda ids: lzma.compress(json_lines(ids).encode()),
    "avro": lambda ids: avro_bytes({"n": "long", "t": "string"}, records(ids), sync_interval=100),
    "parquet": parquet_bytes,
}


def ids_of(rows):
    return [int(row["n"] if "n" in row else row["text"]) for row in rows]


def append(penstock, name, content):
    with open(penstock.folder / name, "ab") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def input_options(**options):
    return [part for key, value in options.items() for part in ("--input-option", f"i.{key}={value}")]


class FileJob(LiveJob):
    """Copies a live input to the folder `out`, exactly once."""

    def __init__(self, penstock, path, *args, out="out/", **options):
        self.penstock, self.out = penstock, out
        super().__init__(
            penstock,
            *("query", "SELECT * FROM i", "-i", f"i={path}", "-o", out, "--output-option", "max_age=10ms"),
            *("--state", "state", *QUICK, *input_options(**{"settle": "50ms"} | options), *args),
        )

    @property
    def committed(self):
        return committed_rows(self.penstock, self.out)

    def wait_for(self, ids):
        """Waits for as many rows, and checks that they are these, in this order."""
        ids = list(ids)
        self.wait_until(lambda: len(self.committed) >= len(ids))
        assert ids_of(self.committed) == ids, self.stderr

    def wait_for_message(self, text):
        self.wait_until(lambda: text in self.stderr)
