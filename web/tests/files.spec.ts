import { readFileSync } from "node:fs";
import { join } from "node:path";

import { tile } from "./designer.ts";
import { expect, expectAccessible, test } from "./fixture.ts";

test("files are uploaded, previewed, downloaded and deleted", async ({ page, server, writeFile }) => {
  const dialog = page.getByRole("dialog");
  const upload = (text: string) =>
    page
      .getByLabel("Files to upload")
      .setInputFiles({ name: "a&b.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await page.goto("/w/default/files");
  await page.getByRole("button", { name: "New folder" }).click();
  await dialog.getByRole("textbox", { name: "Name" }).fill("lake");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("navigation", { name: "Folder" })).toContainText("lake");

  await upload("old\n");
  await expect(page.getByRole("region", { name: "Text of the file" })).toHaveText("old");
  await upload("tag\n<b>bold</b>\n");
  await dialog.getByRole("button", { name: "Replace" }).click();
  await expect(page.getByRole("region", { name: "Text of the file" })).toHaveText("tag <b>bold</b>");
  await page.getByRole("region", { name: "File preview" }).getByText("Table").click();
  await expect(page.getByRole("grid", { name: "Rows of the file" })).toContainText("<b>bold</b>");
  await expectAccessible(page);

  const downloading = page.waitForEvent("download");
  await page.getByRole("table", { name: "Files" }).getByRole("link", { name: "Download a&b.csv" }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toBe("a&b.csv");
  expect(readFileSync(await download.path(), "utf8")).toBe(readFileSync(join(server.files, "lake/a&b.csv"), "utf8"));

  writeFile("lake/arrived.jsonl", "{}\n");
  await expect(page.getByRole("button", { name: "arrived.jsonl", exact: true })).toBeVisible();
  await page.getByRole("button", { name: "Workspace files" }).click();
  await page.getByRole("button", { name: "Delete lake" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("This folder is empty")).toBeVisible();
});

test("a stage's path is picked, or filled with sample data", async ({ page, openDraft, writeFile }) => {
  writeFile("in/trips.csv", "miles\n3\n");
  await openDraft("penstock: 1\ninputs:\n  trips: {type: file}\n");
  await tile(page, "trips").click();
  const path = page.getByRole("textbox", { name: "Path", exact: true });
  const browse = page.getByRole("button", { name: "Browse files" }).first();

  await browse.click();
  await page.getByRole("button", { name: "in", exact: true }).click();
  await page.getByRole("button", { name: "Use this folder" }).click();
  await expect(path).toHaveValue("in/");
  await browse.click();
  await page.getByRole("button", { name: "trips.csv", exact: true }).click();
  await expect(path).toHaveValue("in/trips.csv");
  await browse.click();
  await page.getByRole("button", { name: "Generate sample data" }).click();
  await page.getByRole("combobox", { name: "Kind" }).selectOption("Taxi trips");
  await page.getByRole("button", { name: "Generate", exact: true }).click();
  await expect(path).toHaveValue("in/taxi.csv");
});
