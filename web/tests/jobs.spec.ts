import type { Page } from "@playwright/test";
import { appendFileSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { showView, tile } from "./designer.ts";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";

const bounded = `penstock: 1
inputs:
  products: {type: file, path: products.csv, fields: {price: int}}
steps:
  sorted: {type: sql, from: products, query: "SELECT name, price FROM products ORDER BY price DESC"}
outputs:
  report: {type: file, from: sorted, path: out/Product.csv}
`;

const live = `penstock: 1
inputs:
  numbers: {type: file, path: first.jsonl, follow: true}
outputs:
  lake: {type: file, from: numbers, path: out/}
`;

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const summary = (page: Page) => page.getByRole("group", { name: "Job", exact: true });
const confirm = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true }).click();

async function editText(page: Page, text: string) {
  await showView(page, "YAML");
  await page.getByRole("textbox", { name: "Flow YAML" }).fill(text);
}

test("a bounded flow is started, and its job shows what each stage did", async ({ page, openDraft, writeFile }) => {
  writeFile("products.csv", "name,price\npen,2\nink,9\npad,none\n");
  await openDraft(bounded.replace("DESC", "DOWN"), "Products");
  await expect(button(page, "Start")).toBeDisabled();
  await expect(button(page, "Start")).toHaveAccessibleDescription(/^sorted: /);
  await editText(page, bounded);
  await button(page, "Start").click();
  await page.getByRole("textbox", { name: "Cores" }).fill("1");
  await expectAccessible(page);
  await confirm(page, "Start");
  await expect(summary(page)).toContainText("Finished");
  await expect(summary(page)).toContainText("3 in, 2 out, 1 rejected");

  await page.getByRole("tab", { name: "Runtime errors" }).click();
  await expect(page.getByRole("table", { name: "Runtime errors" })).toContainText("First at line 4 of products.csv");
  await page.getByRole("combobox", { name: "Time span" }).selectOption("Last hour");
  await page.getByRole("combobox", { name: "Level" }).selectOption("Critical");
  await expect(page.getByText("None match these filters.")).toBeVisible();

  await summary(page).getByRole("link", { name: "Open metrics" }).click();
  await expect(page.getByRole("group", { name: "Rows written" })).toHaveText("Rows written2");
  await button(page, "sorted").click();
  await expect(page.getByRole("group", { name: "Details of sorted" })).toContainText(/name.*price.*Sorted/);
  await expectAccessible(page);
  await page.getByRole("group", { name: "Files written" }).getByRole("link", { name: "out/Product.csv" }).click();
  await expect(page.getByRole("region", { name: "Text of the file" })).toHaveText("name,price ink,9 pen,2");
});

test("a live job is stopped, edited with consent, listed and deleted", async ({ page, openDraft, writeFile }) => {
  const first = writeFile("first.jsonl", '{"n":1}\n');
  writeFile("second.jsonl", '{"n":7}\n');
  await openDraft(live, "Numbers");
  await button(page, "Start").click();
  await page.getByRole("radio", { name: "From the beginning" }).check();
  await page.getByRole("combobox", { name: "Output error policy" }).selectOption("Drop");
  await confirm(page, "Start");
  appendFileSync(first, '{"n":2}\n');
  await expect(summary(page)).toContainText("2 in, 2 out");
  await editText(page, live.replace("first", "second"));
  await expect(summary(page)).toContainText("Draft changed");
  await button(page, "Stop").click();

  await button(page, "Start").click();
  await expect(page.getByRole("radio", { name: "When last stopped" })).toBeChecked();
  await expect(page.getByRole("combobox", { name: "Output error policy" })).toHaveValue("drop");
  await confirm(page, "Start");
  await expect(page.getByRole("dialog")).toContainText("'numbers' would lose how far it has read");
  await confirm(page, "Discard state and start");
  await expect(summary(page)).toContainText("1 in, 1 out");
  await summary(page).getByRole("link", { name: "View output" }).click();
  await expect(page.getByRole("row", { name: /_tmp_.*Open/ })).toBeVisible();

  await page.getByRole("link", { name: "Jobs" }).click();
  const row = page.getByRole("row", { name: "Numbers" });
  await expect(row).toContainText("Running");
  await expectAccessible(page);
  await row.getByRole("button", { name: "Stop" }).click();
  await expect(row).toContainText("Stopped");
  await page.getByRole("searchbox", { name: "Filter by name" }).fill("other");
  await expect(page.getByText("No job matches")).toBeVisible();
  await page.getByRole("searchbox", { name: "Filter by name" }).fill("num");
  await row.getByRole("link", { name: "Numbers" }).click();
  await expect(page.getByRole("heading", { name: "Numbers" })).toBeVisible();
  await button(page, "Actions for Numbers").click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await confirm(page, "Delete");
  await expect(page.getByText("No jobs yet")).toBeVisible();
});

test("Start runs no version but the one on show", async ({ page, server, openDraft, writeFile, expectRefusal }) => {
  writeFile("products.csv", "name,price\npen,2\nink,9\n");
  const params = { path: { ...path, draft: await openDraft(bounded) } };
  const route = "/api/workspaces/{workspace}/drafts/{draft}";
  const { revision } = await ok(server.api.GET(route, { params }));
  await button(page, "Start").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await ok(server.api.PUT(route, { params, body: { revision, text: bounded.replace("Product", "Theirs") } }));
  expectRefusal(409);
  await confirm(page, "Start");
  await expect(page.getByRole("dialog")).toContainText("has saved this draft since you opened it");
  await confirm(page, "Cancel");

  await button(page, "Start").click();
  await button(page, "Load their version").click();
  await expect(tile(page, "report")).toContainText("Theirs.csv");
  expect(existsSync(join(server.files, "out"))).toBe(false);
  await button(page, "Start").click();
  await confirm(page, "Start");
  await expect(summary(page)).toContainText("Finished");
  expect(readdirSync(join(server.files, "out"))).toEqual(["Theirs.csv"]);
});
