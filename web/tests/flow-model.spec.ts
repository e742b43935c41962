// The document model, with no browser.

import { expect, test } from "@playwright/test";

import { copyStages, pasteStages } from "../src/flow/clipboard";
import { addStage, placeStages, removeStages, renameStage } from "../src/flow/edits";
import { writeIn } from "../src/flow/nodes";
import { nameProblem, pathOf, readLayout, readStages } from "../src/flow/stages";
import { editText, parseFlow } from "../src/flow/text";
import type { FlowDocument, Options, Stage } from "../src/flow/types";
import { connect, connectionProblem, disconnect, insertOn } from "../src/flow/wiring";

const written = `# Calls, by hand.
penstock: 1
name:    'calls'   # aligned
x-unknown: {big: 9007199254740993, price: 1.50, zip: 00501, hex: 0x1F, exp: 1E3, yes: True, none: ~}
description: >
  Folded where
  its author liked.

inputs:
  calls:
    type: hub
    topic: "\${topic}"
    fields: &fields
      id:   int      # never null
      7: string
  zones: {type: file,   path: zones.csv, fields: *fields}
steps:
  # Splits the calls.
  split: {type: route, from: CALLS, routes: {long: seconds > 60}}
  paired:
    type: join
    from:
      - split.long   # left
      - zones
    keys: [zone,
           day]
  counts:
    type: sql
    from: [calls]
    query: |
      SELECT COUNT(*)   FROM calls
  named: {type: sql, from: {Stream: calls}, query: 'SELECT * FROM Stream'}
outputs:
  out: {type: file, from: paired, path: out.csv}
layout:
  calls: {x: 0, y: 10, colour: red}
  split: [300, 0]
# The end.
`;

function read(text: string): Options {
  const parsed = parseFlow(text);
  if (parsed.problem) throw new Error(`${parsed.problem.message} in:\n${text}`);
  return parsed.flow;
}

function stage(text: string, name: string): Stage {
  const found = readStages(read(text)).find((each) => each.name === name);
  if (!found) throw new Error(`No stage ${name} in:\n${text}`);
  return found;
}

/** The lines that an edit adds or rewrites. */
function newLines(change: (document: FlowDocument) => void, text = written): string[] {
  const old = text.split("\n");
  return editText(text, change)
    .split("\n")
    .filter((line) => !old.includes(line));
}

test("an edit rewrites its own line and no other", () => {
  const change = (document: FlowDocument) => writeIn(document, ["outputs", "out", "path"], "all.csv");
  const indented = written.replace(/^ +/gm, "$&$&").replace("    - split", "    -   split");
  for (const text of [written, written.replaceAll("\n", "\r\n"), indented]) {
    expect(editText(text, change)).toBe(text.replace("out.csv", "all.csv"));
  }
});

test("numbers keep their spelling, read or written", () => {
  const spellings = { big: "9007199254740993", price: "1.50", zip: "00501", hex: "0x1F", exp: "1E3" };
  expect(read(written)["x-unknown"]).toEqual({ ...spellings, yes: true, none: null });
  expect(newLines((document) => writeIn(document, ["x-unknown", "more"], [5, "5", "2.50", 0.25]))).toEqual([
    'x-unknown: {big: 9007199254740993, price: 1.50, zip: 00501, hex: 0x1F, exp: 1E3, yes: True, none: ~, more: [5, "5", 2.50, 0.25]}',
  ]);
});

test("inside brackets, text with a question mark is quoted for the engine", () => {
  expect(newLines((document) => writeIn(document, ["outputs", "out", "path"], "a?.csv"))).toEqual([
    "  out: {type: file, from: paired, path: 'a?.csv'}",
  ]);
});

test("writing a whole map keeps the comments and order of what stays", () => {
  const fields = (value: object) => (document: FlowDocument) => writeIn(document, ["inputs", "calls", "fields"], value);
  expect(editText(written, fields({ id: "int", 7: "string", day: "date" }))).toBe(
    written.replace("      7: string\n", "$&      day: date\n"),
  );
  expect(newLines(fields({ key: "int", 7: "string" }))).toEqual(["      key: int # never null"]);
});

