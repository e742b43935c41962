// Pans a canvas of 100 stages, and prints how long frames take. Usage: node web/bench/canvas.ts
import type { Page } from "@playwright/test";
import { stringify } from "yaml";

import { framesDuring, inDesigner, report } from "./frames.ts";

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

/** Drags in circles from a point, and gives the frames' lengths. */
async function drag(page: Page, from: { x: number; y: number }): Promise<number[]> {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  const frames = await framesDuring(page, async () => {
    for (let step = 1; step <= 378; step++) {
      await page.mouse.move(from.x + 160 * (1 - Math.cos(step / 20)), from.y + 80 * Math.sin(step / 20));
    }
  });
  await page.mouse.up();
  return frames;
}

await inDesigner(largeFlow(), async (page) => {
  const first = page.getByRole("group", { name: "stage_0_0", exact: true });
  const bareCanvas = { x: 90, y: 400 };

  await first.waitFor();
  report("Pan, as opened", await drag(page, bareCanvas));
  await page.getByRole("button", { name: "Fit to view" }).click();
  report("Pan, all 100 stages in view", await drag(page, bareCanvas));
  const box = await page.getByRole("group", { name: "stage_4_4", exact: true }).boundingBox();
  if (box) report("Move a tile", await drag(page, { x: box.x + box.width / 2, y: box.y + box.height / 2 }));
});
