import type { Page } from "@playwright/test";
import { parse, stringify } from "yaml";

import type { Server } from "../scripts/server.ts";
import { expectSaved, showView } from "./designer.ts";
import { expect, expectAccessible, ok, path, test } from "./fixture.ts";
import { choose, control, entry, openStage, openTab, press } from "./forms.ts";

const trips = [
  { id: 1, city: "Oslo", miles: 3, card: "4111111111111111", car: { make: "Audi", year: 2020 } },
  { id: 2, city: "Rome", miles: 12, card: "5500005555555559", car: { make: "Fiat", year: 2018 } },
];

function flowWith(steps: object, more: object = {}): string {
  return stringify({ penstock: 1, inputs: { trips: { type: "file", path: "trips.jsonl" } }, steps, ...more });
}

async function savedText(page: Page, server: Server, draft: string): Promise<string> {
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expectSaved(page);
  const params = { path: { ...path, draft } };
  return (await ok(server.api.GET("/api/workspaces/{workspace}/drafts/{draft}", { params }))).text;
}

async function rowsOf(page: Page, server: Server, draft: string, stage: string): Promise<unknown[]> {
  await savedText(page, server, draft);
  const request = { params: { path: { ...path, draft } }, body: { stage, reveal: true } };
  const preview = await ok(server.api.POST("/api/workspaces/{workspace}/drafts/{draft}/preview", request));
  expect(preview.problems.filter(({ level }) => level === "error")).toEqual([]);
  return (preview.after[0]?.rows ?? []).map(({ json }): unknown => JSON.parse(json));
}

test.beforeEach(({ writeFile }) => void writeFile("trips.jsonl", trips.map((row) => JSON.stringify(row)).join("\n")));

test("every type of stage has a form, which opening leaves as it was", async ({ page, server, openDraft }) => {
  const { stages } = await ok(server.api.GET("/api/catalog"));
  // Inputs and outputs name no place, so that none is reached.
  const ofRole = (wanted: string) =>
    Object.fromEntries(
      stages
        .filter(({ role }) => role === wanted)
        .map(({ role, name, example }) => [
          `${name} ${role}`,
          { type: name, ...(role === "step" ? parse(example) : { fields: { id: "int" } }) },
        ]),
    );
  const text = stringify({ penstock: 1, inputs: ofRole("input"), steps: ofRole("step"), outputs: ofRole("output") });
  const id = await openDraft(text);
  for (const { name, role } of stages) {
    const pane = await openStage(page, `${name} ${role}`);
    await expect(control(pane, "Name").first()).toHaveValue(`${name} ${role}`);
    for (const tab of (await pane.getByRole("tab").all()).slice(1)) await tab.press("Enter");
  }
  expect(await savedText(page, server, id)).toBe(text);
});

