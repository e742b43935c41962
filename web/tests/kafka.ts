// A real Kafka broker and the tests' schema registry. They start when a test first asks for `kafka`, and the tests of
// one worker share them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

import { root } from "../scripts/server.ts";
import { test as base } from "./fixture.ts";

interface Access {
  /** They want TLS and a password. */
  brokers: string;
  user: string;
  password: string;
  /** The certificate of the brokers' authority, as PEM. */
  authority: string;
  /** Its URL. */
  registry: string;
}

export interface Avro {
  subject: string;
  schema: object;
  framing: "bare" | "confluent";
}

export interface Kafka extends Access {
  create: (topic: string, partitions: number) => Promise<unknown>;
  /** Registers the schema, and sends each row as Avro with the header `origin: relay`. */
  send: (topic: string, partition: number, avro: Avro, rows: object[]) => Promise<unknown>;
  /** All the committed messages of a topic of JSON. */
  read: <Row>(topic: string) => Promise<Row[]>;
}

export const test = base.extend<object, { kafka: Kafka }>({
  kafka: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      if (!process.env.PENSTOCK_KAFKA_JARS) throw new Error("Run this with ./dev test browser, which installs Kafka.");
      const child = spawn("python", ["-m", "kafka.for_browser"], {
        env: { ...process.env, PYTHONPATH: [join(root, "tests/program"), root].join(delimiter) },
        stdio: ["pipe", "pipe", "inherit"],
      });
      const ended = once(child, "exit");
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      async function answer<Answer>(): Promise<Answer> {
        const line = await lines.next();
        if (line.done) throw new Error("The broker's program has ended. Its standard error says why.");
        return JSON.parse(line.value) as Answer;
      }
      function call<Answer>(...request: unknown[]): Promise<Answer> {
        child.stdin.write(`${JSON.stringify(request)}\n`);
        return answer();
      }

      await use({
        ...(await answer<Access>()),
        create: (...args) => call("create", ...args),
        send: (...args) => call("send", ...args),
        read: (topic) => call("read", topic),
      });
      child.stdin.end();
      await ended;
    },
    { scope: "worker", timeout: 300_000 },
  ],
});
