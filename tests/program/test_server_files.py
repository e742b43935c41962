"""The files of a workspace, through the server."""

import contextlib
import csv
import gzip
import io
import json
import socket
import sqlite3
import threading

import pytest
from live_support import wait_until
from server_support import W


def names(server, **query):
    return [entry["name"] for entry in server.get("/files", **query)["entries"]]


def preview(server, path, **query):
    return server.get("/files/preview", path=path, **query)


def test_folders_are_listed_by_page(server):
    for name in ("b.csv", "A.csv", "c.txt", "_tmp_1_d.csv", "z/inner.csv"):
        server.write(name, "abc")
    assert server.get("/files/roots") == [{"name": "Workspace files", "path": ""}]
    page = server.get("/files", limit=3)
    assert (page["path"], page["total"]) == ("", 5)
    assert [(e["path"], e["kind"], e["size"]) for e in page["entries"]] == [
        ("z/", "folder", 0),
        ("_tmp_1_d.csv", "open", 3),
        ("A.csv", "file", 3),
    ]
    assert names(server, offset=3) == ["b.csv", "c.txt"]
    assert names(server, offset=99) == []
    assert names(server, contains="A.C") == ["A.csv"]
    assert server.get("/files", path="z")["entries"][0]["path"] == "z/inner.csv"
    assert server.get("/files", path="later/") == {"path": "later/", "exists": False, "total": 0, "entries": []}
    server.get("/files", path="b.csv", status=422)


def test_upload_and_download_keep_every_byte(server):
    content = bytes(range(256)) * 12_000
    path = 'new/größe "1";\n.html'
    assert server.put("/files/content", content, path=path)["size"] == len(content)
    server.put("/files/content", b"other", path=path, status=409)
    reply = server.send("GET", "/files/content", query={"path": path})
    assert reply.body == content
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"] == "attachment; filename*=UTF-8''gr%C3%B6%C3%9Fe%20%221%22%3B%0A.html"

    server.put("/files/content", b"", path=path, overwrite=True)
    assert server.send("GET", "/files/content", query={"path": path}).body == b""
    server.put("/files/content", b"x", path="new", overwrite=True, status=409)
    server.put("/files/content", b"x", path="_tmp_x", status=422)
    server.get("/files/content", path="new", status=404)


def for_spreadsheet(server, name, content):
    server.put("/files/content", content, path=name, overwrite=True)
    return server.send("GET", "/files/content", query={"path": name, "spreadsheet": True}).body


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_download_for_spreadsheets_keeps_text_as_text(server, delimiter):
    marked = ["=1+1", "+1", "-1-2", "@A1", " =1", "\n=1", '=A("x,y")', "-", "00501", "9007199254740993"]
    marked += ["-" + "1" * 80 + "+A1", " " * 80 + "=1"]
    plain = ["", "a=b", "-73.99", "-1,5", "-1e-7", "0", "0.5", '9"', "one\n- two", f"a{delimiter}=b", "Düne"]

    def table(cells):
        text = io.StringIO()
        # Long enough for the pieces of a download to end within cells.
        csv.writer(text, delimiter=delimiter).writerows([cells] * 1000)
        return text.getvalue()

    expected = table(plain + ["'" + cell for cell in marked]).encode("utf-8-sig")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert for_spreadsheet(server, "a.csv", table(plain + marked).encode(encoding)) == expected


def test_download_for_spreadsheets_takes_odd_files(server):
    mark = b"\xef\xbb\xbf"
    assert for_spreadsheet(server, "a.csv", b'a,b\n9",=1\nx;=2,""=3') == mark + b"""a,b\n9",'=1\nx;'=2,"'"=3"""
    assert for_spreadsheet(server, "a.csv", b"D\xfcne,=1\n") == b"D\xfcne,'=1\n"
    assert for_spreadsheet(server, "a.tsv", b"") == mark
    server.write("a.jsonl", "{}")
    server.get("/files/content", path="a.jsonl", spreadsheet=True, status=422)


