// Runs `penstock serve` for the tests, the demo and the screenshots.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import createClient, { type Client } from "openapi-fetch";
import type { paths } from "../src/api/schema";

export const root = join(import.meta.dirname, "../..");
export const program = process.env.PENSTOCK ?? join(root, "build/release/penstock");

/** Runs the program to its end, and returns its standard output. */
export function penstock(...args: string[]): string {
  return execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 });
}

/** The body of an answer. Throws if the call was refused. */
export async function ok<Data>(call: Promise<{ data?: Data; error?: unknown; response: Response }>): Promise<Data> {
  const { data, error, response } = await call;
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}: ${JSON.stringify(error)}`);
  return data as Data;
}

export interface Server {
  url: string;
  /** The folder of the workspace `default` at which its flows' relative paths start. */
  files: string;
  /** The typed client, as the first owner. */
  api: Client<paths>;
  /** That client's API token. */
  token: string;
  /** A new link that logs a user in once: by default the first owner. */
  loginLink: (user?: string) => string;
  /** What it has written to standard error. */
  log: () => string;
  /** Resolves to its exit status, or null after a signal that it did not handle. */
  ended: Promise<number | null>;
  stop: () => Promise<number | null>;
}

export async function startServer(data: string, port = "0"): Promise<Server> {
  const webRoot = process.env.PENSTOCK_WEB_ROOT ? ["--web-root", process.env.PENSTOCK_WEB_ROOT] : [];
  const child = spawn(program, ["serve", "--data", data, "--port", port, ...webRoot]);
  const kill = () => child.kill();
  process.once("exit", kill);
  let log = "";
  child.stderr.on("data", (text: Buffer) => (log += text.toString()));
  const ended = once(child, "close").then(([status]) => {
    process.off("exit", kill);
    return status as number | null;
  });

  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const [address] = /http:\/\/[\d.]+:\d+/.exec(line) ?? [];
      if (address) resolve(address);
    });
    ended.then(() => reject(new Error(`The server did not start.\n${log}`)), reject);
  });
  const token = penstock("access", "token", "--data", data).trim();
  return {
    url,
    files: join(data, "workspaces/default/files"),
    api: createClient<paths>({ baseUrl: url, headers: { Authorization: `Bearer ${token}` } }),
    token,
    loginLink: (user) => penstock("access", "link", "--data", data, ...(user ? ["--user", user] : [])).trim(),
    log: () => log,
    ended,
    stop: () => (kill(), ended),
  };
}
