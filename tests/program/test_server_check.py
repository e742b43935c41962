"""The catalog, and checking drafts that are whole, half built or broken."""

from preview_support import Draft, flow_text

FILE = {"type": "file", "path": "rows.jsonl"}


def stretch(text, where):
    return text.encode("utf-16-le")[2 * where["from"] : 2 * where["to"]].decode("utf-16-le")


def errors(check):
    return [problem for problem in check["problems"] if problem["level"] == "error"]


def statuses(check):
    return {stage["name"]: stage["status"] for stage in check["stages"]}


def test_the_catalog_describes_stages_forms_and_functions(server):
    catalog = server.get("/api/catalog")
    stages = {(stage["role"], stage["name"]): stage for stage in catalog["stages"]}
    assert all(stage["title"] and stage["group"] and stage["description"] for stage in stages.values())
    assert stages["input", "file"]["arity"] == {"least": 0, "most": 0}
    assert stages["step", "union"]["arity"] == {"least": 2}
    assert "on_error" in [option["name"] for option in stages["output", "file"]["common"]]
    options = {option["name"]: option for option in stages["input", "file"]["form"]["options"]}
    assert (options["path"]["required"], options["path"]["form"]["name"]) == (True, "path")
    assert options["header"]["default"] == "true"
    assert {"type", "rename", "remove"} <= {
        option["name"] for option in options["fields"]["form"]["element"]["options"]
    }
    assert {kind["name"]: kind["roles"] for kind in catalog["connections"]}["mqtt"] == ["input"]
    assert "toInteger" in [function["name"] for function in catalog["functions"]["dataflow"]]

    # The help that is written by hand must show SQL that works.
    examples = [function["example"] for function in catalog["functions"]["sql"] if not function["result"]]
    queries = [f"SELECT {example} AS x FROM rows" for example in examples]
    queries += [f"SELECT COUNT(*) AS n FROM rows GROUP BY {window['example']}" for window in catalog["sql"]["windows"]]
    steps = {f"s{n}": {"type": "sql", "from": "rows", "query": query} for n, query in enumerate(queries)}
    check = Draft(server, inputs={"rows": FILE}, steps=steps).ask("check")
    assert len(steps) > 25
    assert set(statuses(check).values()) == {"ok"}, errors(check)


def test_a_half_built_flow_is_checked_stage_by_stage(server):
    draft = Draft(server, "penstock: 1\n")
    check = draft.ask("check")
    assert [(p["message"], p["needs_setup"]) for p in check["problems"]] == [
        ("The flow has no input yet", True),
        ("The flow has no output yet", True),
    ]
    assert (check["stages"], check["can_start"]) == ([], False)

    inputs = {
        "rows": FILE | {"fields": {"n": "int"}},
        "calls": {"type": "hub", "topic": "calls"},
        "new": {"type": "file"},
    }
    steps = {
        "split": {"type": "route", "from": "rows", "routes": {"big": "n > 1"}},
        "kept": {"type": "select", "from": "split.big", "columns": ["n"]},
        "loose": {"type": "filter", "where": "n > 1"},
        "bare": {"type": "filter", "from": "rows"},
        "wrong": {"type": "filter", "from": "rows", "where": "nope(n)"},
        "behind": {"type": "select", "from": "wrong", "columns": ["n"]},
        "sorted": {"type": "sort", "from": "calls", "by": ["n"]},
    }
    check = draft.ask("check", text=flow_text(inputs=inputs, steps=steps))
    assert statuses(check) == dict.fromkeys(["rows", "calls", "split", "kept"], "ok") | {
        "new": "setup",
        "loose": "setup",
        "bare": "setup",
        "wrong": "error",
        "behind": "blocked",
        "sorted": "error",
    }
    options = {problem.get("stage"): problem.get("option") for problem in errors(check)}
    assert (options["new"], options["loose"], options["wrong"]) == (["path"], ["from"], ["where"])
    stages = {stage["name"]: stage for stage in check["stages"]}
    assert stages["split"]["outputs"][0]["name"] == "big"
    assert stages["kept"]["outputs"] == [
        {"name": "output", "optional": False, "fields": [{"name": "n", "type": "int"}], "open": False}
    ]
    assert (stages["rows"]["outputs"][0]["open"], stages["rows"]["live"], stages["calls"]["live"]) == (
        True,
        False,
        True,
    )
    assert "kept" in [problem["stage"] for problem in check["problems"] if problem["level"] == "warning"]