def test_upload_that_is_cut_off_leaves_the_older_file(server):
    server.write("kept.txt", "older")
    headers = server.headers | {"Host": f"127.0.0.1:{server.port}", "Content-Length": 1 << 20}
    lines = [f"PUT {W}/files/content?path=kept.txt&overwrite=true HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall("\r\n".join([*lines, "", "the start"]).encode())
        wait_until(lambda: len(names(server)) == 2)
    wait_until(lambda: names(server) == ["kept.txt"])
    assert (server.files / "kept.txt").read_text() == "older"


def test_folders_are_made_and_deleted(server):
    for _ in range(2):
        assert server.post("/files/folders", {"path": "a/b"})["path"] == "a/b/"
    server.write("a/b/c.txt", "x")
    server.post("/files/folders", {"path": "a/b/c.txt"}, status=409)
    (server.files / "link").symlink_to("a")
    server.delete("/files", path="link", recursive=True)
    server.delete("/files", path="a/", status=409)
    for root in ("", ".", "a/.."):
        server.delete("/files", path=root, recursive=True, status=422)
    server.delete("/files", path="a/b/c.txt")
    server.delete("/files", path="a/b/c.txt", status=404)
    server.delete("/files", path="a/", recursive=True)
    assert names(server) == []


def test_only_allowed_folders_are_reached(server, penstock):
    outside = penstock.write("outside/note.txt", "kept out")
    (server.files / "link").symlink_to(outside.parent)
    assert names(server) == []
    for path in (str(outside), "link/note.txt", "../../../key", "../jobs/x", "note\0.txt"):
        for method, operation in (("GET", ""), ("GET", "/content"), ("GET", "/preview"), ("DELETE", "")):
            server.call(method, "/files" + operation, path=path, status=422)
        server.put("/files/content", b"x", path=path, overwrite=True, status=422)
        server.post("/files/folders", {"path": path + "x"}, status=422)

    server.put("/allowed-folders", {"folders": [str(outside.parent)]})
    root = server.get("/files/roots")[1]["path"]
    assert server.get("/files", path=root)["entries"][0]["path"] == str(outside.resolve())
    assert preview(server, str(outside))["text"] == "kept out"
    server.delete("/files", path=root, recursive=True, status=422)


def test_text_is_previewed_to_a_whole_line(server):
    server.write("long.csv", "n\n" + "".join(f"{n:09}\n" for n in range(50_000)))
    text = preview(server, "long.csv")
    assert (text["kind"], text["truncated"], text["views"]) == ("text", True, ["text", "rows"])
    assert text["text"].splitlines()[-1] == f"{len(text['text']) // 10 - 1:09}"
    rows = preview(server, "long.csv", **{"as": "rows"})
    assert (len(rows["rows"]), rows["rows"][7], rows["truncated"]) == (1000, '{"n":"000000007"}', True)

    server.write("wide.txt", "größe".encode("utf-16"))
    assert preview(server, "wide.txt")["text"] == "größe"
    server.write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    assert "not text" in preview(server, "picture.png")["problem"]
    assert "file" not in preview(server, "later.csv")


@pytest.mark.parametrize("name", ["rows[1].parquet", "rows.avro", "rows.jsonl.zst"])
def test_encoded_files_are_previewed_as_rows(server, penstock, name):
    line = '{"id":9007199254740993,"name":"a"}'
    penstock("query", "SELECT * FROM i", "-i", "i=-", "-o", server.files / name, stdin=line)
    shown = preview(server, name)
    assert (shown["kind"], shown["rows"], shown["truncated"]) == ("rows", [line], False)
    server.write(name, (server.files / name).read_bytes()[:12])
    damaged = preview(server, name)
    assert name in damaged["problem"]
    assert str(server.files) not in damaged["problem"]


def test_compressed_text_and_tables_are_previewed_as_rows(server):
    server.write("log.out.gz", gzip.compress(b"first\nsecond\n"))
    assert [list(json.loads(row).values()) for row in preview(server, "log.out.gz")["rows"]] == [["first"], ["second"]]
    with contextlib.closing(sqlite3.connect(server.files / "store.db")) as database:
        database.executescript("""CREATE TABLE a (x); CREATE TABLE "b""c" (id, price, note);
            INSERT INTO "b""c" VALUES (9007199254740993, 1.5, NULL);""")
    first = preview(server, "store.db")
    assert (first["tables"], first["table"], first["rows"]) == (["a", 'b"c'], "a", [])
    assert preview(server, "store.db", table='b"c')["rows"] == ['{"id":9007199254740993,"price":1.5,"note":null}']
    assert preview(server, "store.db", table="sqlite_schema")["problem"] == "It has no such table"


def test_samples_are_those_of_the_command(server, penstock):
    request = {"kind": "products", "path": "in/products.csv", "rows": 20}
    server.post("/files/samples", request)
    assert penstock.read(server.files / "in/products.csv") == penstock("generate", "products", "--rows", 20).stdout
    server.post("/files/samples", request, status=409)
    assert server.post("/files/samples", request | {"path": "p.jsonl"}, status=422)["hint"] == "End the name in .csv."


def test_a_file_that_goes_during_its_preview_is_not_taken_for_a_glob(server, penstock):
    penstock.write("data/private.jsonl", [{"hidden": 1}])
    path = "{..,a}/{..,a}/{..,a}/private.jsonl"
    server.write(path, [{"own": 1}])
    assert preview(server, path, **{"as": "rows"})["rows"] == ['{"own":1}']
    for milliseconds in range(12):
        deletion = threading.Timer(milliseconds / 1000, server.write(path, [{"own": 1}]).unlink)
        deletion.start()
        reply = server.send("GET", "/files/preview", query={"path": path, "as": "rows"})
        deletion.join()
        assert b"hidden" not in reply.body