test("steps are set up without code", async ({ page, server, openDraft }) => {
  const id = await openDraft(
    flowWith({
      long: { type: "filter", from: "trips" },
      masked: { type: "mask", from: "long" },
      tidy: { type: "manage_fields", from: "masked" },
      totals: { type: "group_by", from: "trips" },
      paired: { type: "join", from: ["tidy", "totals"] },
    }),
  );
  const pane = await openStage(page, "long");
  await press(pane, "Add condition");
  const condition = entry(pane, "Condition 1");
  await choose(condition, "Field", "miles");
  await control(condition, "Operator").click();
  await expect(page.getByRole("option", { name: "At most" })).toBeVisible();
  await expect(page.getByRole("option", { name: "Contains" })).toHaveCount(0);
  await page.getByRole("option", { name: "Greater than" }).click();
  await control(condition, "Value").pressSequentially("10.5");
  await expectAccessible(page);

  await openStage(page, "masked");
  await control(pane, "Fields to mask").fill("/card");
  await page.keyboard.press("Enter");
  await choose(pane, "Mask type", "Regular expression");
  await control(pane, "Regular expression").fill("(.*");
  await expect(control(pane, "Regular expression")).toHaveAttribute("aria-invalid", "true");
  await control(pane, "Regular expression").fill("(.*)([0-9]{4})");
  await control(pane, "Groups to show").pressSequentially("2,");

  await openStage(page, "tidy");
  await press(pane, "Add all fields");
  await press(pane, "Add rename");
  await choose(entry(pane, "Rename 1"), "Field", "city");
  await control(pane, "New name").pressSequentially("town");
  await choose(pane, "Fields to remove", "car");
  expect(await rowsOf(page, server, id, "tidy")).toEqual([
    { id: 2, town: "Rome", miles: 12, card: "xxxxxxxxxxxx5559" },
  ]);

  await openStage(page, "totals");
  await choose(pane, "Group by", "city");
  await press(pane, "Add aggregate");
  await choose(entry(pane, "Aggregate 1"), "Function", "Max");
  await choose(entry(pane, "Aggregate 1"), "Field", "car.year");
  await choose(pane, "Window type", "Hopping");
  await control(pane, "Hop").fill("1m");
  await choose(pane, "Window type", "Tumbling");
  await control(pane, "Size").fill("5");
  await page.getByRole("option", { name: "5 minutes" }).click();

  await openStage(page, "paired");
  await press(pane, "Add field pair");
  await choose(pane, "Left field", "town");
  await choose(pane, "Right field", "city");
  expect(await rowsOf(page, server, id, "paired")).toMatchObject([{ left_id: 2, right_max_year: 2018 }]);
  const { steps } = parse(await savedText(page, server, id));
  expect(steps.long.conditions).toEqual([{ field: "miles", op: "greater_than", value: 10.5 }]);
  expect(steps.totals.window).toEqual({ type: "tumbling", size: "5m" });
});

test("an input's fields are detected, added, renamed, retyped and removed", async ({ page, server, openDraft }) => {
  const id = await openDraft(flowWith({}));
  const pane = await openStage(page, "trips");
  await openTab(pane, "Fields");
  await press(pane, "Autodetect fields");
  await expect(control(entry(pane, "Field miles"), "Type")).toHaveValue("Int");
  await choose(entry(pane, "Field id"), "Type", "String");
  await press(pane, "Remove card");
  await press(pane, "Fields in car");
  await press(pane, "Remove car.year");
  await control(entry(pane, "Field car.make"), "Name").fill("brand");
  await page.keyboard.press("Enter");
  await control(entry(pane, "Field city"), "Name").fill("MILES");
  await page.keyboard.press("Enter");
  await expect(entry(pane, "Field city")).toContainText("That name is taken.");
  await press(pane, "Add field");
  await control(page.getByRole("dialog"), "Name").fill("driver");
  await page.keyboard.press("Enter");
  await expect(entry(pane, "Field driver")).toBeVisible();
  await expectAccessible(page);
  const [first] = await rowsOf(page, server, id, "trips");
  expect(first).toEqual({ id: "1", city: "Oslo", miles: 3, car: { brand: "Audi" }, driver: null });
});

test("values become parameters, and a secret stays out of the flow", async ({ page, server, openDraft }) => {
  const steps = { hashed: { type: "mask", from: "trips", fields: ["card"] } };
  const id = await openDraft(flowWith(steps, { parameters: { region: {} } }));
  const pane = await openStage(page, "hashed");
  await choose(pane, "Mask type", "Hash");
  await control(pane, "Key").fill("planted-secret");
  await page.keyboard.press("Enter");
  await expect(control(pane, "Key")).toHaveAttribute("placeholder", /^Stored/);
  await expect(control(pane, "Key")).toHaveValue("");

  await openStage(page, "trips");
  await press(pane, "Actions for Path");
  await page.getByRole("menuitem", { name: "Convert to parameter" }).click();
  await press(page.getByRole("dialog"), "Convert");
  await expect(control(pane, "Path")).toHaveValue("${path}");
  await press(pane, "Go to parameter path");
  const parameters = page.getByRole("complementary", { name: "Parameters" });
  await expect(control(entry(parameters, "Parameter path"), "Value")).toBeFocused();
  await expect(entry(parameters, "Parameter path")).toContainText("trips › path");
  await expectAccessible(page);

  await parameters.getByRole("checkbox", { name: "No value set (1)" }).check();
  await control(parameters, "Value").fill("north");
  await press(parameters, "Apply changes");
  await expect(parameters).toContainText("Every parameter has a value.");

  const text = await savedText(page, server, id);
  expect(text).not.toContain("planted-secret");
  expect(parse(text).parameters).toEqual({
    region: {},
    hashed_key: { sensitive: true },
    path: { default: "trips.jsonl" },
  });
  expect(await rowsOf(page, server, id, "hashed")).toMatchObject(
    trips.map(() => ({ card: expect.stringMatching(/^[\da-f]{64}$/) })),
  );
});