test("an edit under an alias changes only that use, and an anchor outlives its stage", () => {
  const detached = editText(written, (document) => writeIn(document, ["inputs", "zones", "fields", "id"], "float"));
  expect(stage(detached, "zones").options.fields).toEqual({ id: "float", 7: "string" });
  expect(stage(detached, "calls")).toEqual(stage(written, "calls"));
  const removed = editText(written, (document) => removeStages(document, ["calls"]));
  expect(stage(removed, "zones")).toEqual(stage(written, "zones"));
});

test("references, layout and SQL's names follow a rename", () => {
  expect(newLines((document) => renameStage(document, "calls", "phone calls"))).toEqual([
    "  phone calls:",
    "  split: {type: route, from: phone calls, routes: {long: seconds > 60}}",
    "    from: {calls: phone calls}",
    "  named: {type: sql, from: {Stream: phone calls}, query: 'SELECT * FROM Stream'}",
    "  phone calls: {x: 0, y: 10, colour: red}",
  ]);
  expect(newLines((document) => renameStage(document, "split", "fork"))).toContain("      - fork.long # left");
  const stages = readStages(read(written));
  expect(["ZONES", "a.b", " ", "Calls"].map((name) => nameProblem(stages, "calls", name) !== undefined)).toEqual([
    ...[true, true, true, false],
  ]);
});

test("a query follows a rename only where that is beyond doubt", () => {
  const renamed = (query: string, name = "stream") => {
    const text = editText(written, (document) => {
      writeIn(document, ["steps", "counts", "query"], query);
      renameStage(document, "calls", name);
    });
    const { options } = stage(text, "counts");
    return [options.from, options.query];
  };
  expect(renamed("SELECT * FROM Calls a JOIN calls b")).toEqual([["stream"], "SELECT * FROM stream a JOIN stream b"]);
  for (const query of [
    "SELECT calls FROM calls",
    "SELECT 'from calls' FROM calls",
    "SELECT stream FROM calls",
    "${q}",
  ]) {
    expect(renamed(query)).toEqual([{ calls: "stream" }, query]);
  }
  expect(renamed("SELECT * FROM calls", "order")).toEqual([{ calls: "order" }, "SELECT * FROM calls"]);
});

test("a step that is put on a connector takes its place", () => {
  const text = editText(written, (document) => {
    insertOn(document, { to: "paired", index: 0 }, addStage(document, "step", "filter", { type: "filter" }));
    insertOn(document, { to: "counts", index: 0 }, addStage(document, "step", "filter", { type: "filter" }));
  });
  expect(["paired", "filter", "counts", "filter_2"].map((name) => stage(text, name).options.from)).toEqual([
    ["filter", "zones"],
    "split.long",
    { calls: "filter_2" },
    "calls",
  ]);
});

test("a connector that makes a loop, repeats one or overfills a join is refused", () => {
  const problem = (from: string, to: string, most?: number) =>
    connectionProblem(readStages(read(written)), { stage: from }, stage(written, to), most);
  expect(problem("paired", "split", 1)).toContain("loop");
  expect(problem("zones", "paired", 2)).toContain("already");
  expect(problem("counts", "paired", 2)).toContain("reads 2 stages");
  expect(problem("counts", "out", 1)).toBeUndefined();
});

test("pasted stages read each other, and bring what they use", () => {
  const source = `parameters: {topic: {default: calls}, other: {}}\n${written}`;
  const copy = copyStages(source, ["calls", "split", "paired"], readLayout(read(source)));
  expect(read(copy).parameters).toEqual({ topic: { default: "calls" } });
  expect(copy).toContain("# never null");

  const doubled = editText(written, (document) => pasteStages(document, copy));
  expect(stage(doubled, "split_2").options.from).toBe("calls_2");
  expect(stage(doubled, "paired_2").options.from).toEqual(["split_2.long", "zones"]);
  expect(stage(doubled, "paired")).toEqual(stage(written, "paired"));
  const elsewhere = editText("penstock: 1\n", (document) => pasteStages(document, copy));
  expect(stage(elsewhere, "paired").options.from).toEqual(["split.long"]);
  expect(Object.keys(read(elsewhere))).toEqual(["penstock", "parameters", "inputs", "steps"]);
});

