// What the tests of the no-code editor share: cars at toll booths, and the clicks that each flow over them needs.
import type { Locator, Page } from "@playwright/test";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

import type { Server } from "../../scripts/server.ts";
import { ribbonItem } from "../designer.ts";
import { expect, ok, path, penstock } from "../fixture.ts";
import { choose, control, entry, openTab, press } from "../forms.ts";
import { addTile, nameNewTile, parseLines } from "./steps.ts";

export interface Car {
  EntryTime: string;
  TollId: number;
  LicensePlate: string;
  State: string;
  CarModel: { Make: string; Model: string; VehicleType: number; VehicleWeight: number };
  TollAmount: number;
  Tag: number | null;
  AxleLoads: number[];
}

/** About two a second from the start of 2026, slightly out of order. */
export function generateCars(count: number): Car[] {
  return parseLines<Car>(penstock("generate", "tolls", "--rows", String(count)));
}

export async function send(server: Server, topic: string, events: object[]): Promise<void> {
  const request = { params: { path: { ...path, topic } }, body: JSON.stringify(events), bodySerializer: String };
  await ok(server.api.POST("/api/workspaces/{workspace}/topics/{topic}/events", request));
}

export async function createTopic(server: Server, name: string, events: object[]): Promise<void> {
  await ok(server.api.POST("/api/workspaces/{workspace}/topics", { params: { path }, body: { name } }));
  await send(server, name, events);
}

export function runSql(server: Server, file: string, sql: string): Record<string, unknown>[] {
  using database = new DatabaseSync(join(server.files, file), { timeout: 30_000 });
  return database.prepare(sql).all();
}

function comparable(rows: object[]): string[] {
  const spell = (value: unknown): unknown => {
    if (typeof value === "number") return Number(value.toPrecision(9));
    if (typeof value === "string") return /^\d{4}-.*Z$/.test(value) ? new Date(value).toISOString() : value;
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(spell);
    const fields = Object.entries(value).filter(([, each]) => each !== null);
    return Object.fromEntries(fields.sort(([a], [b]) => a.localeCompare(b)).map(([name, each]) => [name, spell(each)]));
  };
  return rows.map((row) => JSON.stringify(spell(row))).sort();
}

/** Waits for exactly these rows, in any order. Numbers are equal to nine digits, and NULL is as good as missing. */
export async function expectRows(read: () => object[], expected: object[]): Promise<void> {
  expect(expected).not.toEqual([]);
  await expect(() => expect(comparable(read())).toEqual(comparable(expected))).toPass({
    timeout: 60_000,
    intervals: [200],
  });
}

/** An input that is named after its topic, with the fields that the topic's events have. */
export async function addHubInput(page: Page, topic: string, time: string): Promise<void> {
  await (await ribbonItem(page, "Inputs", "Hub input")).click();
  const pane = await nameNewTile(page, topic);
  await choose(pane, "Topic", topic);
  await control(pane, "Timestamp by").fill(time);
  await openTab(pane, "Fields");
  await press(pane, "Autodetect fields");
  await expect(control(entry(pane, `Field ${time}`), "Type")).toHaveValue("DateTime");
}

/** A table of warehouse.db that is named after its tile. */
export async function addTable(page: Page, after: string, name: string): Promise<Locator> {
  const pane = await addTile(page, after, "SQLite output", name);
  await control(pane, "Path").fill("warehouse.db");
  return pane;
}

export async function addCondition(pane: Locator, place: number, field: string, operator: string, value: string) {
  await press(pane, "Add condition");
  const condition = entry(pane, `Condition ${place}`);
  await choose(condition, "Field", field);
  await choose(condition, "Operator", operator);
  await control(condition, "Value").fill(value);
}
