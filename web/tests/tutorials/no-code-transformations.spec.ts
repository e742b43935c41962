// Tutorial 1: the transformations that go by time, each set up through its form and run as a live job.
import type { Locator, Page } from "@playwright/test";

import type { Server } from "../../scripts/server.ts";
import { connector, tile } from "../designer.ts";
import { expect, expectAccessible, test } from "../fixture.ts";
import { choose, control, entry, press } from "../forms.ts";
import { addTile, goTo, newCanvas, start } from "./steps.ts";
import {
  addCondition,
  addHubInput,
  addTable,
  type Car,
  createTopic,
  expectRows,
  generateCars,
  runSql,
} from "./tolls.ts";

// An event this much later moves the watermark past all the others, so that no result waits for the clock.
const muchLater = "2026-01-01T00:30:00Z";

const second = 1000;
const timeOf = (car: Car) => Date.parse(car.EntryTime);
const iso = (time: number) => new Date(time).toISOString();
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const tollsOf = (cars: Car[]) => cars.map(({ TollAmount }) => TollAmount).sort((a, b) => a - b);

/** A table's rows, without those that the last event gave. */
function results(server: Server, table: string, time: string) {
  return () => runSql(server, "warehouse.db", `SELECT * FROM ${table} WHERE ${time} < '2026-01-01T00:20'`);
}

async function addAggregates(pane: Locator, field: string, functions: string[]) {
  for (const [index, name] of functions.entries()) {
    await press(pane, "Add aggregate");
    const aggregate = entry(pane, `Aggregate ${index + 1}`);
    if (name === "Count") continue;
    await choose(aggregate, "Function", name);
    await choose(aggregate, "Field", field);
    if (name.startsWith("Percentile")) await control(aggregate, "Fraction").fill("0.75");
  }
}

function statistics(cars: Car[]) {
  const tolls = tollsOf(cars);
  const count = tolls.length;
  const average = sum(tolls) / count;
  const variance = count > 1 ? sum(tolls.map((toll) => (toll - average) ** 2)) / (count - 1) : null;
  const rank = 0.75 * (count - 1);
  const [below = NaN, above = below] = tolls.slice(Math.floor(rank));
  return {
    count,
    average_TollAmount: average,
    max_TollAmount: tolls.at(-1),
    min_TollAmount: tolls[0],
    sum_TollAmount: sum(tolls),
    percentile_continuous_TollAmount: below + (above - below) * (rank % 1),
    percentile_discrete_TollAmount: tolls[Math.ceil(0.75 * count) - 1],
    deviation_TollAmount: variance && Math.sqrt(variance),
    variance_TollAmount: variance,
  };
}

/** A window excludes its start and includes its end. */
function windows(cars: Car[], size: number, hop: number) {
  const ends = Array.from({ length: 60 }, (_, index) => Date.UTC(2026, 0, 1) + index * hop);
  return ends
    .map((end) => ({ end, within: cars.filter((car) => timeOf(car) > end - size && timeOf(car) <= end) }))
    .filter(({ within }) => within.length > 0);
}

function sessions(cars: Car[], timeout: number) {
  const found: { end: number; count: number }[] = [];
  for (const time of cars.map(timeOf).sort((a, b) => a - b)) {
    const open = time <= (found.at(-1)?.end ?? 0) ? found.pop() : undefined;
    found.push({ end: time + timeout, count: (open?.count ?? 0) + 1 });
  }
  return found;
}

async function canvasWithEntries(page: Page, server: Server): Promise<Car[]> {
  const cars = generateCars(200);
  await createTopic(server, "entries", [...cars, { ...cars[0], EntryTime: muchLater }]);
  await newCanvas(page, "Toll figures");
  await addHubInput(page, "entries", "EntryTime");
  return cars;
}

