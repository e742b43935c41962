import { readFileSync } from "node:fs";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";

test("the gallery is searched, and a template becomes a named draft with its sample", async ({ page, server }) => {
  await page.goto("/");
  await expect(page.getByRole("region", { name: "Tutorials" }).getByRole("article")).toHaveCount(5);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Use the dark theme" }).click();
  await page.getByRole("searchbox").fill("kafka filter to kafka");
  await expect(page.getByRole("heading", { level: 3 })).toHaveText(["Critical syslog events", "Kafka filter to Kafka"]);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Critical syslog events" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("Night watch");
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle(/Night watch/);
  await expect(page.getByText("Filter events").first()).toBeVisible();
  const topics = await ok(server.api.GET("/api/workspaces/{workspace}/topics", { params: { path } }));
  expect(topics).toMatchObject([{ topic: "sample-syslog", messages: 3000 }]);
});

test("Process data starts a template from a topic", async ({ page, server }) => {
  await ok(server.api.POST("/api/workspaces/{workspace}/topics", { params: { path }, body: { name: "orders" } }));
  await page.goto("/w/default/gallery?topic=orders");
  await expect(page.getByRole("article")).toHaveCount(3);
  await page.getByRole("button", { name: "Capture to Parquet" }).click();
  await page.getByRole("button", { name: "Create draft" }).click();
  await page.waitForURL(/drafts\/\w+/);
  const params = { path: { ...path, draft: page.url().replace(/.*\/(\w+).*/, "$1") } };
  const { text } = await ok(server.api.GET("/api/workspaces/{workspace}/drafts/{draft}", { params }));
  expect(text).toContain("topic: orders");
  expect(text).toContain("format: parquet");
});

test("drafts are created, imported, renamed, duplicated, exported and deleted", async ({ page }) => {
  const names = page.getByRole("table", { name: "Drafts" }).getByRole("link");
  const choose = async (draft: string, action: string) => {
    await page.getByRole("button", { name: `Actions for ${draft}`, exact: true }).click();
    await page.getByRole("menuitem", { name: action }).click();
  };
  const backToList = async () => {
    await page.waitForURL(/drafts\/\w+/);
    await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Drafts" }).click();
  };
  await page.goto("/w/default/drafts");
  await page.getByRole("button", { name: "New draft" }).click();
  await page.getByRole("radio", { name: "SQL job" }).check();
  await page.getByRole("textbox", { name: "Name" }).fill("<b>Query</b>");
  await page.keyboard.press("Enter");
  await backToList();

  const text = "# Kept as it is: é\npenstock:   1\n";
  await page.getByLabel("Flow file").setInputFiles({ name: "old.flow.yaml", mimeType: "", buffer: Buffer.from(text) });
  await backToList();
  await choose("old", "Rename");
  await page.getByRole("textbox", { name: "Name" }).fill("Orders");
  await page.keyboard.press("Enter");
  await choose("Orders", "Duplicate");
  await page.getByRole("button", { name: "Duplicate" }).click();
  await expect(names).toHaveText(["Orders copy", "Orders", "<b>Query</b>"]);
  await expectAccessible(page);

  const download = page.waitForEvent("download");
  await choose("Orders copy", "Export YAML");
  expect(readFileSync(await (await download).path(), "utf8")).toBe(text);

  await choose("Orders", "Delete");
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("searchbox").fill("orders");
  await expect(names).toHaveText(["Orders copy"]);
});
