// Tutorial 2: SIM fraud is found in a stream of calls, with SQL.
import type { Locator, Page } from "@playwright/test";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { root, type Server } from "../../scripts/server.ts";
import { addAfter, ribbonItem, showView } from "../designer.ts";
import { expect, expectAccessible, ok, path, penstock, test } from "../fixture.ts";
import { choose, control, openTab, press, stagePane } from "../forms.ts";
import { download } from "./files.ts";
import { goTo, nameNewTile, newCanvas, parseLines } from "./steps.ts";

test.describe.configure({ timeout: 360_000 });

interface Call {
  CallRecTime: string;
  SwitchNum: string;
  CallingNum: string;
  CallingIMSI: string;
  CalledNum: string;
  CalledIMSI: string;
}

const projection = "SELECT CallRecTime, SwitchNum, CallingIMSI, CallingNum, CalledNum FROM CallStream";
const counts = `SELECT System.Timestamp as WindowEnd, SwitchNum, COUNT(*) as CallCount
FROM CallStream TIMESTAMP BY CallRecTime
GROUP BY TUMBLINGWINDOW(s, 5), SwitchNum`;
const fraud = `SELECT System.Timestamp as Time, CS1.CallingIMSI, CS1.CallingNum as CallingNum1,
  CS2.CallingNum as CallingNum2, CS1.SwitchNum as Switch1, CS2.SwitchNum as Switch2
FROM CallStream CS1 TIMESTAMP BY CallRecTime
JOIN CallStream CS2 TIMESTAMP BY CallRecTime
  ON CS1.CallingIMSI = CS2.CallingIMSI AND DATEDIFF(ss, CS1, CS2) BETWEEN 1 AND 5
WHERE CS1.SwitchNum != CS2.SwitchNum`;

const timeOf = (call: Call) => Date.parse(call.CallRecTime);
const spell = (time: number) => new Date(time).toISOString().replace("Z", "0000Z");

function countsOf(calls: Call[]): string[][] {
  const groups = Map.groupBy(calls, (call) => `${spell(Math.ceil(timeOf(call) / 5000) * 5000)} ${call.SwitchNum}`);
  return [...groups].map(([key, members]) => [...key.split(" "), String(members.length)]);
}

function fraudIn(calls: Call[]) {
  return calls.flatMap((first) =>
    calls
      .filter(({ CallingIMSI, SwitchNum }) => CallingIMSI === first.CallingIMSI && SwitchNum !== first.SwitchNum)
      .filter((second) => timeOf(second) - timeOf(first) >= 1000 && timeOf(second) - timeOf(first) <= 5000)
      .map((second) => ({
        Time: second.CallRecTime,
        CallingIMSI: first.CallingIMSI,
        CallingNum1: first.CallingNum,
        CallingNum2: second.CallingNum,
        Switch1: first.SwitchNum,
        Switch2: second.SwitchNum,
      })),
  );
}

const sorted = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

/** Some twelve seconds of calls, from `start` on. */
function generateCalls(start: number): Call[] {
  const calls = parseLines<Call>(penstock("generate", "calls", "--rows", "120"));
  const shift = start - Math.min(...calls.map(timeOf));
  return calls.map((call) => ({ ...call, CallRecTime: spell(timeOf(call) + shift) }));
}

async function callsInHub(server: Server): Promise<Call[]> {
  const params = { path: { ...path, topic: "calls" }, query: { limit: 1000 } };
  const messages = await ok(server.api.GET("/api/workspaces/{workspace}/topics/{topic}/messages", { params }));
  expect(messages.at(-1)?.offset).toBe(0);
  return messages.map(({ value }) => JSON.parse(value ?? "") as Call);
}

async function upload(page: Page, file: string, rows: number) {
  const sample = page.getByRole("group", { name: "Sample of CallStream" });
  const chooser = page.waitForEvent("filechooser");
  await press(sample, "Upload file");
  await (await chooser).setFiles(file);
  await expect(sample).toContainText(`${rows} rows of`);
}

/** The grid draws only what is in sight, so this scrolls through it. */
async function readGrid(grid: Locator): Promise<string[][]> {
  return grid.evaluate(async (element) => {
    const rows: string[][] = [];
    while (rows.length < Number(element.ariaRowCount) - 1) {
      const row = element.querySelector(`[data-row="${rows.length}"]`);
      if (row) rows.push([...row.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent));
      else {
        const last = element.querySelector(`[data-row="${rows.length - 1}"]`);
        if (last) last.scrollIntoView({ block: "start" });
        else element.scrollTo({ top: 0 });
        await new Promise(requestAnimationFrame);
      }
    }
    return rows;
  });
}

async function run(page: Page, query: string, button: "Test" | "Rerun"): Promise<Locator> {
  await page.getByRole("textbox", { name: "Query" }).fill(query);
  const stale = page.getByText("Changed since this test");
  if (button === "Rerun") await expect(stale).toBeVisible();
  await press(page.locator("body"), button);
  await expect(stale).toBeHidden();
  return page.getByRole("grid", { name: /^Results of/ });
}

