// Scrolls 100,000 rows, and times previews from a key press to the screen. Usage: node web/bench/grid.ts
import type { Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { penstock } from "../scripts/server.ts";
import { framesDuring, inDesigner, percentiles, report } from "./frames.ts";

const flow = `penstock: 1
inputs:
  calls: {type: file, path: calls.jsonl}
steps:
  everything: {type: sql, from: calls, query: SELECT * FROM calls}
  edited:
    type: derive
    from: calls
    columns:
      SwitchNum: 1`;

/** Each press adds or removes a digit, and is timed until the frame that shows it has been drawn. */
async function timeEdits(page: Page) {
  await page.getByRole("group", { name: "edited", exact: true }).click();
  await page.getByRole("radio", { name: "YAML" }).check();
  await page.getByRole("textbox", { name: "Flow YAML" }).press("ControlOrMeta+End");
  const cell = page.getByRole("grid", { name: "Rows after" }).getByTitle("changed").first();
  await cell.waitFor();
  const times = await cell.evaluateHandle((shown) => {
    const times: number[] = [];
    let pressed = 0;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    const note = () => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressed)));
    new MutationObserver(note).observe(shown, { characterData: true, childList: true, subtree: true });
    return times;
  });
  for (let edit = 0; edit < 40; edit++) {
    await page.keyboard.press(edit % 2 === 0 ? "7" : "Backspace");
    await page.waitForFunction(([times, edit]) => times.length > edit, [times, edit] as const, { polling: 250 });
  }
  const sorted = (await times.jsonValue()).sort((a, b) => a - b);
  console.log(`From an edit to its preview of 1,000 rows: ${percentiles(sorted)}`);
  if ((sorted[sorted.length / 2] ?? Infinity) >= 100) process.exitCode = 1;
}

async function timeScrolling(page: Page, file: string) {
  await page.getByRole("radio", { name: "SQL" }).check();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Upload file" }).click();
  await (await chooser).setFiles(file);
  await page.getByText("100,000 rows of").waitFor();
  await page.getByRole("button", { name: "Test", exact: true }).click();
  const grid = page.getByRole("grid").and(page.locator('[aria-rowcount="100001"]'));
  await grid.waitFor();
  const scroll = (step: number) =>
    grid.evaluate(async (scroller, step) => {
      scroller.scrollTop = 0;
      for (let frame = 0; frame < 400; frame++) {
        await new Promise(requestAnimationFrame);
        scroller.scrollTop += step;
      }
    }, step);
  report("Scroll by 100 px a frame", await framesDuring(page, () => scroll(100)));
  report("Scroll through all 100,000 rows in 400 frames", await framesDuring(page, () => scroll(7000)));
}

await inDesigner(flow, async (page, server) => {
  const file = join(server.files, "calls.jsonl");
  writeFileSync(file, penstock("generate", "calls", "--rows", "100000"));
  await timeEdits(page);
  await timeScrolling(page, file);
});
