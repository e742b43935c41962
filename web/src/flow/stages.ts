// Reads stages, their wiring and their positions from a flow's plain data.

import { plain } from "./nodes";
import type { FlowDocument, Options, Path, Point, Role, Stage, Upstream } from "./types";
import { asOptions, asText, isOptions, sameName } from "./values";

export const roles = ["input", "step", "output"] as const satisfies Role[];

export function pathOf(stage: Pick<Stage, "role" | "name">): Path {
  return [`${stage.role}s`, stage.name];
}

/** As `from` spells it. */
export function sourceOf({ stage, port }: Omit<Upstream, "alias">): string {
  return port === undefined ? stage : `${stage}.${port}`;
}

function readUpstreams(from: unknown, names: Map<string, string>): Upstream[] {
  const entries: [string | undefined, unknown][] = isOptions(from)
    ? Object.entries(from)
    : [from].flat().map((source) => [undefined, source]);
  return entries.flatMap(([alias, source]) => {
    const [written, ...rest] = asText(source).split(".");
    if (!written) return [];
    const port = rest.length > 0 ? rest.join(".") : undefined;
    return { stage: names.get(written.toLowerCase()) ?? written, port, alias: alias ?? rest.at(-1) ?? written };
  });
}

export function readStages(flow: Options): Stage[] {
  const entries = roles.flatMap((role) =>
    Object.entries(asOptions(flow[`${role}s`])).map(([name, options]) => ({ role, name, options: asOptions(options) })),
  );
  const names = new Map(entries.map(({ name }) => [name.toLowerCase(), name]));
  return entries.map(({ role, name, options }) => {
    const connection = asOptions(asOptions(flow.connections)[asText(options.connection)]);
    return {
      name,
      role,
      type: asText(options.type) || asText(connection.type),
      label: asText(options.label) || name,
      from: readUpstreams(options.from, names),
      options,
    };
  });
}

export function flowOf(document: FlowDocument): Options {
  return asOptions(plain(document, document.contents));
}

export function stagesOf(document: FlowDocument): Stage[] {
  return readStages(flowOf(document));
}

export function findStage(stages: Stage[], name: string | undefined): Stage | undefined {
  return stages.find((stage) => stage.name === name);
}

/** A position is `[x, y]` or `{x, y}`. */
export function readLayout(flow: Options): Map<string, Point> {
  const layout = new Map<string, Point>();
  for (const [name, place] of Object.entries(asOptions(flow.layout))) {
    const spelt = Array.isArray(place) ? place : [asOptions(place).x, asOptions(place).y];
    const [x = NaN, y = NaN] = spelt.map((value) => parseFloat(asText(value)));
    if (Number.isFinite(x + y)) layout.set(name, { x, y });
  }
  return layout;
}

/** `wanted`, or it with the first number that sets it apart from `taken`. */
export function freeName(wanted: string, taken: string[]): string {
  const used = new Set(taken.map((name) => name.toLowerCase()));
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let number = 2; used.has(name.toLowerCase()); number++) name = `${stem}_${number}`;
  return name;
}

/** Why a stage cannot take a name, if so. */
export function nameProblem(stages: Stage[], stage: string, name: string): string | undefined {
  if (name.trim() === "") return "A stage needs a name.";
  if (name.includes(".")) return "A name cannot hold a dot. The label can.";
  if (name.includes("${")) return "A name cannot hold a parameter.";
  const other = stages.find((each) => each.name !== stage && sameName(each.name, name));
  return other && `Another stage is called ${other.name}.`;
}
