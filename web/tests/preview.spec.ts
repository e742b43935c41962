import type { Locator, Page } from "@playwright/test";
import { readFileSync } from "node:fs";

import type { Server } from "../scripts/server.ts";
import { showView, tile } from "./designer.ts";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";

const grid = (page: Page, name: string) => page.getByRole("grid", { name, exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function upload(page: Page, from: Locator, name: string, text: string) {
  const chooser = page.waitForEvent("filechooser");
  await from.click();
  await (await chooser).setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
}

test("a preview follows the typing, marks what changed, and outlasts an error", async ({
  page,
  openDraft,
  writeFile,
}) => {
  writeFile("trips.jsonl", '{"miles":3,"fare":1.50}\n{"miles":12,"fare":20}\n{"miles":150,"fare":90}\nnot JSON\n');
  await openDraft(`penstock: 1
inputs:
  trips: {type: file, path: trips.jsonl}
outputs:
  report: {type: file, from: long, path: out.jsonl}
steps:
  priced: {type: derive, from: trips, columns: {fare: fare * 2, tip: "1"}}
  long:
    type: filter
    from: priced
    where: miles > 10`);
  const [before, after] = [grid(page, "Rows before"), grid(page, "Rows after")];

  await tile(page, "priced").click();
  await expect(before.getByRole("gridcell", { name: "1.50" })).toHaveAttribute("title", "changed");
  await expect(after.getByRole("columnheader", { name: "tip" })).toHaveAttribute("title", /added/);
  await after.getByRole("gridcell", { name: "40" }).dblclick();
  await expect(before.getByRole("row", { selected: true })).toHaveText("21220");
  await expect(
    page.getByRole("region", { name: "Record details" }).getByRole("row", { name: "fare 20 int 40 int" }),
  ).toBeVisible();
  await expectAccessible(page);
  await button(page, "1 rejected").click();
  await expect(grid(page, "Rejected rows")).toContainText("not JSON");
  await page.keyboard.press("Escape");

  await tile(page, "long").click();
  await expect(before.getByTitle("removed")).toHaveText(["1"]);
  await showView(page, "YAML");
  await page.getByRole("textbox", { name: "Flow YAML" }).press("ControlOrMeta+End");
  await page.keyboard.type("0");
  await expect(before.getByTitle("removed")).toHaveText(["1", "2"]);
  await page.keyboard.insertText(" +");
  await expect(page.getByRole("tabpanel", { name: "Data preview" }).getByRole("status")).toContainText("Expected");
  await expect(after.getByRole("row").last()).toHaveText("11501801");

  await showView(page, "Canvas");
  await tile(page, "trips").click();
  await page.getByRole("tab", { name: "Authoring errors" }).click();
  await page.getByRole("row", { name: "long Filter Error" }).click();
  await expect(tile(page, "long")).toHaveAttribute("aria-current", "true");
});

test("rows ahead of a mask are shown only on request, and a route's outputs one at a time", async ({
  page,
  openDraft,
  writeFile,
}) => {
  writeFile("cards.csv", "card,amount\n4111222233334444,5\n5500000000000004,50\n");
  await openDraft(`penstock: 1
inputs:
  cards: {type: file, path: cards.csv}
steps:
  masked: {type: mask, from: cards, fields: [card], regex: '(.*)([0-9]{4})', show_groups: [2]}
  split: {type: route, from: masked, routes: {small: amount < 10, large: amount >= 10}}
`);
  await tile(page, "masked").click();
  await expect(grid(page, "Rows after")).toContainText("xxxxxxxxxxxx4444");
  await expect(page.locator("body")).not.toContainText("41112222");
  await button(page, "Show raw rows").click();
  await expect(grid(page, "Rows before").getByRole("gridcell", { name: "4111222233334444" })).toHaveAttribute(
    "title",
    "changed",
  );

  await tile(page, "split").click({ position: { x: 60, y: 16 } });
  await page.getByRole("combobox", { name: "Output", exact: true }).selectOption("large");
  await expect(grid(page, "Rows after").getByRole("gridcell")).toHaveText(["xxxxxxxxxxxx0004", "50"]);
  await tile(page, "masked").click();
  await expect(button(page, "Show raw rows")).toBeVisible();
});

async function send(server: Server, event: object) {
  const params = { path: { ...path, topic: "doors" } };
  const body = JSON.stringify(event);
  await ok(
    server.api.POST("/api/workspaces/{workspace}/topics/{topic}/events", { params, body, bodySerializer: String }),
  );
}

test("an input is watched live, sampled by time, downloaded and replaced by a file", async ({
  page,
  server,
  openDraft,
}) => {
  await ok(server.api.POST("/api/workspaces/{workspace}/topics", { params: { path }, body: { name: "doors" } }));
  await send(server, { door: "front" });
  await openDraft("penstock: 1\ninputs:\n  doors: {type: hub, topic: doors}\n");
  const [sampled, live] = [
    grid(page, "Rows after").getByRole("gridcell"),
    grid(page, "Live rows").getByRole("gridcell"),
  ];
  await tile(page, "doors").click();
  await expect(sampled).toHaveText(["front"]);

  await button(page, "Live preview").click();
  await expect(live).toHaveText(["front"]);
  await button(page, "Pause").click();
  const start = new Date(Date.now() + 1);
  await expect.poll(Date.now).toBeGreaterThan(start.getTime());
  await send(server, { door: "back" });
  await expect(page.getByText("Paused", { exact: true })).toBeVisible();
  await expect(live).toHaveText(["front"]);
  await button(page, "Resume").click();
  await expect(live).toHaveText(["back", "front"]);
  await button(page, "Back to the sample").click();
  await expect(sampled).toHaveText(["front"]);
  await button(page, "Refresh").click();
  await expect(sampled).toHaveText(["front", "back"]);

  await button(page, "Sample data").click();
  await page.getByRole("dialog").getByLabel("Start time").fill(start.toISOString());
  await button(page, "Take sample").click();
  await expect(sampled).toHaveText(["back"]);
  const download = page.waitForEvent("download");
  await button(page, "Download JSON").click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8"))).toEqual([{ door: "back" }]);

  await upload(page, button(page, "Upload file"), "doors.csv", "door\ncellar\n");
  await expect(sampled).toHaveText(["cellar"]);
  await button(page, "Remove upload").click();
  await expect(sampled).toContainText(["back"]);
});

test("a query is tested on an uploaded file, and its plan is drawn", async ({ page, openDraft }) => {
  await openDraft(`penstock: 1
inputs:
  calls: {type: hub, topic: calls}
steps:
  query:
    type: sql
    from: calls
    query: |
      SELECT * INTO everything FROM calls;
      SELECT n INTO few FROM calls WHERE n < 2
`);
  await showView(page, "SQL");
  const rows = Array.from({ length: 3000 }, (_, n) => (n < 2999 ? { n } : { n, late_field: "last" }));
  const sample = page.getByRole("group", { name: "Sample of calls" });
  await upload(page, sample.getByRole("button", { name: "Upload file" }), "calls.json", JSON.stringify(rows));
  await expect(sample).toContainText("3,000 rows of calls.json");
  await button(page, "Test").click();

  const everything = grid(page, "Results of everything");
  await everything.press("ControlOrMeta+End");
  await expect(everything.getByRole("row", { selected: true })).toHaveText("30002999last");
  expect(await everything.getByRole("row").count()).toBeLessThan(100);
  await page.getByRole("tab", { name: "few" }).click();
  await expect(grid(page, "Results of few").getByRole("gridcell")).toHaveText(["0", "1"]);

  await upload(page, sample.getByRole("button", { name: "Upload file" }), "calls.json", '{"n": -7}');
  await expect(page.getByText("Changed since this test")).toBeVisible();
  await button(page, "Rerun").click();
  await expect(grid(page, "Results of few").getByRole("gridcell")).toHaveText(["-7"]);

  await page.getByRole("tab", { name: "Plan" }).click();
  await expect(page.getByRole("region", { name: "Query plan" }).getByRole("listitem")).toContainText([
    "Scan",
    "Filter",
  ]);
  await expectAccessible(page);
});
