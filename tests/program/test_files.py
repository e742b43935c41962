"""Finding input files, reading them as people save them, and laying out output files."""

import csv
import io
import json
import stat

import pytest

ALL = "SELECT * FROM i"
TABLE = [{"sku": "A", "n": "1"}, {"sku": "B, c", "n": "00501"}]


@pytest.mark.parametrize(
    "text",
    [
        'sku,n\nA,1\n"B, c",00501\n',
        '\ufeff"sku",n\r\nA,1\r\n"B, c",00501',
        "sku;n\nA;1\nB, c;00501\n",
        'sku, n\nA, 1\n, \n"B, c", "00501"\n',
        "sku\tn\nA\t1\nB, c\t00501\n",
        "sep=|\r\nsku|n\r\nA|1\r\nB, c|00501\r\n",
        '\n\n sku , n \n\nA,1\n,\n  \n"B, c",00501\n\n',
        'Stock report,\n\nsku,n\nA,1\n"B, c",00501\n',
        "Stock report\nsku;n\nA;1\nB, c;00501\n",
    ],
)
def test_csv_as_people_save_it(penstock, text):
    penstock.write("in.csv", text)
    assert penstock("query", ALL, "-i", "i=in.csv").rows == TABLE


def test_headings_over_groups_of_columns_are_passed_to_reach_the_fields_in_use(penstock):
    penstock.write("in.csv", 'Item,,Stock\nsku,colour,n\nA,red,1\n"B, c",blue,00501\n')
    assert penstock("query", "SELECT sku, n FROM i", "-i", "i=in.csv").rows == TABLE


def test_a_lone_column_in_use_is_not_taken_for_a_title(penstock):
    penstock.write("in.csv", "name\nSmith, John\nDoe, Jane\nAnn\nBob\nEve\n")
    result = penstock("query", "SELECT name FROM i", "-i", "i=in.csv", status=3)
    assert [row["name"] for row in result.rows] == ["Ann", "Bob", "Eve"]
    assert "2 cells" in result.stderr


def test_a_title_that_could_be_a_lone_columns_header_needs_the_delimiter(penstock):
    penstock.write("in.csv", "name\nSmith, John\nDoe, Jane\n")
    query = ["query", ALL, "-i", "i=in.csv"]
    result = penstock(*query, status=1)
    assert not result.stdout
    assert "Set its delimiter" in result.stderr
    assert penstock(*query, "--input-option", "delimiter=tab").rows == [{"name": "Smith, John"}, {"name": "Doe, Jane"}]
    assert penstock(*query, "--input-option", "delimiter=,").rows == [{"Smith": "Doe", "John": "Jane"}]


@pytest.mark.parametrize(("title", "fields"), [("Staff,\n", "*"), ("Staff\n\n", "*"), ("Staff\n", "name, city")])
def test_a_title_above_a_table_of_text(penstock, title, fields):
    penstock.write("in.csv", title + "name,city\nAnn,Oslo\n")
    assert penstock("query", f"SELECT {fields} FROM i", "-i", "i=in.csv").rows == [{"name": "Ann", "city": "Oslo"}]


def test_values_pass_through_unchanged(penstock):
    line = (
        '{"id":9007199254740993,"big":123456789012345678901234567890,"p":1.50,"e":1E5,"z":-0,"t":"2026-01-01 10:00"}\n'
    )
    penstock.write("in.jsonl", line)
    for query in (ALL, "SELECT id, big, p, e, z, t FROM i", "SELECT * FROM i ORDER BY id"):
        assert penstock("query", query, "-i", "i=in.jsonl").stdout == line


@pytest.mark.parametrize(("name", "row"), [("in.csv", "{}\n"), ("in.jsonl", '{{"id":{}}}\n')])
def test_integers_past_64_bits_are_compared_exactly(penstock, name, row):
    ids = [12345678901234567892, 12345678901234567890, 12345678901234567891]
    penstock.write(name, ("id\n" if name == "in.csv" else "") + "".join(map(row.format, ids)))

    def found(query):
        return [int(row["id"]) for row in penstock("query", query, "-i", f"i={name}").rows]

    assert found(f"{ALL} WHERE id = {ids[1]}") == [ids[1]]
    assert found(f"{ALL} WHERE id > {ids[1]} ORDER BY id") == [ids[2], ids[0]]
    assert found("SELECT MAX(id) AS id FROM i") == [ids[0]]


