"""Lines of text, and the compression and encodings of all text formats."""

import bz2
import gzip
import json
import lzma
import random
import resource

import pyarrow as pa
import pytest
from format_support import convert, every_split, every_split_of_many_rows, select, unzstd

CODECS = {
    "gz": (gzip.compress, gzip.decompress),
    "zst": (lambda plain: pa.compress(plain, "zstd", asbytes=True), unzstd),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lzma.compress, lzma.decompress),
}
every_codec = pytest.mark.parametrize("extension", CODECS)

TABLE = "name,price\r\n" + "".join(f'Café {n},"{n} €"\r\n' for n in range(9000))
ROWS = [{"name": f"Café {n}", "price": f"{n} €"} for n in range(9000)]


@every_split
def test_lines(penstock, split):
    penstock.write("in.log", b'\xef\xbb\xbf a,"b \r\n\n' + b"x" * 500 + b"\n\xff\n\xef\xbb\xbflast")
    result = select(penstock, "in.log", "--rejects", "bad.jsonl", *split, status=3)
    assert result.rows == [{"text": ' a,"b '}, {"text": "x" * 500}, {"text": "\ufefflast"}]
    assert [row["line"] for row in penstock.rows("bad.jsonl")] == [4]
    penstock.write("in.txt", "a\n\nb\n")
    kept = select(
        penstock, "in.txt", "--input-option", "keep_empty_rows=true", *split, sql="SELECT LEN(Text) AS n FROM i"
    )
    assert kept.rows == [{"n": 1}, {"n": 0}, {"n": 1}]


def test_writing_lines(penstock):
    penstock.write("in.jsonl", [{"a": 'say "é"', "b": 1}, {"a": None}, {"a": [1]}])
    convert(penstock, "in.jsonl", "out.txt", sql="SELECT a FROM i")
    assert penstock.read("out.txt") == 'say "é"\n\n[1]\n'
    assert "holds one field, but a row has 2" in convert(penstock, "in.jsonl", "all.txt", status=1).stderr
    assert "all.txt" not in penstock.files()


@every_codec
@every_split_of_many_rows
def test_members_are_read_one_after_another(penstock, extension, split):
    pack, plain = CODECS[extension][0], TABLE.encode()
    penstock.write(f"in.CSV.{extension}", pack(plain[:16]) + pack(b"") + pack(plain[16:]))
    assert select(penstock, f"in.CSV.{extension}", *split).rows == ROWS


@every_codec
def test_truncated_and_damaged_input_fails(penstock, extension):
    data = CODECS[extension][0](TABLE.encode())
    for content, problem in (
        (data[:-3], "ends too soon"),
        (data[:900], "ends too soon"),
        (data + b"garbage " * 4, "is damaged"),
    ):
        penstock.write(f"in.csv.{extension}", content)
        assert (
            f"of in.csv.{extension} {problem}" in convert(penstock, f"in.csv.{extension}", "out.csv", status=1).stderr
        )
    assert "out.csv" not in penstock.files()


def test_compression_as_an_option(penstock):
    data = gzip.compress(b'{"a":1}\nbad\n{"a":2}\n')
    assert "Set its compression to gzip" in select(penstock, "-", stdin=data, status=1).stderr
    result = select(penstock, "-", "--input-option", "compression=gzip", "--rejects", "bad.jsonl", stdin=data, status=3)
    assert result.rows == [{"a": 1}, {"a": 2}]
    assert [(row["line"], row["offset"]) for row in penstock.rows("bad.jsonl")] == [(2, 8)]
    assert "For a whole file" in select(penstock, "-", "--output-option", "compression=snappy", status=2).stderr


def test_a_bomb_is_refused_at_the_record_limit(penstock):
    penstock.write("in.txt.zst", CODECS["zst"][0](b"x" * 2**24) * 6000)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    assert "max_record_size" in select(penstock, "in.txt.zst", status=1).stderr
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < 5


@every_codec
@every_split_of_many_rows
def test_compressed_output_holds_the_plain_file(penstock, extension, split):
    penstock.write("in.jsonl", [{"n": n, "t": "text " * 100} for n in range(5000)] + [{"late": 1}])
    for name in ("out.csv", "out.jsonl"):
        convert(penstock, "in.jsonl", name)
        convert(penstock, "in.jsonl", f"{name}.{extension}", *split)
        packed = (penstock.folder / f"{name}.{extension}").read_bytes()
        assert CODECS[extension][1](packed).decode() == penstock.read(name)


