// These need no browser.
import { expect, test } from "@playwright/test";
import { detect, hexDump } from "../src/data/formats.ts";
import { parseRow, writeJson } from "../src/data/json.ts";
import { Pairing } from "../src/preview/pairing.ts";

test("JSON keeps its numbers and the order of its fields", () => {
  const text = '{"b": 1.50, "2": [9007199254740993, "\\"7\\":"], "__proto__": {"isLosslessNumber": true, "1": null}}';
  expect(writeJson(parseRow(text))).toBe(text);
});

test("a record's format is told from its looks", () => {
  expect(detect('a;b\r\n"1;\n""2";\r\n"";x\r\ncut')).toMatchObject({
    format: "CSV",
    rows: ['{"a":"1;\\n\\"2","b":null}', '{"a":"","b":"x"}'],
  });
  expect(detect('<?xml version="1.0"?><a x=">"><b>1</b><c/></a>')).toMatchObject({
    pretty: '<?xml version="1.0"?>\n<a x=">">\n  <b>1</b>\n  <c/>\n</a>',
  });
  const formats = [
    "[1]",
    '{"a":1}\n{"a":',
    "<34>1 host su: failed",
    "<a><b></a>",
    "one, two",
    "",
    Uint8Array.of(79, 0),
    Uint8Array.of(0xff),
  ];
  expect(formats.map((content) => detect(content).format)).toEqual([
    "JSON",
    "JSON Lines",
    "Text",
    "Text",
    "Text",
    "Text",
    "Binary",
    "Binary",
  ]);
  expect(hexDump(Uint8Array.of(79, 0))).toMatch(/^00000000 {2}4f 00 +O\.$/);
});

test("rows are marked only where it is certain what became of them", () => {
  const set = (rows: [string, number][], count = rows.length) => ({
    name: "",
    count,
    withheld: false,
    fields: [],
    rows: rows.map(([position, n]) => ({ position, json: `{"n":${n}}` })),
  });
  const before = set([
    ["a", 1],
    ["b", 2],
    ["b", 3],
    ["c", 4],
    ["c", 5],
    ["d", 6],
  ]);
  const after: [string, number][] = [
    ["b", 3],
    ["a", 10],
    ["c", 40],
  ];
  const marks = (pairing: Pairing) => before.rows.map((_, index) => pairing.marksBefore(index));
  const changed = new Map([["n", "changed"]]);
  expect(marks(new Pairing(before, set(after)))).toEqual([
    changed,
    "removed",
    undefined,
    undefined,
    undefined,
    "removed",
  ]);
  expect(marks(new Pairing(before, set(after, 5000)))).not.toContain("removed");
});