@pytest.mark.parametrize("threads", [1, 4])
def test_csv_survives_a_round_trip_through_json(penstock, threads):
    cells = ["a\r\nb", 'say "hi"', " x ", "é😀", "1,5", "\\n", "=1+1", "x" * 5000]
    rows = [{"id": str(n), "text": cells[n % len(cells)]} for n in range(1000)]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "text"])
    writer.writeheader()
    writer.writerows(rows)
    penstock.write("in.csv", text.getvalue())
    options = ["--threads", threads, "--set", "batch_size=7"]
    penstock("query", ALL, "-i", "i=in.csv", "-o", "mid.jsonl", *options)
    assert penstock.rows("mid.jsonl") == rows
    penstock("query", ALL, "-i", "i=mid.jsonl", "-o", "out.csv", *options)
    assert penstock.read("out.csv") == text.getvalue()


def test_csv_tells_null_from_empty_text(penstock):
    penstock.write("in.csv", 'a,b,c\r\n,"",x\r\n')
    assert penstock("query", ALL, "-i", "i=in.csv").rows == [{"a": None, "b": "", "c": "x"}]
    assert penstock("query", ALL, "-i", "i=in.csv", "--output-format", "csv").stdout == 'a,b,c\r\n,"",x\r\n'


@pytest.mark.parametrize("style", ["array", "pretty"])
@pytest.mark.parametrize("rows", [[], [{"a": [1, {"b": "x,]"}], "c": {}}, {"d": []}]])
def test_json_arrays_out_and_in(penstock, style, rows):
    penstock.write("in.jsonl", rows)
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out.json", "--output-option", f"json_style={style}")
    assert json.loads(penstock.read("out.json")) == rows
    if style == "pretty":
        assert penstock.read("out.json") == json.dumps(rows, indent=2) + "\n"
    assert penstock("query", ALL, "-i", "i=out.json").rows == rows


def test_folders_and_globs_are_read_in_order_without_unfinished_files(penstock):
    for name, n in {"b/2.jsonl": 3, "a.jsonl": 1, "_tmp_x.jsonl": 8, ".hidden.jsonl": 9}.items():
        penstock.write(f"in/{name}", [{"n": n}])
    penstock.write("in/b/1.csv", "n\n2\n")
    penstock.write("in/empty.jsonl", "")
    query = "SELECT CAST(n AS bigint) AS n FROM i"
    assert [row["n"] for row in penstock("query", query, "-i", "i=in").rows] == [1, 2, 3]
    assert [row["n"] for row in penstock("query", query, "-i", "i=in/*.jsonl").rows] == [1]


def test_standard_input(penstock):
    rows = [{"n": n} for n in range(50_000)]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    assert penstock("query", ALL, "-i", "i=-", "--threads", 4, stdin=text).rows == rows


DRIFTING = [{"a": 1, "b": 2}, {"b": 3}, {"C": 4, "a": 5}, {"c": 6}]


def test_a_csv_file_gets_the_columns_that_come_late(penstock):
    penstock.write("in.jsonl", DRIFTING)
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out.csv")
    assert penstock.read("out.csv") == "a,b,C\r\n1,2,\r\n,3,\r\n5,,4\r\n,,6\r\n"
    assert penstock.files() == ["in.jsonl", "out.csv"]


def test_a_csv_folder_starts_a_new_file_for_them(penstock):
    penstock.write("in.jsonl", DRIFTING)
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out/", "--output-format", "csv")
    texts = [penstock.read(f"out/{name}") for name in penstock.files("out")]
    assert texts == ["a,b\r\n1,2\r\n,3\r\n", "a,b,C\r\n5,,4\r\n,,6\r\n"]


