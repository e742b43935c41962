// Ways around the side pane's forms, for any test that uses them.
import type { Locator, Page } from "@playwright/test";

import { tile } from "./designer.ts";

export function stagePane(page: Page): Locator {
  return page.getByRole("complementary", { name: "Stage settings" });
}

export async function openStage(page: Page, label: string): Promise<Locator> {
  await tile(page, label).press("Enter");
  return stagePane(page);
}

/** A text box, a picker or an expression editor. */
export function control(within: Locator, name: string): Locator {
  return within.getByLabel(name, { exact: true }).and(within.locator("input, textarea, [role=textbox]"));
}

/** An entry of a list or map, such as "Condition 1", or a row of the fields editor, such as "Field car.make". */
export function entry(within: Locator, name: string): Locator {
  return within.getByRole("group", { name, exact: true });
}

export async function choose(within: Locator, name: string, option: string): Promise<void> {
  await control(within, name).click();
  await within.page().getByRole("option", { name: option, exact: true }).click();
}

export async function press(within: Locator, button: string): Promise<void> {
  await within.getByRole("button", { name: button, exact: true }).click();
}

export async function openTab(within: Locator, name: string): Promise<void> {
  await within.getByRole("tab", { name, exact: true }).click();
}
