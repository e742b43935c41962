// Pans a canvas of 100 stages, and prints how long frames take. Usage: node web/bench/canvas.ts
import { chromium, type Page } from "@playwright/test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";

import { launchOptions } from "../scripts/browser.ts";
import { ok, startServer } from "../scripts/server.ts";

const budgetMs = 33;

/** Ten chains of ten stages. */
function largeFlow(): string {
  const sections: Record<"inputs" | "steps" | "outputs", Record<string, object>> = {
    inputs: {},
    steps: {},
    outputs: {},
  };
  for (let chain = 0; chain < 10; chain++) {
    const name = (depth: number) => `stage_${chain}_${depth}`;
    sections.inputs[name(0)] = { type: "hub", topic: `topic_${chain}` };
    for (let depth = 1; depth < 9; depth++) {
      sections.steps[name(depth)] = { type: "filter", from: name(depth - 1), where: `amount > ${depth}` };
    }
    sections.outputs[name(9)] = { type: "file", from: name(8), path: `out/${chain}/` };
  }
  return stringify({ penstock: 1, ...sections });
}

/** Drags in circles from a point, with a move for each frame, and gives the frames' lengths in order of size. */
async function drag(page: Page, from: { x: number; y: number }): Promise<number[]> {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  const frames = await page.evaluateHandle(() => {
    const record = { times: [] as number[], isDone: false };
    requestAnimationFrame(function note(time) {
      record.times.push(time);
      if (!record.isDone) requestAnimationFrame(note);
    });
    return record;
  });
  for (let step = 1; step <= 378; step++) {
    await page.mouse.move(from.x + 160 * (1 - Math.cos(step / 20)), from.y + 80 * Math.sin(step / 20));
  }
  const times = await frames.evaluate((record) => ((record.isDone = true), record.times));
  await page.mouse.up();
  return times.flatMap((time, index) => (index > 0 ? [time - (times[index - 1] ?? time)] : [])).sort((a, b) => a - b);
}

function report(title: string, frames: number[]): void {
  const share = frames.filter((length) => length < budgetMs).length / frames.length;
  const at = (fraction: number) => frames[Math.floor(fraction * frames.length)]?.toFixed(1);
  console.log(
    `${title}: ${(share * 100).toFixed(1)}% of ${frames.length} frames under ${budgetMs} ms ` +
      `(median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms)`,
  );
  if (share < 0.95) process.exitCode = 1;
}

const data = mkdtempSync(join(tmpdir(), "penstock-bench-"));
const server = await startServer(data);
const browser = await chromium.launch(launchOptions);
try {
  const request = { params: { path: { workspace: "default" } }, body: { name: "100 stages", text: largeFlow() } };
  const { id } = await ok(server.api.POST("/api/workspaces/{workspace}/drafts", request));
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await page.goto(server.loginLink());
  await page.getByRole("button", { name: "Not now" }).click();
  await page.goto(`${server.url}/w/default/drafts/${id}`);
  const first = page.getByRole("group", { name: "stage_0_0", exact: true });
  const bareCanvas = { x: 90, y: 400 };

  await first.waitFor();
  report("Pan, as opened", await drag(page, bareCanvas));
  await page.getByRole("button", { name: "Fit to view" }).click();
  report("Pan, all 100 stages in view", await drag(page, bareCanvas));
  const box = await page.getByRole("group", { name: "stage_4_4", exact: true }).boundingBox();
  if (box) report("Move a tile", await drag(page, { x: box.x + box.width / 2, y: box.y + box.height / 2 }));
} finally {
  await browser.close();
  await server.stop();
  rmSync(data, { recursive: true });
}