def test_a_csv_stream_fails_rather_than_drop_them(penstock):
    penstock.write("in.jsonl", DRIFTING)
    result = penstock("query", ALL, "-i", "i=in.jsonl", "--output-format", "csv", status=1)
    assert "already written, lacks" in result.stderr


@pytest.mark.parametrize(("query", "header"), [("SELECT * ", "a,b"), ("SELECT b AS x ", "x")])
def test_a_csv_file_with_no_rows_has_its_header(penstock, query, header):
    penstock.write("in.csv", "a,b\n1,2\n")
    penstock("query", query + "FROM i WHERE a > 5", "-i", "i=in.csv", "-o", "out.csv")
    assert penstock.read("out.csv") == header + "\r\n"


@pytest.mark.parametrize(("option", "sizes"), [("max_records=4", [4, 4, 2]), ("max_size=20", [3, 3, 3, 1])])
def test_files_roll_and_runs_do_not_replace_each_other(penstock, option, sizes):
    rows = [{"n": n} for n in range(10)]
    penstock.write("in.jsonl", rows)
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out/", "--output-option", option)
    parts = [penstock.rows(f"out/{name}") for name in penstock.files("out")]
    assert [len(part) for part in parts] == sizes
    assert [row for part in parts for row in part] == rows
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out/", "--output-option", option)
    assert len(penstock.files("out")) == 2 * len(sizes)


def test_paths_take_the_rows_time_and_fields_but_stay_in_their_folder(penstock):
    keys = ["x", "..", "../../y", "/etc", "_z", "", None]
    penstock.write("in.jsonl", [{"k": key, "t": "2026-03-04T23:30:00Z"} for key in keys])
    penstock(
        "query", ALL + " TIMESTAMP BY t", "-i", "i=in.jsonl", "-o", "out/{datetime:yyyy/MM-dd'h'HH}/{k}/rows.jsonl"
    )
    names = ["x", "%2E.", "%2E.%2F..%2Fy", "%2Fetc", "%5Fz", "%nothing", "%null"]
    assert penstock.files() == ["in.jsonl", *sorted(f"out/2026/03-04h23/{name}/rows.jsonl" for name in names)]


def test_more_paths_than_open_files(penstock):
    penstock.write("in.jsonl", [{"k": n % 200, "n": n} for n in range(600)])
    penstock("query", ALL, "-i", "i=in.jsonl", "-o", "out/{k}.csv", "--set", "batch_size=100")
    assert len(penstock.files("out")) == 200
    assert penstock.read("out/7.csv") == "k,n\r\n7,7\r\n7,207\r\n7,407\r\n"


def test_a_file_can_replace_its_own_input_and_stays_private(penstock):
    path = penstock.write("in.jsonl", [{"n": 2}, {"n": 1}])
    path.chmod(0o600)
    penstock("query", ALL + " ORDER BY n", "-i", "i=in.jsonl", "-o", "in.jsonl")
    assert penstock.rows("in.jsonl") == [{"n": 1}, {"n": 2}]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM i ORDER BY k DESC",
        "SELECT k, n FROM i ORDER BY k, n DESC",
        "SELECT k, Collect(n) AS ns FROM i TIMESTAMP BY t GROUP BY k, TumblingWindow(s, 10)",
        "SELECT a.n, b.n AS m FROM i a TIMESTAMP BY t JOIN i b TIMESTAMP BY t"
        " ON a.k = b.k AND DATEDIFF(s, a, b) BETWEEN 1 AND 2",
    ],
)
def test_spilling_changes_no_result(penstock, query):
    rows = [
        {"n": n, "k": f"a rather long key {n * 7919 % 257}", "t": f"2026-01-01T00:00:{n * 31 % 60:02}"}
        for n in range(8000)
    ]
    penstock.write("in.jsonl", rows)
    in_memory = penstock("query", query, "-i", "i=in.jsonl", "--threads", 1)
    spilled = penstock("query", query, "-i", "i=in.jsonl", "--threads", 4, "--memory", "200kB", "--stats")
    assert "spilled" in spilled.stderr.lower()
    assert len(in_memory.rows) > 1000
    assert spilled.stdout == in_memory.stdout