test("expressions are completed in the flow's language, and built in a dialog", async ({ page, server, openDraft }) => {
  const id = await openDraft(
    flowWith({ more: { type: "derive", from: "trips" }, sorted: { type: "sort", from: "more" } }),
  );
  await page.getByRole("button", { name: "Flow options" }).click();
  await choose(page.getByRole("complementary"), "Expression language", "Data flow");
  const pane = await openStage(page, "more");
  await press(pane, "Add column");
  await page.keyboard.type("twice");
  await press(pane, "Expand Expression");
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("searchbox").fill("multiply");
  await dialog.getByRole("button", { name: /^multiply\(/ }).click();
  await press(dialog, "miles int");
  await page.keyboard.type(", toInte");
  await page.getByRole("option", { name: /^toInteger/ }).click();
  await page.keyboard.type("'2'");
  await expectAccessible(page);
  await press(dialog, "Done");
  await expect(control(pane, "Expression")).toHaveText("multiply(miles, toInteger('2'))");

  await openStage(page, "sorted");
  await press(pane, "Add sort key");
  await page.keyboard.type("twice");
  await choose(pane, "Direction", "Descending");
  expect(await rowsOf(page, server, id, "sorted")).toMatchObject([{ twice: 24 }, { twice: 6 }]);
});

test("the SQL editor completes fields, and marks an error's characters", async ({ page, server, openDraft }) => {
  const id = await openDraft(flowWith({ report: { type: "sql", from: { rides: "trips" } } }));
  await showView(page, "SQL");
  await expect(page.getByRole("region", { name: "Inputs of the query" })).toContainText("miles");
  const query = page.getByRole("textbox", { name: "Query" });
  await query.fill("SELECT '🚕' AS icon,\n  NOSUCH(id) FROM rides");
  await expect(query.locator(".cm-lintRange-error")).toHaveText(/^NOSUCH/);
  await expect(page.getByRole("status", { name: "Problems of the query" })).toContainText("NOSUCH");
  await expectAccessible(page);

  await query.fill("SELECT id INTO fiats FROM rides r WHERE ");
  await page.keyboard.type("r.car.");
  await page.getByRole("option", { name: /^make/ }).click();
  await page.keyboard.type(" = 'Fiat'");
  await expect(page.getByRole("region", { name: "Outputs of the query" })).toContainText("fiats");
  expect(await rowsOf(page, server, id, "report")).toEqual([{ id: 2 }]);
});

test("a renamed route keeps its readers, and the rest of the text stays", async ({ page, server, openDraft }) => {
  const text = `penstock: 1
inputs:
  trips: {type: file, path: trips.jsonl}
steps:
  split:
    type: route
    from: trips
    routes:
      long: miles > 10.50 # by the tariff
outputs:
  report: {type: file, from: split.long, path: long.csv}
`;
  const id = await openDraft(text);
  const route = entry(await openStage(page, "split"), "Route 1");
  await control(route, "Name").fill("far");
  expect(await savedText(page, server, id)).toBe(text.replace("long:", "far:").replace("split.long", "split.far"));
});