def test_problems_are_placed_in_the_text_and_in_their_value(server):
    draft = Draft(server, "penstock: 1\n")
    start = (
        "penstock: 1\n# 😀 é\nparameters: {p: {default: '12345'}}\ninputs: {rows: {type: file, path: a.csv}}\nsteps:\n"
    )
    cases = [
        ("  s: {type: filter, from: rows, where: \"'😀' = nope(n)\"}", "'😀' = nope(n)", ["where"]),
        ("  s: {type: filter, from: rows, where: '''a'' = nope(n)'}", "'a' = nope(n)", ["where"]),
        ("  s: {type: filter, from: rows, where: '${p} = nope(n)'}", "${p} = nope(n)", ["where"]),
        ("  s: {type: sort, from: rows, by: [a, nope(n)]}", "nope(n)", ["by", 1]),
        ('  s: {type: sql, from: rows, query: "SELECT\\n nope(n) FROM rows"}', "SELECT\n nope(n) FROM rows", ["query"]),
        (
            "  s:\n    type: sql\n    from: rows\n    query: |\n      SELECT '😀',\n        nope(n)\n      FROM rows\n",
            "SELECT '😀',\n  nope(n)\nFROM rows\n",
            ["query"],
        ),
    ]
    for step, value, option in cases:
        (problem,) = [p for p in errors(draft.ask("check", text=start + step)) if "stage" in p]
        assert (problem["stage"], problem["option"]) == ("s", option)
        assert stretch(start + step, problem["range"]) == stretch(value, problem["value_range"]) == "nope", step

    (problem,) = draft.ask("check", text="penstock: 1\ninputs: [\n  a: }")["problems"]
    assert "not valid YAML" in problem["message"]
    assert problem["range"]["line"] == 3
    (problem,) = draft.ask("check", text="penstock: 1\nsettings: {out_of_order: soon}")["problems"]
    assert (problem["option"], "stage" in problem) == (["settings", "out_of_order"], False)
    cycle = {name: {"type": "filter", "from": other, "where": "1 = 1"} for name, other in ("ab", "ba")}
    assert "cycle" in errors(draft.ask("check", text=flow_text(steps=cycle)))[0]["message"]


def test_parameters_hold_a_start_back_and_stay_out_of_the_plan(server):
    draft = Draft(
        server,
        parameters={"key": {"sensitive": True}},
        inputs={"rows": FILE},
        steps={"masked": {"type": "mask", "from": "rows", "fields": ["card"], "key": "${key}"}},
        outputs={"out": {"type": "file", "from": "masked", "path": "out.csv"}},
    )
    check = draft.ask("check")
    assert (check["unset_parameters"], check["can_start"]) == (["key"], False)
    server.put(f"/drafts/{draft.id}/parameters", {"values": {"key": "planted-secret-of-some-length"}})
    check = draft.ask("check")
    assert (check["problems"], check["can_start"]) == ([], True)

    plan = draft.ask("plan")
    kinds = {node["id"]: (node["kind"], node["stage"]) for node in plan["nodes"]}
    assert {("Scan", "rows"), ("Seal", "masked"), ("Write", "out")} <= set(kinds.values())
    assert len(plan["edges"]) == len(kinds) - 1
    assert {node["stage"] for node in draft.ask("plan", stage="masked")["nodes"]} == {"rows", "masked"}
    assert not any(b"planted-secret" in reply.body for reply in server.replies)
