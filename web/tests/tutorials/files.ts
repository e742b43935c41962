// What the tutorials about files share: resources, uploads and downloads, and CSV read without the product's help.
import type { Locator, Page } from "@playwright/test";
import { readFileSync } from "node:fs";

import { expect } from "../fixture.ts";
import { control, press } from "../forms.ts";

export function parseCsv(text: string): Record<string, string>[] {
  const lines: string[][] = [[]];
  for (const [, quoted, bare = "", end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n)/gy)) {
    lines.at(-1)?.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ",") lines.push([]);
  }
  const [names = [], ...rows] = lines.slice(0, -1);
  return rows.map((cells) => Object.fromEntries(cells.map((cell, index) => [names[index] ?? "", cell])));
}

/** Into a new folder of the workspace. */
export async function upload(page: Page, folder: string, name: string, text: string): Promise<void> {
  await page.goto("/w/default/files");
  await page.getByRole("button", { name: "New folder" }).click();
  await control(page.getByRole("dialog"), "Name").fill(folder);
  await press(page.getByRole("dialog"), "Create");
  await expect(page.getByRole("navigation", { name: "Folder" })).toContainText(folder.split("/").at(-1) ?? "");
  await page.getByLabel("Files to upload").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
  await expect(page.getByRole("region", { name: "File preview" })).toContainText(name);
}

/** Fills and submits the dialog of a new connection. */
export async function createFolderConnection(page: Page, name: string, folder: string): Promise<void> {
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox", { name: "Name", exact: true }).fill(name);
  await control(dialog, "Folder").fill(folder);
  await press(dialog, "Create");
  await expect(dialog).toBeHidden();
}

export async function download(link: Locator): Promise<{ name: string; text: string }> {
  const [file] = await Promise.all([link.page().waitForEvent("download"), link.click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}
