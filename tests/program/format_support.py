"""What the tests of file formats share."""

import io
import json
import os
import zlib

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def splits(tiny):
    return pytest.mark.parametrize(
        "split",
        [("--threads", "1"), ("--threads", "4"), ("--threads", "4", "--set", f"batch_size={tiny}")],
        ids=["one-thread", "four-threads", "tiny-batches"],
    )


every_split = splits(1)
# Under a sanitizer, thousands of batches take too long.
every_split_of_many_rows = splits(64 if os.environ.get("PENSTOCK_SANITIZED") else 1)


def select(penstock, path, *args, sql="SELECT * FROM i", **options):
    return penstock("query", sql, "-i", f"i={path}", *args, **options)


def convert(penstock, source, target, *args, **options):
    return select(penstock, source, "-o", target, *args, **options)


def read_parquet(path):
    return pq.ParquetFile(path).read().to_pylist()


def read_avro(path):
    """Blocks in a codec that fastavro needs another package for are decompressed by Arrow."""
    with open(path, "rb") as file:
        blocks = Container.parse(file.read())
    return list(fastavro.reader(io.BytesIO(blocks.recoded("null").bytes())))


def zigzag(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def avro_bytes(fields, rows, **options):
    """`fields` maps names to types, unless it is a whole schema."""
    schema = fields if "type" in fields else record("Row", **fields)
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def unzstd(data):
    return pa.input_stream(pa.py_buffer(data), compression="zstd").read()


def unsnappy(block):
    size = fastavro.schemaless_reader(io.BytesIO(block), "long")
    plain = pa.decompress(block[:-4], size * 2 if size >= 0 else -size * 2 - 1, "snappy", asbytes=True)
    assert zlib.crc32(plain).to_bytes(4) == block[-4:]
    return plain


PACK = {
    "null": lambda plain: plain,
    "zstandard": lambda plain: pa.compress(plain, "zstd", asbytes=True),
    "snappy": lambda plain: pa.compress(plain, "snappy", asbytes=True) + zlib.crc32(plain).to_bytes(4),
}
UNPACK = {"null": PACK["null"], "zstandard": unzstd, "snappy": unsnappy}


class Container:
    """An Avro file in parts, for changing them. A block is a list of its count, its bytes and its marker."""

    MARKER = bytes(range(100, 116))
    METADATA = {"type": "map", "values": "bytes"}  # noqa: RUF012

    def __init__(self, schema, blocks, codec="null"):
        self.schema = schema if isinstance(schema, str) else json.dumps(schema)
        self.blocks = [[count, data, self.MARKER] for count, data, *_ in blocks]
        self.codec = codec

    @classmethod
    def parse(cls, data):
        file = io.BytesIO(data)
        assert file.read(4) == b"Obj\x01"
        metadata = fastavro.schemaless_reader(file, cls.METADATA)
        marker, blocks = file.read(16), []
        while file.tell() < len(data):
            blocks.append([fastavro.schemaless_reader(file, "long"), fastavro.schemaless_reader(file, "bytes")])
            assert file.read(16) == marker
        return cls(metadata["avro.schema"].decode(), blocks, metadata["avro.codec"].decode())

    def recoded(self, codec):
        if self.codec not in UNPACK:
            return self
        blocks = [(count, PACK[codec](UNPACK[self.codec](data))) for count, data, _ in self.blocks]
        return Container(self.schema, blocks, codec)

    def bytes(self):
        out = io.BytesIO()
        metadata = {"avro.schema": self.schema.encode(), "avro.codec": self.codec.encode()}
        fastavro.schemaless_writer(out, self.METADATA, metadata)
        blocks = (zigzag(count) + zigzag(len(data)) + data + marker for count, data, marker in self.blocks)
        return b"Obj\x01" + out.getvalue() + self.MARKER + b"".join(blocks)