test("text that is no flow is reported and never edited", () => {
  for (const text of ["a: [1\nb: 2", "a: 1\na: 2", "a: 1\n---\nb: 2", "- 1", "a: *lost", "a: &a [*a]"]) {
    expect(parseFlow(text).problem?.message, text).toMatch(/\w/);
    expect(editText(text, (document) => writeIn(document, ["name"], "x"))).toBe(text);
  }
});

const awkward = [
  "a: b",
  "# no",
  "it's",
  '"',
  "${p}",
  "[1, 2]",
  "null",
  "true",
  "12",
  "1.50",
  " x ",
  "",
  "é😀",
  "*a",
  "-",
];
const values = [
  ...awkward,
  "two\nlines\n",
  " indented\nline",
  5,
  -0.25,
  true,
  ["a, b", 1],
  { "k: 1": { deep: ["x"] } },
];

for (const seed of [1, 2, 3, 4]) {
  test(`random edits change what they name and nothing else (seed ${seed})`, () => {
    let state = seed * 7919;
    const pick = <Item>(items: readonly Item[]) => items[(state = (state * 48271) % 2147483647) % items.length] as Item;
    const settings = (stages: Stage[]) =>
      Object.fromEntries(stages.map(({ name, options: { from, ...rest } }) => [name, rest as Record<string, unknown>]));
    const wiring = (stages: Stage[]) =>
      Object.fromEntries(stages.map(({ name, from }) => [name, from.map((upstream) => upstream.stage)]));

    let text = written;
    for (let round = 0; round < 60; round++) {
      const stages = readStages(read(text));
      const [options, reads] = [new Map(Object.entries(settings(stages))), new Map(Object.entries(wiring(stages)))];
      const [target, other, value] = [pick(stages), pick(stages), pick(values)];
      const { name } = target;
      const fresh = `${pick(["s", "a b", "x: ", "#"])}${round}`;
      const rewire = (change: (names: string[]) => string[]) =>
        reads.forEach((names, key) => reads.set(key, change(names)));
      const edits: ((document: FlowDocument) => void)[] = [
        (document) => {
          const option = pick(["label", "query", "keys", "fields"]);
          if (option === "fields" && text.includes("*fields")) return;
          writeIn(document, [...pathOf(target), option], value);
          options.set(name, { ...options.get(name), [option]: value });
        },
        (document) => {
          options.set(addStage(document, "step", fresh, { type: "sql", query: value }), { type: "sql", query: value });
          reads.set(fresh, []);
        },
        (document) => {
          renameStage(document, name, fresh);
          options.set(fresh, options.get(name) ?? {}).delete(name);
          reads.set(fresh, reads.get(name) ?? []).delete(name);
          rewire((names) => names.map((each) => (each === name ? fresh : each)));
        },
        (document) => {
          if (stages.length < 6) return;
          removeStages(document, [name]);
          options.delete(name);
          reads.delete(name);
          rewire((names) => names.filter((each) => each !== name));
        },
        (document) => {
          if (connectionProblem(stages, { stage: other.name }, target)) return;
          connect(document, { stage: other.name }, name);
          reads.get(name)?.push(other.name);
        },
        (document) => {
          disconnect(document, [{ to: name, index: 0 }]);
          reads.get(name)?.shift();
        },
        (document) => placeStages(document, [[name, { x: round, y: -round }]]),
      ];

      text = editText(text, pick(edits));
      const after = readStages(read(text));
      expect({ options: settings(after), reads: wiring(after) }, text).toEqual({
        options: Object.fromEntries(options),
        reads: Object.fromEntries(reads),
      });
      expect(text).toContain(written.slice(0, written.indexOf("inputs:")));
      expect(text).toContain("# The end.\n");
    }
  });
}
