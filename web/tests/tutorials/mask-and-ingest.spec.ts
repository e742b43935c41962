// Taxi trips from CSV to a lake of rolled files, with their card numbers masked.
import type { Page } from "@playwright/test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { ribbonItem, tile } from "../designer.ts";
import { expect, expectAccessible, penstock, test } from "../fixture.ts";
import { choose, control, entry, openStage, openTab, press } from "../forms.ts";
import { createFolderConnection, download, parseCsv, upload } from "./files.ts";
import { addTile, goTo, jobBar, nameNewTile, newCanvas, parseLines, start, stop } from "./steps.ts";

const [origin, masker, destination] = ["Read CSV from Local Directory", "Mask Card Number", "Send to the lake"];
const hourMs = 3_600_000;

const masked = (card = "") => card.slice(-4).padStart(card.length, "x");
const hourOf = (time: number) => new Date(time).toISOString().slice(0, 13).replace("T", "-");

/** The names of a folder's files, the largest first, and their text. */
function filesIn(folder: string) {
  return readdirSync(folder)
    .map((name) => ({ name, text: readFileSync(join(folder, name), "utf8") }))
    .sort((first, second) => second.text.length - first.text.length);
}

/** Rows go to the folder of the hour in which they are read, so a run must not straddle two. */
async function startWithinAnHour(page: Page): Promise<string[]> {
  await expect.poll(() => Date.now() % hourMs, { timeout: 60_000 }).toBeLessThan(hourMs - 30_000);
  const before = Date.now();
  await start(page);
  await expect(jobBar(page)).toContainText("5,386 in, 5,386 out");
  return [hourOf(before), hourOf(Date.now())];
}

test("card numbers are masked on the way to rolled JSON files, and by a copy to CSV", async ({
  page,
  server,
  writeFile,
}) => {
  test.slow();
  const source = penstock("generate", "taxi", "--rows", "5386");
  const trips = parseCsv(source);
  const expected = trips.map((trip) => ({ ...trip, credit_card: masked(trip.credit_card) }));
  const paid = trips.findIndex((trip) => trip.credit_card);
  const card = trips[paid]?.credit_card ?? "";
  expect(trips.map((trip) => trip.credit_card)).toContain("");
  await upload(page, "incoming", "nyc_taxi_data.csv", source);
  writeFile("incoming/other.csv", "credit_card\n1234\n");

  await test.step("read a folder", async () => {
    await newCanvas(page, "Taxi ingest");
    await (await ribbonItem(page, "Inputs", "Files input")).click();
    const pane = await nameNewTile(page, origin);
    await press(pane, "Browse files");
    await press(page.getByRole("dialog"), "incoming");
    await press(page.getByRole("dialog"), "Use this folder");
    await control(pane, "File name pattern").fill("nyc_taxi_data.csv");
    await pane.getByText("Live", { exact: true }).click();
    await openTab(pane, "Data format");
    await choose(pane, "Format", "CSV");
    await expect(pane.getByRole("switch", { name: "First row is a header" })).toBeChecked();
  });

  await test.step("mask, and see a record before and after", async () => {
    const pane = await addTile(page, origin, "Mask", masker);
    await control(pane, "Fields to mask").fill("/credit_card");
    await page.keyboard.press("Enter");
    await choose(pane, "Mask type", "Regular expression");
    await control(pane, "Regular expression").fill("(.*)([0-9]{4})");
    await control(pane, "Groups to show").fill("2");
    await page.keyboard.press("Enter");
    const cell = page.getByRole("grid", { name: "Rows after" }).getByRole("gridcell", { name: masked(card) });
    await expect(cell).toBeVisible();
    await expect(page.locator("body")).not.toContainText(card);
    await page.getByRole("button", { name: "Show raw rows" }).click();
    await expect(page.getByRole("grid", { name: "Rows before" })).toContainText(card);
    await cell.dblclick();
    const field = page.getByRole("region", { name: "Record details" }).getByRole("row", { name: "credit_card" });
    await expect(field).toContainText(new RegExp(`${card}.*${masked(card)}`));
    await expect(field).toBeInViewport();
    await expectAccessible(page);
  });

  await test.step("write to a shared connection", async () => {
    const pane = await addTile(page, masker, "Files output", destination);
    await press(pane, "New connection");
    await createFolderConnection(page, "lake", "lake");
    await control(pane, "Path").fill("taxi/{datetime:yyyy-MM-dd-HH}/");
    await control(pane, "Max records in a file").fill("5000");
    await choose(pane, "Error records", "Drop");
    await openTab(pane, "Data format");
    await choose(pane, "Format", "JSON");
    await openTab(pane, "Advanced");
    await control(pane, "Max age").fill("1h");
    await press(pane, "Test connection");
    await expect(pane).toContainText("can be written");
  });

  await test.step("run, and see the open file renamed by Stop", async () => {
    const hours = await startWithinAnHour(page);
    await expect(jobBar(page)).toContainText("Running");
    await jobBar(page).getByRole("link", { name: "View output" }).click();
    await page.getByRole("button", { name: new RegExp(`^(${hours.join("|")})$`) }).click();
    const rows = page.getByRole("table", { name: "Files" }).getByRole("row", { name: /\.json/ });
    await expect(rows).toHaveText([/^_tmp_.*Open/, /^(?!_tmp_)/]);

    const designer = await page.context().newPage();
    await designer.goto("/w/default/drafts");
    await designer.getByRole("link", { name: "Taxi ingest" }).click();
    await stop(designer);
    await designer.close();
    await expect(rows).toHaveText([/^(?!_tmp_)/, /^(?!_tmp_)/]);

    const [hour = "", ...others] = readdirSync(join(server.files, "lake/taxi"));
    expect(others).toEqual([]);
    const files = filesIn(join(server.files, "lake/taxi", hour));
    const written = files.map(({ text }) => parseLines(text));
    expect(written.map(({ length }) => length)).toEqual([5000, 386]);
    expect(written.flat()).toEqual(expected.map((trip) => ({ ...trip, credit_card: trip.credit_card || null })));
    await page.getByRole("button", { name: files[0]?.name, exact: true }).click();
    await expect(page.getByRole("region", { name: "Text of the file" })).toContainText(`"${masked(card)}"`);
  });

  await test.step("duplicate the draft, and swap its destination", async () => {
    await goTo(page, "Drafts");
    await page.getByRole("link", { name: "Taxi ingest" }).click();
    await page.getByRole("button", { name: "Actions for this draft" }).click();
    await page.getByRole("menuitem", { name: "Duplicate" }).click();
    await control(page.getByRole("dialog"), "Name").fill("Taxi to CSV");
    await press(page.getByRole("dialog"), "Duplicate");
    await expect(page.getByRole("heading", { name: "Taxi to CSV" })).toBeVisible();
    await tile(page, destination).click({ button: "right" });
    await page.getByRole("menuitem", { name: "Delete" }).click();
    const pane = await addTile(page, masker, "Files output", "Send as CSV");
    await choose(pane, "Connection", "lake");
    await control(pane, "Path").fill("csv/");
    await openTab(pane, "Data format");
    await choose(pane, "Format", "CSV");
    await openTab(pane, "Advanced");
    await control(pane, "Max age").fill("1h");
    await start(page);
    await expect(jobBar(page)).toContainText("5,386 in, 5,386 out");
    await stop(page);
    expect(filesIn(join(server.files, "lake/csv")).map(({ text }) => parseCsv(text))).toEqual([expected]);

    await goTo(page, "Connections");
    await expect(page.getByRole("region", { name: "Used by" }).getByRole("link")).toHaveText([
      "Taxi ingest",
      "Taxi to CSV",
    ]);
  });
});

