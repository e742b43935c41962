// What the benchmarks of the designer share.
import { chromium, type Page } from "@playwright/test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { launchOptions } from "../scripts/browser.ts";
import { ok, type Server, startServer } from "../scripts/server.ts";

const budgetMs = 33;

/** Opens a draft of this text on a new server. */
export async function inDesigner(text: string, measure: (page: Page, server: Server) => Promise<void>): Promise<void> {
  const data = mkdtempSync(join(tmpdir(), "penstock-bench-"));
  const server = await startServer(data);
  const browser = await chromium.launch(launchOptions);
  try {
    const request = { params: { path: { workspace: "default" } }, body: { name: "Benchmark", text } };
    const { id } = await ok(server.api.POST("/api/workspaces/{workspace}/drafts", request));
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.goto(server.loginLink());
    await page.getByRole("button", { name: "Not now" }).click();
    await page.goto(`${server.url}/w/default/drafts/${id}`);
    await measure(page, server);
  } finally {
    await browser.close();
    await server.stop();
    rmSync(data, { recursive: true });
  }
}

/** The lengths of the frames that pass during an action, in order of size. */
export async function framesDuring(page: Page, act: () => Promise<void>): Promise<number[]> {
  const frames = await page.evaluateHandle(() => {
    const record = { times: [] as number[], isDone: false };
    requestAnimationFrame(function note(time) {
      record.times.push(time);
      if (!record.isDone) requestAnimationFrame(note);
    });
    return record;
  });
  await act();
  const times = await frames.evaluate((record) => ((record.isDone = true), record.times));
  return times.flatMap((time, index) => (index > 0 ? [time - (times[index - 1] ?? time)] : [])).sort((a, b) => a - b);
}

export function percentiles(sorted: number[]): string {
  const at = (fraction: number) => sorted[Math.floor(fraction * sorted.length)]?.toFixed(1);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms`;
}

export function report(title: string, frames: number[]): void {
  const share = frames.filter((length) => length < budgetMs).length / frames.length;
  console.log(
    `${title}: ${(share * 100).toFixed(1)}% of ${frames.length} frames under ${budgetMs} ms (${percentiles(frames)})`,
  );
  if (share < 0.95) process.exitCode = 1;
}