async function expectResults(page: Page, query: string, rows: string[][]) {
  expect(rows).not.toEqual([]);
  expect(sorted(await readGrid(await run(page, query, "Rerun")))).toEqual(sorted(rows));
}

/** The tutorial's four queries, on a file of these calls that has been uploaded. */
async function tryQueries(page: Page, calls: Call[], firstButton: "Test" | "Rerun") {
  const everything = await run(page, "SELECT * FROM CallStream", firstButton);
  await expect(everything).toHaveAttribute("aria-rowcount", String(calls.length + 1));
  await expect(everything.getByRole("row").nth(1)).toContainText(calls[0]?.CalledIMSI ?? "no call");
  const projected = calls.map((c) => [c.CallRecTime, c.SwitchNum, c.CallingIMSI, c.CallingNum, c.CalledNum]);
  await expectResults(page, projection, projected);
  await expectResults(page, counts, countsOf(calls));
  await expectResults(page, fraud, fraudIn(calls).map<string[]>(Object.values));
}

test("fraud is found in a hub's calls, by a query that was first tested on a sample", async ({ page, server }) => {
  const [body, dialog, pane] = [page.locator("body"), page.getByRole("dialog"), stagePane(page)];
  const start = page.getByRole("button", { name: "Start", exact: true });
  const tenMinutesAgo = Math.floor(Date.now() / 60_000 - 10) * 60_000;
  const calls = generateCalls(tenMinutesAgo);
  const sampleFile = test.info().outputPath("CallStream.json");

  const arrival = await test.step("a topic, a consumer group, and a key that sends calls", async () => {
    await page.goto("/w/default/hubs");
    await press(body, "New topic");
    await dialog.getByLabel("Name").fill("calls");
    await press(dialog, "Create");
    await openTab(body, "Consumer groups");
    await press(body, "New group");
    await dialog.getByLabel("Name").fill("fraud");
    await press(dialog, "Create");
    await openTab(body, "Keys");
    await press(body, "New key");
    await dialog.getByLabel("Name").fill("switches");
    await press(dialog, "Create");
    const headers = { Authorization: `Bearer ${await control(dialog, "Key").inputValue()}` };
    const url = await control(dialog, "URL").inputValue();
    await press(dialog, "Done");

    const from = Date.now();
    expect((await fetch(url, { method: "POST", headers, body: JSON.stringify(calls) })).status).toBe(200);
    const to = Date.now() + 1;
    expect((await fetch(url.replace(/events$/, "messages"), { headers })).status).toBe(403);
    return { from, to };
  });

  await test.step("the generator", async () => {
    await press(body, "Start generator");
    await dialog.getByLabel("Records").fill("7200");
    await dialog.getByLabel("Per", { exact: true }).selectOption("hour");
    await dialog.getByLabel("Fraud probability").fill("0.5");
    await dialog.getByLabel("Duration").fill("2h");
    await press(dialog, "Start");
    await expect.poll(async () => (await callsInHub(server)).length).toBeGreaterThan(calls.length);
    await openTab(body, "Recent messages");
    await expect(page.getByRole("grid", { name: "Recent messages" }).getByRole("columnheader")).toContainText([
      "CallRecTime",
      "SwitchNum",
      "CallingNum",
      "CallingIMSI",
      "CalledNum",
      "CalledIMSI",
    ]);
  });

  await test.step("the input, tested and sampled", async () => {
    await newCanvas(page, "SIM fraud");
    await expect(start).toBeDisabled();
    await (await ribbonItem(page, "Inputs", "Hub input")).click();
    await nameNewTile(page, "CallStream");
    await choose(pane, "Topic", "calls");
    await control(pane, "Consumer group").fill("fraud");
    await openTab(pane, "Data format");
    await choose(pane, "Format", "JSON");
    await press(pane, "Test connection");
    await expect(pane).toContainText("The test passed");

    await press(body, "Sample data");
    await dialog.getByLabel("Start time").fill(new Date(arrival.from).toISOString());
    await dialog.getByLabel("Duration").fill(`${arrival.to - arrival.from}ms`);
    await press(dialog, "Take sample");
    await expect(page.getByRole("tabpanel", { name: "Data preview" })).toContainText(`${calls.length} rows · From`);
    await expectAccessible(page);
    const { name, text } = await download(page.getByRole("button", { name: "Download JSON" }));
    expect(name).toBe("CallStream.json");
    expect(JSON.parse(text)).toEqual(calls);
    writeFileSync(sampleFile, text);
  });

  await test.step("the queries", async () => {
    await addAfter(page, "CallStream", "SQL");
    await press(pane, "Open in the SQL editor");
    await press(body, "Close pane");
    // With no TIMESTAMP BY, a call's time is that of its arrival.
    const times = await run(page, "SELECT System.Timestamp AS Arrived FROM CallStream", "Test");
    const arrived = Date.parse(await times.getByRole("gridcell").first().innerText());
    expect(arrived).toBeGreaterThanOrEqual(arrival.from);
    expect(arrived).toBeLessThan(arrival.to);

    await upload(page, sampleFile, calls.length);
    await tryQueries(page, calls, "Rerun");
    await expectAccessible(page);
    await expect(start).toHaveAccessibleDescription(/output/);
  });

  await test.step("the output, in a new folder", async () => {
    await showView(page, "Canvas");
    await addAfter(page, "sql", "Files output");
    await nameNewTile(page, "FraudulentCalls");
    await expect(start).toBeDisabled();
    await press(pane, "Browse files");
    await press(dialog, "New folder");
    await page.getByRole("dialog", { name: "New folder" }).getByRole("textbox", { name: "Name" }).fill("alerts");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("navigation", { name: "Folder" })).toContainText("alerts");
    await press(body, "Use this folder");
    await expect(control(pane, "Path")).toHaveValue("alerts/");
    await control(pane, "Path").fill("alerts/fraud.json");
    await openTab(pane, "Advanced");
    await control(pane, "Max age").fill("1h");
    await openTab(pane, "Data format");
    await choose(pane, "Format", "JSON");
    await press(pane, "Test connection");
    await expect(pane).toContainText("The test passed");
  });

  const outputStart = tenMinutesAgo + 7000;
  const row = page.getByRole("row", { name: "SIM fraud" });
  await test.step("the job is created, and started from a time", async () => {
    await start.click();
    await press(dialog, "Cancel");
    await goTo(page, "Jobs");
    await expect(row).toContainText("Created");
    await row.getByRole("link", { name: "SIM fraud" }).click();
    await expect(page.getByRole("heading", { name: "SIM fraud" })).toBeVisible();
    await start.click();
    await dialog.getByRole("radio", { name: "Custom" }).check();
    await dialog.getByLabel("Start time (UTC)").fill(new Date(outputStart).toISOString().slice(0, 19));
    await press(dialog, "Start");
    await expect(page.getByRole("main").getByText("Running", { exact: true })).toBeVisible();
    await expectAccessible(page);
  });

  await test.step("alerts arrive in the file browser, and are the right ones", async () => {
    await goTo(page, "Files");
    await press(body, "alerts");
    await page
      .getByRole("table", { name: "Files" })
      .getByRole("button", { name: /^_tmp_.*fraud-/ })
      .click();
    const [first] = fraudIn(calls).filter(({ Time }) => Date.parse(Time) >= outputStart);
    await expect(page.getByRole("region", { name: "Text of the file" })).toContainText(JSON.stringify(first));
    await expectAccessible(page);

    const generatedFraud = async () => fraudIn(await callsInHub(server)).length - fraudIn(calls).length;
    await expect.poll(generatedFraud).toBeGreaterThan(0);
    await goTo(page, "Hubs");
    await openTab(body, "Generators");
    await press(body, "Stop");
    await expect(page.getByText("No generators")).toBeVisible();
    await openTab(body, "Consumer groups");
    await expect(page.getByRole("row", { name: /^fraud 0 0 (?!Never)/ })).toBeVisible();

    const found = fraudIn(await callsInHub(server));
    const expected = found.filter(({ Time }) => Date.parse(Time) >= outputStart);
    expect(expected.length).toBeLessThan(found.length);
    await goTo(page, "Jobs");
    await row.getByRole("link", { name: "SIM fraud" }).click();
    await expect(page.getByRole("group", { name: "Rows written" })).toHaveText(`Rows written${expected.length}`);
    await press(body, "Stop");
    await expect(page.getByRole("main").getByText("Stopped", { exact: true })).toBeVisible();
    const folder = join(server.files, "alerts");
    const files = readdirSync(folder).filter((name) => /^fraud-.*\.json$/.test(name));
    const written = files.flatMap((name) => parseLines(readFileSync(join(folder, name), "utf8")));
    expect(sorted(written)).toEqual(sorted(expected));
  });
});

test("the queries are tested on the tutorial's own file", async ({ page }) => {
  const file = join(root, "../shared/data/telco.json");
  test.skip(!existsSync(file) && !process.env.CI, "../shared is missing");
  const records = JSON.parse(readFileSync(file, "utf8").trim()) as (Call & { callrecTime: string })[];

  await newCanvas(page, "SIM fraud");
  await (await ribbonItem(page, "Inputs", "Hub input")).click();
  await nameNewTile(page, "CallStream");
  await control(stagePane(page), "Topic").fill("calls");
  await addAfter(page, "CallStream", "SQL");
  await showView(page, "SQL");
  await upload(page, file, records.length);
  await tryQueries(
    page,
    records.map((record) => ({ ...record, CallRecTime: record.callrecTime })),
    "Test",
  );
});