test("Aggregate, and Group by in hopping and session windows", async ({ page, server }) => {
  const cars = await canvasWithEntries(page, server);
  const pane = await addTile(page, "entries", "Aggregate", "recent");
  await addAggregates(pane, "TollAmount", ["Sum", "Min", "Max", "Average"]);
  await choose(pane, "Slice by", "State");
  await addCondition(pane, 1, "TollId", "At most", "5");
  await control(pane, "Over the last").fill("10s");
  await addTable(page, "recent", "recent_tolls");

  await addTile(page, "entries", "Group by", "hopping");
  await addAggregates(pane, "TollAmount", ["Sum"]);
  await choose(pane, "Window type", "Hopping");
  await control(pane, "Size").fill("30s");
  await control(pane, "Hop").fill("10s");
  await expect(tile(page, "hopping")).toContainText("window hopping 30s 10s");
  await expectAccessible(page);
  await addTable(page, "hopping", "revenue");

  await addTile(page, "entries", "Group by", "session");
  await choose(pane, "Group by", "State");
  await choose(pane, "Group by", "TollId");
  await addAggregates(pane, "TollAmount", ["Count"]);
  await choose(pane, "Window type", "Session");
  await control(pane, "Size").fill("1h");
  await control(pane, "Timeout").fill("5s");
  await addTable(page, "session", "bursts");
  await start(page);

  await expectRows(
    results(server, "recent_tolls", "EntryTime"),
    cars.map((car) => {
      const ago = (other: Car) => timeOf(car) - timeOf(other);
      const slice = cars.filter(({ State, TollId }) => State === car.State && TollId <= 5);
      const tolls = tollsOf(slice.filter((other) => ago(other) >= 0 && ago(other) < 10 * second));
      return {
        ...{ ...car, CarModel: JSON.stringify(car.CarModel), AxleLoads: JSON.stringify(car.AxleLoads) },
        ...(tolls.length > 0 && {
          sum_TollAmount: sum(tolls),
          min_TollAmount: tolls[0],
          max_TollAmount: tolls.at(-1),
          average_TollAmount: sum(tolls) / tolls.length,
        }),
      };
    }),
  );
  await expectRows(
    results(server, "revenue", "window_end"),
    windows(cars, 30 * second, 10 * second).map(({ end, within }) => ({
      window_end: iso(end),
      sum_TollAmount: sum(tollsOf(within)),
    })),
  );
  await expectRows(
    results(server, "bursts", "window_end"),
    [...Map.groupBy(cars, ({ State, TollId }) => State + TollId).values()].flatMap((group) =>
      sessions(group, 5 * second).map(({ end, count }) => ({
        ...{ State: group[0]?.State, TollId: group[0]?.TollId },
        ...{ count, window_end: iso(end) },
      })),
    ),
  );
});

test("Group by with every function, in a tumbling window", async ({ page, server }) => {
  const cars = await canvasWithEntries(page, server);
  const pane = await addTile(page, "entries", "Group by", "tumbling");
  await choose(pane, "Group by", "State");
  await addAggregates(pane, "TollAmount", [
    ...["Count", "Average", "Max", "Min", "Sum"],
    ...["Percentile (continuous)", "Percentile (discrete)", "Standard deviation", "Variance"],
  ]);
  await control(pane, "Size").fill("30s");
  await expect(page.getByRole("grid", { name: "Rows after" })).toContainText("count");
  await addTable(page, "tumbling", "by_state");
  await start(page);

  await expectRows(
    results(server, "by_state", "window_end"),
    windows(cars, 30 * second, 30 * second).flatMap(({ end, within }) =>
      [...Map.groupBy(within, ({ State }) => State)].map(([State, group]) => ({
        ...{ State, window_end: iso(end) },
        ...statistics(group),
      })),
    ),
  );
  await goTo(page, "Jobs");
  await expect(page.getByRole("row", { name: "Toll figures" })).toContainText(/Running.*2026-01-01 00:(29|3\d):/);
});

