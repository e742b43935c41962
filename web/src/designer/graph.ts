// What the canvas draws, apart from positions: tiles with their ports and status, and connectors.

import { asOptions, type Check, type Role, type Stage } from "../flow";
import { sourceOf } from "../flow/stages";
import { sameName } from "../flow/values";
import type { Link, Source } from "../flow/wiring";
import { inFormWords } from "../forms/wording";
import { type Glimpse, glimpseOf } from "./glimpse";
import { fullTitle, type StageType, typeOf } from "./stageTypes";

/** The output that `from: STAGE` reads. */
export const mainPort = "output";

export interface TileStatus {
  level: "error" | "setup" | "warning";
  message: string;
}

export interface Tile {
  name: string;
  role: Role;
  type: string;
  label: string;
  /** Of its type. */
  title: string;
  glimpse: Glimpse[];
  status: TileStatus | undefined;
  /** How many stages it can read. */
  most: number;
  ports: { name: string; isRead: boolean }[];
}

export interface Connector extends Link {
  id: string;
  from: string;
  port: string;
  /** As `from` spells it. */
  source: string;
  label: string;
  /** Which side of a join it is, or what SQL calls it. */
  note: string | undefined;
  carriesRejects: boolean;
}

export interface Graph {
  tiles: Map<string, Tile>;
  connectors: Connector[];
}

export function sourceAt(stage: string, port: string): Source {
  return { stage, port: port === mainPort ? undefined : port };
}

/** The check knows a stage's outputs only while it is sound, so the last that it knew serve in between. */
function knownPorts(stage: Stage, check: Check | undefined, last: Tile | undefined): string[] {
  if (stage.role === "output") return [];
  if (stage.type === "route") return [...Object.keys(asOptions(stage.options.routes)), "unmatched"];
  const checked = check?.stages.find(({ name }) => name === stage.name)?.outputs ?? [];
  const ports = checked.length > 0 ? checked : last?.type === stage.type ? last.ports : [];
  return ports.length > 0 ? ports.map(({ name }) => name) : [mainPort];
}

function statusOf(stage: Stage, type: StageType | undefined, tile: Tile, check?: Check): TileStatus | undefined {
  const problems = check?.problems.filter((problem) => problem.stage === stage.name) ?? [];
  const error = problems.find(({ level, needs_setup }) => level === "error" && !needs_setup);
  if (error) return { level: "error", message: error.message };
  const missing = (type?.arity.least ?? 0) - stage.from.length;
  if (stage.role !== "input" && missing > 0) {
    return {
      level: "setup",
      message: stage.from.length > 0 ? "Connect a second stage to it" : "Connect a stage to it",
    };
  }
  const setup = problems.find(({ level }) => level === "error");
  if (setup) return { level: "setup", message: inFormWords(setup, stage.type).message };
  if (stage.role !== "output" && !tile.ports.some(({ isRead }) => isRead)) {
    return { level: "warning", message: "Nothing reads it yet" };
  }
  return problems[0] && { level: "warning", message: problems[0].message };
}

/** Adds the port if `from` names one that is not known, so that the connector still shows. */
function readPort({ ports }: Tile, wanted: string | undefined): string {
  let port = wanted === undefined && ports.length === 1 ? ports[0] : undefined;
  port ??= ports.find(({ name }) => sameName(name, wanted ?? mainPort));
  if (!port) ports.push((port = { name: wanted ?? mainPort, isRead: true }));
  port.isRead = true;
  return port.name;
}

export function buildGraph(stages: Stage[], types: StageType[], check: Check | undefined, last?: Graph): Graph {
  const entries = stages.map((stage) => {
    const { name, role, label } = stage;
    const type = typeOf(types, stage);
    const tile: Tile = {
      ...{ name, role, label, type: stage.type },
      title: type ? fullTitle(type) : `${stage.type} ${role}`.trim(),
      glimpse: glimpseOf(stage, type),
      status: undefined,
      most: role === "input" ? 0 : (type?.arity.most ?? Infinity),
      ports: knownPorts(stage, check, last?.tiles.get(name)).map((port) => ({ name: port, isRead: false })),
    };
    return { stage, type, tile };
  });
  const tiles = new Map(entries.map(({ tile }) => [tile.name, tile]));

  const connectors = entries.flatMap(({ stage, type, tile }) =>
    stage.from.flatMap((upstream, index): Connector[] => {
      const origin = tiles.get(upstream.stage);
      if (!origin || stage.role === "input") return [];
      const port = readPort(origin, upstream.port);
      const source = sourceOf(upstream);
      const alias = sameName(upstream.alias, upstream.port ?? upstream.stage) ? undefined : `as ${upstream.alias}`;
      return [
        {
          ...{ from: origin.name, to: stage.name, index, port, source },
          id: JSON.stringify([source, stage.name, index]),
          label: `${origin.label}${upstream.port === undefined ? "" : ` (${port})`} to ${stage.label}`,
          note: tile.most === 2 ? ["left", "right"][index] : alias,
          carriesRejects: type?.watches ?? false,
        },
      ];
    }),
  );
  for (const { stage, type, tile } of entries) tile.status = statusOf(stage, type, tile, check);
  return { tiles, connectors };
}
