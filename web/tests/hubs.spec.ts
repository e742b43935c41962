import { expect, expectAccessible, test } from "./fixture.ts";

test("a topic takes events from the page, and from a program until its key is revoked", async ({
  page,
  expectRefusal,
}) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/w/default/hubs");
  await expect(page.getByText("No topics yet")).toBeVisible();
  await page.getByRole("button", { name: "New topic" }).click();
  await dialog.getByLabel("Name").fill("doors");
  await dialog.getByLabel("Partitions").fill("2");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("link", { name: "Process data" })).toHaveAttribute(
    "href",
    "/w/default/gallery?topic=doors",
  );

  expectRefusal(422);
  await page.getByRole("button", { name: "Send events" }).click();
  await dialog.getByRole("textbox", { name: "Events" }).fill('{"id": 1}\n{"id": ');
  await dialog.getByRole("button", { name: "Send" }).click();
  await expect(dialog.getByRole("alert")).toContainText("event 2, on line 2");
  await dialog
    .getByRole("textbox", { name: "Events" })
    .fill('{"id": 1.50, "2024": ""}\n{"id": 9007199254740993, "2024": null, "at": {"site": "<b>Oslo</b>"}}');
  await dialog.getByRole("button", { name: "Send" }).click();

  const grid = page.getByRole("grid", { name: "Recent messages" });
  await expect(grid.getByRole("row").nth(1)).toHaveText(/^19007199254740993NULL\{"site": "<b>Oslo<\/b>"\}/);
  await expect(grid.getByRole("row").nth(2)).toHaveText(/^21\.50""–/);
  await expect(dialog).toBeHidden();
  await grid.press("ArrowDown");
  await grid.press("Enter");
  const message = page.getByRole("region", { name: "Message", exact: true });
  await expect(message.getByRole("row", { name: "site <b>Oslo</b> string" })).toBeVisible();
  await expectAccessible(page);
  await grid.press("ArrowDown");
  await expect(message.getByRole("row", { name: "id 1.50 float" })).toBeVisible();

  await page.getByRole("tab", { name: "Consumer groups" }).click();
  await page.getByRole("button", { name: "New group" }).click();
  await dialog.getByLabel("Name").fill("billing");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("row", { name: "billing 2 0 Never" })).toBeVisible();

  await page.getByRole("tab", { name: "Keys" }).click();
  await page.getByRole("button", { name: "New key" }).click();
  await dialog.getByLabel("Name").fill("sensor");
  await dialog.getByRole("button", { name: "Create" }).click();
  const secret = await dialog.getByLabel("Key", { exact: true }).inputValue();
  const url = await dialog.getByLabel("URL").inputValue();
  expect(await dialog.getByLabel("Command").inputValue()).toContain(`'${url}' -H "Authorization: Bearer ${secret}"`);
  await dialog.getByRole("button", { name: "Done" }).click();
  const send = async () =>
    (await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body: "{}" })).status;
  expect(await send()).toBe(200);
  await page.getByRole("button", { name: "Revoke sensor" }).click();
  await dialog.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByText("No keys")).toBeVisible();
  expect(await send()).toBe(401);

  await page.getByRole("button", { name: "Copy connection information" }).click();
  await expect(dialog.getByLabel("Command")).toHaveValue(/Bearer \$PENSTOCK_KEY/);
});

test("a generator fills a topic, which is then changed and deleted", async ({ page }) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/w/default/hubs");
  await page.getByRole("button", { name: "Start generator" }).click();
  await dialog.getByLabel("Records").fill("36000");
  await dialog.getByLabel("Per", { exact: true }).selectOption("hour");
  await dialog.getByLabel("Fraud probability").fill("0.5");
  await dialog.getByRole("button", { name: "Start" }).click();
  await expect(page.getByRole("columnheader", { name: "SwitchNum" })).toBeVisible();

  await page.getByRole("tab", { name: "Generators" }).click();
  await page
    .getByRole("row", { name: "Phone calls, 50% fraud 36,000 per hour Running" })
    .getByRole("button", { name: "Stop" })
    .click();
  await expect(page.getByText("No generators")).toBeVisible();

  await page.getByRole("button", { name: "Actions for calls" }).click();
  await page.getByRole("menuitem", { name: "Change retention" }).click();
  await dialog.getByRole("textbox", { name: "Retention" }).fill("12h");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("definition").filter({ hasText: "12h" })).toBeVisible();
  await page.getByRole("button", { name: "Actions for calls" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No topics yet")).toBeVisible();
});