test("Join, Union and Expand array over two inputs", async ({ page, server }) => {
  const cars = generateCars(60).map(({ EntryTime, LicensePlate, TollId, AxleLoads }) => ({
    ...{ Time: EntryTime, LicensePlate, TollId, AxleLoads },
  }));
  // Some cars never leave, and some take over ten seconds. Here a booth's id is text.
  const exits = cars
    .filter((_, index) => index % 4 > 0)
    .map(({ Time, LicensePlate, TollId }, index) => ({
      ...{ Time: iso(Date.parse(Time) + (index % 3 > 0 ? 4 : 14) * second), LicensePlate },
      ...{ TollId: `exit ${TollId}`, Paid: index },
    }))
    .sort((a, b) => a.Time.localeCompare(b.Time));
  await createTopic(server, "entries", [...cars, { ...cars[0], Time: muchLater }]);
  await createTopic(server, "exits", [...exits, { ...exits[0], Time: muchLater }]);
  await newCanvas(page, "Journeys");
  await addHubInput(page, "entries", "Time");
  await addHubInput(page, "exits", "Time");

  const pane = await addTile(page, "entries", "Join", "inner");
  await expect(tile(page, "inner")).toContainText("Connect a second stage to it");
  await tile(page, "exits").locator(".source").dragTo(tile(page, "inner"));
  await expect(connector(page, "exits", "inner")).toBeAttached();
  await press(pane, "Add field pair");
  await choose(pane, "Left field", "LicensePlate");
  await expect(control(pane, "Right field")).toHaveValue("LicensePlate");
  await control(pane, "Within").fill("10s");
  await expect(page.getByRole("grid", { name: "Rows after" })).toContainText("left_Time");
  await expectAccessible(page);
  await addTable(page, "inner", "journeys");

  await addTile(page, "entries", "Join", "outer");
  await choose(pane, "Right input", "exits");
  await choose(pane, "Join type", "Left outer");
  await control(pane, "Within").fill("200ms");
  await addTable(page, "outer", "coincidences");

  await addTile(page, "entries", "Union", "both");
  await choose(pane, "Input 2", "exits");
  await page.getByRole("tab", { name: "Authoring errors" }).click();
  await expect(page.getByRole("row", { name: /^both Union Warning .*TollId/ })).toBeVisible();
  await addTable(page, "both", "sightings");

  await addTile(page, "entries", "Expand array", "each_axle");
  await choose(pane, "Array field", "AxleLoads");
  await addTable(page, "each_axle", "axles");
  await start(page);

  const prefixed = (prefix: string, event: object = {}) =>
    Object.entries(event).map(([name, value]) => [prefix + name, Array.isArray(value) ? JSON.stringify(value) : value]);
  const pair = (car: object, exit?: object): object =>
    Object.fromEntries([...prefixed("left_", car), ...prefixed("right_", exit)]);
  const exitsNear = (time: string, most: number) =>
    exits.filter(({ Time }) => Math.abs(Date.parse(Time) - Date.parse(time)) <= most);
  await expectRows(
    results(server, "journeys", "left_Time"),
    cars.flatMap((car) =>
      exitsNear(car.Time, 10 * second)
        .filter(({ LicensePlate }) => LicensePlate === car.LicensePlate)
        .map((exit) => pair(car, exit)),
    ),
  );
  await expectRows(
    results(server, "coincidences", "left_Time"),
    cars.flatMap((car) => {
      const near = exitsNear(car.Time, 200);
      return near.length > 0 ? near.map((exit) => pair(car, exit)) : [pair(car)];
    }),
  );
  await expectRows(
    results(server, "sightings", "Time"),
    [...cars, ...exits].map(({ Time, LicensePlate }) => ({ Time, LicensePlate })),
  );
  await expectRows(
    results(server, "axles", "Time"),
    cars.flatMap((car) => car.AxleLoads.map((load) => ({ ...car, AxleLoads: load }))),
  );
});