test("error records go to a file and a queue, or are discarded", async ({ page, server, writeFile }) => {
  writeFile("fares.csv", "trip,fare\na,12\nb,free\nc,7\nd,9\n");
  const written = (name: string) => parseLines(readFileSync(join(server.files, name), "utf8"));
  const good = [
    { trip: "a", fare: 12 },
    { trip: "c", fare: 7 },
    { trip: "d", fare: 9 },
  ];
  await newCanvas(page, "Fares");
  await (await ribbonItem(page, "Inputs", "Files input")).click();
  const pane = await nameNewTile(page, "fares");
  await control(pane, "Path").fill("fares.csv");
  await addTile(page, "fares", "Files output", "lake");
  await control(pane, "Path").fill("good.jsonl");
  await openTab(pane, "Fields");
  await choose(entry(pane, "Field fare"), "Type", "Int");

  await (await ribbonItem(page, "Row modifiers", "Rejected rows")).click();
  await nameNewTile(page, "errors");
  await addTile(page, "errors", "Files output", "error file");
  await control(pane, "Path").fill("errors.jsonl");
  await addTile(page, "errors", "Hub output", "error queue");
  await control(pane, "Topic").fill("errors");
  await start(page);
  await expect(jobBar(page)).toContainText("Finished");
  await expect(jobBar(page)).toContainText("1 rejected");
  expect(written("good.jsonl")).toEqual(good);
  expect(written("errors.jsonl")).toMatchObject([{ stage: "lake", raw: "b,free" }]);
  await page.getByRole("tab", { name: "Runtime errors" }).click();
  expect((await download(page.getByRole("link", { name: "Download rejected rows" }))).text).toContain("b,free");

  await openStage(page, "lake");
  await control(pane, "Path").fill("kept.jsonl");
  await choose(pane, "Error records", "Drop");
  await start(page);
  await expect(jobBar(page)).toContainText("4 in, 3 out, 1 dropped");
  await expect(jobBar(page)).toContainText("Finished");
  expect(written("kept.jsonl")).toEqual(good);
  expect(written("errors.jsonl")).toEqual([]);

  await goTo(page, "Hubs");
  await expect(page.getByRole("grid").getByRole("gridcell", { name: "b,free" })).toHaveCount(1);
});