def test_compressed_series_and_empty_files(penstock):
    penstock.write("in.jsonl", [{"n": n} for n in range(5)])
    convert(penstock, "in.jsonl", "a/", "--output-option", "compression=zstd", "--output-option", "max_records=2")
    convert(penstock, "in.jsonl", "b/out.csv.gz", "--output-option", "max_records=2")
    assert [name[-16:] for name in penstock.files("a")] == [f"00000{n}.jsonl.zst" for n in (1, 2, 3)]
    assert [name[-13:] for name in penstock.files("b")] == [f"00000{n}.csv.gz" for n in (1, 2, 3)]
    assert select(penstock, "a").rows == penstock.rows("in.jsonl")
    convert(penstock, "in.jsonl", "none.jsonl.zst", sql="SELECT * FROM i WHERE n < 0")
    assert unzstd((penstock.folder / "none.jsonl.zst").read_bytes()) == b""


@every_split_of_many_rows
@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (("\ufeff" + TABLE).encode("utf-16-le"), None),
        (("\ufeff" + TABLE).encode("utf-16-be"), None),
        (TABLE.encode("utf-32"), None),
        (TABLE.encode("utf-16-le"), "utf-16le"),
        (TABLE.encode("cp1252"), "windows-1252"),
        (TABLE.encode("utf-8-sig"), "windows-1252"),
        (TABLE.replace("\r\n", "\r").encode(), None),
    ],
    ids=["le", "be", "utf-32", "no-mark", "windows", "mark-wins", "carriage-returns"],
)
def test_encodings_and_line_ends(penstock, content, encoding, split):
    options = ["--input-option", f"encoding={encoding}"] if encoding else []
    penstock.write("in.csv", content)
    penstock.write("in.csv.gz", gzip.compress(content))
    assert select(penstock, "in.csv", *options, *split).rows == ROWS
    assert select(penstock, "in.csv.gz", *options, *split).rows == ROWS


@pytest.mark.parametrize(
    ("content", "encoding", "status", "message"),
    [
        (TABLE.encode("cp1252"), None, 1, "set the input's encoding, such as windows-1252"),
        ("é,b\n1,2\n".encode("cp1252"), None, 1, "set the input's encoding, such as windows-1252"),
        (TABLE.encode("utf-16-le"), None, 1, "set its encoding to utf-16le"),
        (TABLE.encode("utf-16")[:-1], None, 1, "Was the file cut short?"),
        (b"a\n\x81\n", "windows-1252", 1, "is not windows-1252 text at byte 2"),
        (b"a\n", "klingon", 2, "There is no encoding 'klingon'"),
    ],
    ids=["rows", "header", "no-mark", "cut", "undefined", "unknown"],
)
def test_text_that_cannot_be_decoded_names_the_setting(penstock, content, encoding, status, message):
    penstock.write("in.csv", content)
    options = ["--input-option", f"encoding={encoding}"] if encoding else []
    assert message in select(penstock, "in.csv", *options, status=status).stderr


@every_split_of_many_rows
def test_json_rows_keep_their_own_fields_when_taken_apart(penstock, split):
    shapes = [
        '{"a":1,"b":2,"b":3,"c":4}',
        '{"a":1,"b":2,"c":4}',
        '{ "\\u0061" : 123456789012345, "c" : {"d":["\\n"]} }',
        '{"a":0,"b":"filtered out"}',
        '{"a":1,"b":2,"broken}',
        '{"a":123456789}',
    ]
    generator = random.Random(1)
    lines = [shape for shape in generator.choices(shapes, k=20_000) for _ in range(generator.randrange(1, 4))]
    penstock.write("in.jsonl", "\n".join(lines))
    result = select(penstock, "in.jsonl", *split, sql="SELECT *, a + 1 AS z FROM i WHERE a > 0", status=3)
    pairs = json.JSONDecoder(object_pairs_hook=list).decode
    kept = [pairs(line) for line in lines if line not in shapes[3:5]]
    assert [pairs(line) for line in result.stdout.splitlines()] == [[*row, ("z", row[0][1] + 1)] for row in kept]
