// Each test gets a server of its own, and a browser that is logged in as its owner.
// PENSTOCK names the program, and PENSTOCK_WEB_ROOT a bundle to serve instead of the embedded one.
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ok, startServer, type Server } from "../scripts/server.ts";

export { ok, penstock } from "../scripts/server.ts";
export { expect };

/** For the client: `ok(server.api.GET("/api/workspaces/{workspace}/drafts", {params: {path}}))`. */
export const path = { workspace: "default" };

interface Fixtures {
  server: Server;
  /** Chromium logs each refused request as an error. A test that causes one on purpose names its status first. */
  expectRefusal: (...statuses: number[]) => void;
  /** Makes a draft from a flow's text and opens it in the designer. Resolves to its id. */
  openDraft: (text: string, name?: string) => Promise<string>;
  /** Writes a file among the workspace's, and returns its whole path. */
  writeFile: (name: string, content: string | Uint8Array) => string;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: async ({}, use) => {
    const data = mkdtempSync(join(tmpdir(), "penstock-browser-"));
    const server = await startServer(data);
    await use(server);
    const status = await server.stop();
    rmSync(data, { recursive: true, maxRetries: 5 });
    expect(status, `The server's exit status. Its log:\n${server.log()}`).toBe(0);
  },

  baseURL: ({ server }, use) => use(server.url),

  context: async ({ context, server }, use) => {
    const code = new URL(server.loginLink()).hash.replace("#code=", "");
    await expect(
      await context.request.post("/api/login", { data: { code }, headers: { Origin: server.url } }),
    ).toBeOK();
    await use(context);
  },

  expectRefusal: [
    async ({ context }, use) => {
      const expected = new Set<number>();
      const errors: string[] = [];
      context.on("weberror", (thrown) => errors.push(thrown.error().stack ?? thrown.error().message));
      context.on("console", (message) => {
        const status = Number(/responded with a status of (\d+)/.exec(message.text())?.[1]);
        if (message.type() === "error" && !expected.has(status)) {
          errors.push(`${message.text()} (${message.location().url})`);
        }
      });
      await use((...statuses) => statuses.forEach((status) => expected.add(status)));
      expect(errors, "Errors in the browser's console").toEqual([]);
    },
    { auto: true },
  ],

  openDraft: ({ page, server }, use) =>
    use(async (text, name = "Test flow") => {
      const body = { name, text };
      const { id } = await ok(server.api.POST("/api/workspaces/{workspace}/drafts", { params: { path }, body }));
      await page.goto(`/w/default/drafts/${id}`);
      return id;
    }),

  writeFile: ({ server }, use) =>
    use((name, content) => {
      const file = join(server.files, name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
      return file;
    }),
});

/** Fails on any serious or critical finding of axe in the page as it is now. */
export async function expectAccessible(page: Page) {
  // What is still fading in has too little contrast.
  await page.waitForFunction(() =>
    document.getAnimations().every((each) => !(each instanceof CSSTransition) || each.playState !== "running"),
  );
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  expect(findings, "Findings of axe").toEqual([]);
}
