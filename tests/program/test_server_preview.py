"""Previews of stages, and who may see what in them."""

import json

from guard_support import add_resource, run_job
from live_support import wait_until
from preview_support import Draft, column, flow_text, rows_of, types_of

FILE = {"type": "file", "path": "rows.jsonl"}
CARD = "4111222233334444"


def test_rows_before_and_after_are_paired_and_nothing_is_written(server):
    server.write(
        "rows.jsonl", '{"n":1,"big":9007199254740993,"price":1.50}\nnot json\n{"n":0}\n{"n":4,"car":{"make":"Kia"}}\n'
    )
    draft = Draft(
        server,
        inputs={"rows": FILE, "broken": {"type": "file"}},
        steps={
            "inverse": {"type": "derive", "from": "rows", "columns": {"inverse": "4 / n"}},
            "split": {"type": "route", "from": "inverse", "routes": {"big": "n > 1", "small": "n <= 1"}},
            "total": {"type": "sql", "from": {"r": "split.big"}, "query": "SELECT SUM(n) AS n, MAX(nn) AS m FROM r"},
            "unfinished": {"type": "filter", "from": "inverse"},
        },
        outputs={"out": {"type": "file", "from": "split.small", "path": "out/", "fields": {"n": "string"}}},
    )
    preview = draft.preview("inverse")
    (before,), (after,) = preview["before"], preview["after"]
    assert (preview["status"], preview["pairs_rows"], before["name"]) == ("ok", True, "rows")
    assert after["rows"][0]["json"] == '{"n":1,"big":9007199254740993,"price":1.50,"inverse":4}'
    assert [row["position"] for row in after["rows"]] == [before["rows"][i]["position"] for i in (0, 2)]
    assert json.loads(after["rows"][0]["attributes"])["_file"].endswith("rows.jsonl")
    assert types_of(after["fields"])["car.make"] == "string"
    assert [(reject["stage"], reject["record"].strip()) for reject in preview["rejects"]] == [
        ("rows", "not json"),
        ("inverse", '{"n":0}'),
    ]
    assert "zero" in preview["rejects"][1]["reason"]

    outputs = {rows["name"]: column(rows) for rows in draft.preview("split")["after"]}
    assert (outputs["big"], outputs["small"]) == ([4], [1])
    total = draft.preview("total")
    assert (column(total["after"][0]), total["pairs_rows"], total["before"][0]["name"]) == ([4], False, "r")
    assert any("'nn'" in problem["message"] for problem in total["problems"])
    assert [row["n"] for row in draft.after("out")] == ["1"]
    assert [path.name for path in server.files.rglob("*")] == ["rows.jsonl"]

    unfinished = draft.preview("unfinished", limit=1)
    assert (unfinished["status"], unfinished["after"], unfinished["problems"][0]["needs_setup"]) == (
        "invalid",
        [],
        True,
    )
    assert (column(unfinished["before"][0]), unfinished["before"][0]["count"]) == ([1], 2)
    assert draft.preview("nowhere")["status"] == "invalid"
    missing = draft.preview("rows", text=flow_text(inputs={"rows": FILE | {"path": "none.csv"}}))
    assert (missing["status"], missing["problems"][0]["stage"]) == ("failed", "rows")


def test_an_input_shows_its_declared_fields_and_a_reference_is_whole(server):
    server.write("rows.jsonl", [{"k": "2999", "pin": 1}])
    server.write("table.csv", "k,v\n" + "".join(f"{n},v{n}\n" for n in range(3000)))
    draft = Draft(
        server,
        inputs={
            "rows": FILE | {"fields": {"k": {"type": "int", "rename": "id"}, "pin": {"remove": True}}},
            "table": {"type": "file", "path": "table.csv", "reference": True},
        },
        steps={
            "both": {"type": "sql", "from": ["rows", "table"], "query": "SELECT v FROM rows JOIN [table] ON id = k"}
        },
    )
    preview = draft.preview("rows")
    assert (rows_of(preview["before"][0]), rows_of(preview["after"][0])) == ([{"k": "2999", "pin": 1}], [{"id": 2999}])
    preview = draft.preview("both")
    assert rows_of(preview["after"][0]) == [{"v": "v2999"}]
    assert [(sample["origin"], sample["rows"]) for sample in preview["samples"]] == [("input", 1), ("reference", 3000)]


def test_rows_that_would_be_late_are_counted_but_kept(server):
    server.write("rows.jsonl", [{"t": f"2024-01-01T00:00:{second:02}Z"} for second in (1, 30, 2, 28, 3)])
    query = "SELECT COUNT(*) AS n FROM rows TIMESTAMP BY t GROUP BY TumblingWindow(second, 10)"
    draft = Draft(server, inputs={"rows": FILE}, steps={"counts": {"type": "sql", "from": "rows", "query": query}})
    preview = draft.preview("counts")
    assert (column(preview["after"][0]), preview["late"], preview["rejected"]) == ([3, 2], 2, 0)
    assert preview["after"][0]["rows"][0]["time"].startswith("2024-01-01T00:00:10")


