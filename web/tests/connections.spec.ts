import type { Page } from "@playwright/test";

import { tile } from "./designer.ts";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";

async function choose(page: Page, label: string, option: string) {
  await page.getByRole("dialog").getByRole("combobox", { name: label, exact: true }).click();
  await page.getByRole("option", { name: option, exact: true }).click();
}

test("a connection and a dataset are made, tested, disabled and deleted", async ({ page, writeFile }) => {
  writeFile("lake/sales.csv", "total\n1\n");
  await page.goto("/w/default/connections");
  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "New connection" }).click();
  await dialog.getByRole("textbox", { name: "Name" }).fill("lake");
  await dialog.getByRole("textbox", { name: "Folder" }).fill("lake");
  await dialog.getByRole("button", { name: "Test connection" }).click();
  await expect(dialog.getByText("'lake/' can be read, and holds 1 item.")).toBeVisible();
  await dialog.getByRole("button", { name: "Create" }).click();

  await page.getByRole("button", { name: "New", exact: true }).click();
  await page.getByRole("menuitem", { name: "Dataset" }).click();
  await dialog.getByRole("textbox", { name: "Name", exact: true }).fill("sales");
  await choose(page, "Connection", "lake");
  await dialog.getByRole("textbox", { name: "Path" }).fill("sales.csv");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("link", { name: "Process data" })).toHaveAttribute(
    "href",
    "/w/default/gallery?dataset=sales",
  );
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("'lake/sales.csv' can be read")).toBeVisible();
  await expectAccessible(page);

  const tree = page.getByRole("navigation", { name: "Resources" });
  await tree.getByRole("link", { name: "lake" }).click();
  await page.getByRole("button", { name: "Actions for lake" }).click();
  await expect(page.getByRole("menuitem", { name: "Delete" })).toBeDisabled();
  await page.getByRole("menuitem", { name: "Disable with" }).click();
  await expect(tree.getByText("Disabled")).toHaveCount(2);
  await page.getByRole("button", { name: "Enable", exact: true }).click();
  await expect(tree.getByText("Disabled")).toHaveCount(1);

  await page.getByRole("region", { name: "Used by" }).getByRole("link", { name: "sales" }).click();
  await page.getByRole("button", { name: "Actions for sales" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(tree.getByRole("link")).toHaveCount(1);
});

test("a stored password is never shown, and is asked for when the address changes", async ({
  page,
  server,
  expectRefusal,
}) => {
  const options = { url: "http://127.0.0.1:8081", user: "u", password: "hidden" };
  const body = { name: "schemas", kind: "registry" as const, options };
  await ok(server.api.POST("/api/workspaces/{workspace}/resources", { params: { path }, body }));
  await page.goto("/w/default/connections");
  const password = page.getByPlaceholder("Stored. Type to replace it");
  await expect(password).toHaveValue("");
  await page.getByRole("textbox", { name: "URL" }).fill("http://127.0.0.1:8082");
  expectRefusal(422);
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("Give 'password' again");
  await password.fill("another");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Saved schemas")).toBeVisible();
  await expect(password).toHaveValue("");
});

test("a stage picks a topic, makes a connection and is tested", async ({ page, server, openDraft }) => {
  await ok(server.api.POST("/api/workspaces/{workspace}/topics", { params: { path }, body: { name: "calls" } }));
  await openDraft(
    "penstock: 1\ninputs:\n  events: {type: hub}\noutputs:\n  copy: {type: file, from: events, path: a.csv}\n",
  );
  await tile(page, "events").click();
  await page.getByRole("combobox", { name: "Topic" }).click();
  await page.getByRole("option", { name: "calls" }).click();
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The hub has 1 topic.")).toBeVisible();

  await tile(page, "copy").click();
  await expect(page.getByRole("textbox", { name: "Path" })).toHaveValue("a.csv");
  await page.getByRole("button", { name: "New connection" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("textbox", { name: "Name" }).fill("lake");
  await dialog.getByRole("textbox", { name: "Folder" }).fill("lake");
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("combobox", { name: "Connection" })).toHaveValue("lake");
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("'lake/a.csv' can be written.")).toBeVisible();
  await page.getByRole("button", { name: "Edit connection lake" }).click();
  await expect(dialog.getByRole("textbox", { name: "Folder" })).toHaveValue("lake");
});
