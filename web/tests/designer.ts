// Ways around the designer, for any test that uses it.
import type { Locator, Page } from "@playwright/test";

import { expect } from "./fixture.ts";

export function canvas(page: Page): Locator {
  return page.getByRole("region", { name: "Canvas" });
}

export function tile(page: Page, label: string): Locator {
  return canvas(page).getByRole("group", { name: label, exact: true });
}

export function connector(page: Page, from: string, to: string): Locator {
  return canvas(page).getByRole("group", { name: `Connector from ${from} to ${to}`, exact: true });
}

/** Opens a group of the ribbon, and gives its entry for a type of stage. */
export async function ribbonItem(page: Page, group: string, type: string): Promise<Locator> {
  await page.getByRole("group", { name: "Ribbon" }).getByRole("button", { name: group, exact: true }).click();
  return page.getByRole("menuitem", { name: type, exact: true });
}

/** `label` is a tile's, or "LABEL (OUTPUT)" for one of its named outputs. */
export async function addAfter(page: Page, label: string, type: string): Promise<void> {
  await page.getByRole("button", { name: `Add after ${label}`, exact: true }).click();
  await page.getByRole("option", { name: type, exact: true }).click();
}

export async function showView(page: Page, view: "Canvas" | "SQL" | "YAML"): Promise<void> {
  await page.getByRole("radio", { name: view, exact: true }).check();
}

export async function expectSaved(page: Page): Promise<void> {
  await expect(page.getByRole("status", { name: "Save status" })).toHaveText("Saved");
}