def test_no_route_shows_a_field_before_its_mask(server):
    server.write("rows.jsonl", f'{{"n":1,"card":"{CARD}"}}\n{{"n":0,"card":"{CARD}"}}\n{{"card":"{CARD}" oops\n')
    mask = {"type": "mask", "from": "noted", "fields": ["card"]}
    steps = {
        "noted": {"type": "attributes", "from": "rows", "set": {"copy": "card"}},
        "masked": mask,
        "later": {"type": "derive", "from": "masked", "columns": {"x": "1 / n"}},
        "side": {"type": "select", "from": "rows", "columns": {"other": "card"}},
        "merged": {"type": "union", "from": ["masked", "rows"], "keep": "all"},
        "bad": {"type": "rejects", "from": ["rows"]},
    }
    inputs = {"rows": FILE, "again": FILE}
    draft = Draft(server, inputs=inputs, steps=steps)
    viewer = server.member("viewer")
    for client in (viewer, server):
        for stage in [*inputs, *steps]:
            preview = draft.preview(stage, client=client)
            assert preview["status"] == "ok", preview
            assert preview["after"][0]["withheld"] == (stage not in ("masked", "later")), stage
    assert draft.after("later", client=viewer) == [{"n": 1, "card": "x" * 16, "x": 1}]
    assert draft.preview("masked", client=viewer)["before"][0]["fields"] == []
    assert types_of(draft.preview("masked")["before"][0]["fields"]) == {"n": "int", "card": "string"}
    assert (draft.sample()["withheld"], draft.ask("tail", input="rows")["withheld"]) == (True, True)
    draft.ask("sample/download", input="rows", status=403)
    draft.preview("masked", client=viewer, reveal=True, status=403)
    draft.preview("rows", client=viewer, text=flow_text(inputs=inputs), status=403)
    draft.sample(client=viewer, status=403)

    # A mask that is misspelled, half set up or not connected still hides.
    for broken in (mask | {"fields": ["cart"]}, {"type": "mask", "from": "noted"}, mask | {"from": "gone"}):
        other = Draft(server, inputs=inputs, steps=steps | {"masked": broken})
        assert other.preview("later", client=viewer)["status"] != "ok"
        assert other.preview("side", client=viewer)["after"][0]["withheld"]
    assert not any(CARD.encode() in reply.body for reply in server.replies)

    revealed = draft.preview("masked", reveal=True)
    assert (column(revealed["before"][0], "card"), revealed["withheld"]) == ([CARD] * 2, False)


def test_a_masked_file_is_withheld_however_another_input_names_it(server):
    server.write("in/rows.jsonl", [{"card": CARD}])
    server.write("in/rows.jsonl.old.jsonl", [{"n": 1}])
    add_resource(server, "cards", "dataset", type="file", path="in/rows.jsonl")
    paths = {"rows": "in/rows.jsonl", "dotted": "./in/rows.jsonl", "folder": "in", "other": "in/rows.jsonl.old.jsonl"}
    paths["glob"] = "*/r*.jsonl"
    inputs = {name: {"type": "file", "path": path} for name, path in paths.items()} | {"shared": {"dataset": "cards"}}
    draft = Draft(server, inputs=inputs, steps={"masked": {"type": "mask", "from": "rows", "fields": ["card"]}})
    viewer = server.member("viewer")
    assert [name for name in inputs if not draft.preview(name, client=viewer)["after"][0]["withheld"]] == ["other"]


def test_a_viewer_is_suggested_no_name_from_the_rows_of_a_run(server):
    server.write("rows.jsonl", [{CARD: 1}])
    steps = {"kept": {"type": "filter", "from": "rows", "where": "card IS NULL"}}
    outputs = {"out": {"type": "file", "from": "kept", "path": "out.jsonl"}}
    draft = Draft(server, inputs={"rows": FILE}, steps=steps, outputs=outputs)
    job = run_job(server, draft.id)["id"]
    draft.ask("session")
    draft.ask("session/stages", running=True)
    viewer = server.member("viewer")
    for path in (f"/jobs/{job}/errors", f"/drafts/{draft.id}/session"):
        wait_until(lambda path=path: CARD in json.dumps(server.get(path)))
        seen = json.dumps(viewer.get(path))
        assert "No row has a field 'card'" in seen
        assert CARD not in seen


def test_a_parameter_with_no_value_stops_a_preview_unless_only_an_output_uses_it(server):
    server.write("rows.jsonl", [{"n": 1, "least": 0}])
    draft = Draft(
        server,
        parameters={"source": {}, "least": {}, "target": {}, "key": {"sensitive": True}},
        inputs={"rows": FILE, "other": {"type": "file", "path": "${source}"}},
        steps={
            "big": {"type": "filter", "from": "rows", "where": "n > ${least}"},
            "masked": {"type": "mask", "from": "big", "fields": ["n"], "key": "${key}"},
        },
        outputs={"out": {"type": "file", "from": "rows", "path": "${target}"}},
    )
    assert "'source' has no value" in draft.sample("other", status=422)["message"]
    for stage, name in (("other", "source"), ("big", "least"), ("masked", "key")):
        (problem,) = draft.preview(stage)["problems"]
        assert (problem["stage"], problem["needs_setup"]) == (stage, True)
        assert f"'{name}' has no value" in problem["message"]
        server.put(f"/drafts/{draft.id}/parameters", {"values": {name: "5"}})
    assert draft.after("big", reveal=True) == []
    assert draft.preview("out")["after"][0]["count"] == 1
