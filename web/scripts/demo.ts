// ./dev demo [PORT]: a server with the fraud job running, until Ctrl-C. Its data stays for the next time.
import { join } from "node:path";
import { runFraudDetection } from "./examples.ts";
import { ok, root, startServer } from "./server.ts";

async function demo(): Promise<number> {
  const server = await startServer(join(root, "build/demo/server"), process.argv[2]);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void server.stop());

  let draft: string;
  try {
    ({ draft } = await runFraudDetection(server));
  } finally {
    // Revokes the token that set it up.
    await ok(server.api.POST("/api/logout"));
  }
  const link = new URL(server.loginLink());
  link.search = `next=/w/default/drafts/${draft}`;
  console.log(`
The fraud job is running on generated phone calls. It finds SIM cards that call through
two switches within five seconds, and writes them to ${join(server.files, "output")}.

This link logs you in, once:

  ${link}

Ctrl-C stops the server, the job and the generator.`);

  const status = await server.ended;
  if (status !== 0) console.error(server.log());
  return status ?? 1;
}

process.exit(await demo().catch((error: Error) => (console.error(error.message.trim()), 1)));
