import type { Page } from "@playwright/test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

async function logOut(page: Page, user: string) {
  await button(page, `Account: ${user}`).click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await expect(page.getByRole("heading", { name: "Log in" })).toBeVisible();
}

test("an owner invites a viewer, who logs in by link and then by password", async ({ page, expectRefusal }) => {
  await page.goto("/w/default/settings?tab=server");
  await button(page, "New user").click();
  await page.getByRole("textbox", { name: "Name" }).fill("analyst");
  await button(page, "Create user").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();

  await page.goto(link);
  await page.getByLabel("New password").fill("a long password");
  expect(page.url()).not.toContain("code=");
  await button(page, "Set password").click();
  await page.getByRole("link", { name: "Drafts" }).click();
  await expect(page.getByText("No drafts yet")).toBeVisible();
  await expect(button(page, "New draft")).toBeHidden();

  expectRefusal(401);
  await logOut(page, "analyst");
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("has been used");
  await page.goto("/w/default/settings");
  await page.getByLabel("User name").fill("analyst");
  await page.getByLabel("Password").fill("a wrong password");
  await button(page, "Log in").click();
  await expect(page.getByRole("alert")).toContainText("is wrong");
  await expectAccessible(page);
  await page.getByLabel("Password").fill("a long password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("tab")).toHaveText(["Account", "Workspace"]);
});

test("a token works until it is revoked", async ({ page, server }) => {
  await page.goto("/w/default/settings");
  await button(page, "New token").click();
  await page.getByRole("textbox", { name: "Name" }).fill("reports");
  await button(page, "Create token").click();
  const headers = { Authorization: `Bearer ${await page.getByRole("textbox", { name: "Token" }).inputValue()}` };
  await button(page, "Done").click();
  const { workspaces } = await ok(server.api.GET("/api/account", { headers }));
  expect(workspaces).toEqual([{ name: "default", role: "viewer" }]);
  await expectAccessible(page);

  await button(page, "Revoke reports").click();
  await button(page, "Revoke").click();
  await expect(page.getByRole("row", { name: "reports" })).toBeHidden();
  expect((await server.api.GET("/api/account", { headers })).response.status).toBe(401);
});

test("an owner manages members, folders and workspaces", async ({ page, server }) => {
  await ok(server.api.POST("/api/users", { body: { name: "analyst" } }));
  await page.goto("/w/default/settings?tab=workspace");
  await button(page, "Add member").click();
  await page.getByRole("combobox", { name: "User" }).fill("ana");
  await page.getByRole("option", { name: "analyst" }).click();
  await button(page, "Add").click();
  await page.getByLabel("Role of analyst").selectOption("Editor");
  await expect
    .poll(() => ok(server.api.GET("/api/workspaces/{workspace}/members", { params: { path } })))
    .toEqual([{ user: "analyst", role: "editor" }]);

  const lake = mkdtempSync(`${tmpdir()}/penstock-lake-`);
  try {
    await button(page, "Allow a folder").click();
    await page.getByRole("textbox", { name: "Path" }).fill(lake);
    await button(page, "Allow").click();
    await expect(page.getByRole("row", { name: lake })).toContainText("Allowed by an owner");
  } finally {
    rmSync(lake, { recursive: true });
  }

  await page.getByRole("tab", { name: "Server" }).click();
  await button(page, "New workspace").click();
  await page.getByRole("textbox", { name: "Name" }).fill("sales");
  await button(page, "Create").click();
  await button(page, "Workspace: default").click();
  await page.getByRole("menuitem", { name: "sales" }).click();
  await expect(page).toHaveURL("/w/sales/drafts");

  await page.goto("/w/default/settings?tab=server");
  await button(page, "Delete sales").click();
  await expect(button(page, "Delete")).toBeDisabled();
  await page.getByLabel("Type its name to confirm").fill("sales");
  await button(page, "Delete").click();
  await expect(page.getByRole("table", { name: "Workspaces" }).getByRole("link")).toHaveText(["default"]);
});
