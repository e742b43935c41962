// The clicks that every tutorial needs: from an empty canvas, tile by tile, to a job.
import type { Locator, Page } from "@playwright/test";

import { addAfter, tile } from "../designer.ts";
import { expect } from "../fixture.ts";
import { control, press, stagePane } from "../forms.ts";

export function parseLines<Parsed = Record<string, unknown>>(text: string): Parsed[] {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line) as Parsed);
}

export async function newCanvas(page: Page, name: string): Promise<void> {
  await page.goto("/w/default/drafts");
  await page.getByRole("button", { name: "New draft" }).click();
  await control(page.getByRole("dialog"), "Name").fill(name);
  await press(page.getByRole("dialog"), "Create draft");
}

/** Renames the tile that was just added, once it has taken the focus. */
export async function nameNewTile(page: Page, name: string): Promise<Locator> {
  await expect(page.locator(".react-flow__node[aria-current=true]")).toBeFocused();
  const pane = stagePane(page);
  await control(pane, "Name").first().fill(name);
  await page.keyboard.press("Enter");
  await expect(tile(page, name)).toBeAttached();
  return pane;
}

export async function addTile(page: Page, after: string, type: string, name: string): Promise<Locator> {
  if ((await tile(page, after).getAttribute("aria-current")) !== "true") await page.getByLabel("Fit to view").click();
  await addAfter(page, after, type);
  const pane = await nameNewTile(page, name);
  // From here on, Start is enabled only by a check that has seen this output set up.
  if (type.endsWith("output")) await expect(tile(page, name)).toContainText("Set-up required");
  return pane;
}

export function jobBar(page: Page): Locator {
  return page.getByRole("group", { name: "Job", exact: true });
}

export async function start(page: Page, setUp?: (dialog: Locator) => Promise<void>): Promise<void> {
  const dialog = page.getByRole("dialog");
  await press(page.getByRole("group", { name: "Ribbon" }), "Start");
  await setUp?.(dialog);
  await press(dialog, "Start");
  await expect(dialog).toBeHidden();
}

export async function stop(page: Page): Promise<void> {
  await press(page.getByRole("group", { name: "Ribbon" }), "Stop");
  await expect(jobBar(page)).toContainText("Stopped");
}

export async function goTo(page: Page, place: "Drafts" | "Jobs" | "Connections" | "Files" | "Hubs"): Promise<void> {
  await page.getByRole("link", { name: place, exact: true }).click();
  await expect(page.getByRole("heading", { name: place, level: 1 })).toBeVisible();
}
