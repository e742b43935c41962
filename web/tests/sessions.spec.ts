import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { tile } from "./designer.ts";
import { expect, expectAccessible, test } from "./fixture.ts";

function flow(step: string) {
  return `penstock: 1
inputs:
  logs: {type: file, path: logs.jsonl}
steps:
  step: {from: logs, ${step}}
outputs:
  alerts: {type: file, from: step, path: alerts.jsonl}
`;
}

const lines = [
  '{"id":9007199254740993,"severity":1,"text":"<b>disk</b> failed"}',
  '{"id":2,"severity":6,"text":"all is well"}',
  '{"id":3,"severity":2,"text":"fan stopped"}',
];

function queue(page: Page, name: string) {
  return page.getByRole("button", { name: `Queue from ${name}` });
}

test("rows are stepped through a flow, and looked at on the way", async ({ page, server, openDraft, writeFile }) => {
  writeFile("logs.jsonl", [...lines, "broken"].join("\n"));
  await openDraft(flow("type: filter, where: severity <= 2"));
  await page.getByRole("button", { name: "Start test session" }).click();
  await expect(page.getByRole("group", { name: "Test of logs" })).toContainText("Stopped");

  await page.getByRole("switch", { name: "Run logs" }).click();
  await expect(page.getByRole("group", { name: "Test of logs" })).toContainText("4 in, 3 out");
  await page.getByRole("button", { name: "Problems of logs" }).click();
  await expect(page.getByRole("dialog")).toContainText("1 row rejected");
  await page.keyboard.press("Escape");
  await expectAccessible(page);

  await queue(page, "logs to step: 3 rows").click();
  const list = page.getByRole("dialog", { name: "Queue from logs to step" });
  await expect(list.getByRole("region", { name: "Record" })).toContainText("9007199254740993");
  await expect(list.getByRole("region", { name: "Record" })).toContainText("<b>disk</b> failed");
  await list.getByRole("button", { name: "View row 2" }).click();
  await expect(list.getByRole("region", { name: "Record" })).toContainText("all is well");
  await expect(list.getByRole("region", { name: "Attributes" })).toContainText("logs.jsonl");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await tile(page, "step").click({ button: "right" });
  await page.getByRole("menuitem", { name: "Start", exact: true }).click();
  await expect(queue(page, "step to alerts: 2 rows")).toBeVisible();
  await page.getByRole("button", { name: "Start all stages" }).click();
  await expect(page.getByRole("group", { name: "Test of alerts" })).toContainText("Finished");
  expect(readFileSync(join(server.files, "alerts.jsonl"), "utf8")).toBe(`${lines[0]}\n${lines[2]}\n`);

  await page.getByRole("button", { name: "End test session" }).click();
  await page.getByRole("button", { name: "End", exact: true }).click();
  await expect(page.getByRole("button", { name: "Start test session" })).toBeVisible();
  await expect(page.getByRole("switch", { name: "Run logs" })).toBeHidden();
});

test("a queue ahead of a mask is shown on request, and can be emptied", async ({ page, openDraft, writeFile }) => {
  writeFile("logs.jsonl", lines.join("\n"));
  await openDraft(flow("type: mask, fields: [text]"));
  await page.getByRole("button", { name: "Start test session" }).click();
  await page.getByRole("switch", { name: "Run logs" }).click();
  await queue(page, "logs to step: 3 rows").click();
  const list = page.getByRole("dialog", { name: "Queue from logs to step" });
  await expect(list).toContainText("These rows are not masked yet");
  await list.getByRole("button", { name: "Show raw rows" }).click();
  await expect(list.getByRole("table", { name: "Queued rows" })).toContainText("fan stopped");

  await list.getByRole("button", { name: "Empty queue" }).click();
  await page.getByRole("button", { name: "Empty", exact: true }).click();
  await expect(list).toContainText("No rows are waiting here");
});
