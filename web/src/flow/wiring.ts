// Edits of what stages read.

import { nodeAt, plain, unshare, writeIn } from "./nodes";
import { usesAlias } from "./queries";
import { findStage, freeName, pathOf, sourceOf, stagesOf } from "./stages";
import type { FlowDocument, Stage, Upstream } from "./types";
import { asOptions, asText, isOptions, renamedKey, sameName, sameValue } from "./values";

export type Source = Omit<Upstream, "alias">;

/** A connector: the entry at `index` of the `from` of the stage `to`. */
export interface Link {
  to: string;
  index: number;
}

function defaultAlias({ stage, port }: Source): string {
  return port?.split(".").at(-1) ?? stage;
}

/** The same entry of `reader`'s `from` with another source. SQL goes on calling it by the name that it knows. */
export function redirected(reader: Stage, upstream: Upstream, source: Source): Upstream {
  const keepsAlias = !sameName(upstream.alias, defaultAlias(upstream)) || usesAlias(reader, upstream.alias);
  return { stage: source.stage, port: source.port, alias: keepsAlias ? upstream.alias : defaultAlias(source) };
}

/** Writes `from` in the form that it has, if that can say it. */
export function setUpstreams(document: FlowDocument, reader: Stage, upstreams: Upstream[]): void {
  if (sameValue(upstreams, reader.from)) return;
  const old = reader.options.from;
  const spellings = (isOptions(old) ? Object.values(old) : [old].flat()).map(asText);
  const aliases: string[] = [];
  const entries = upstreams.map((upstream) => {
    const alias = freeName(upstream.alias, aliases);
    aliases.push(alias);
    const source = sourceOf(upstream);
    const kept = reader.from.includes(upstream) ? spellings.find((each) => sameName(each, source)) : undefined;
    return { alias, source: kept ?? source, isPlain: sameName(alias, defaultAlias(upstream)) };
  });
  let from: unknown = entries.map(({ source }) => source);
  if (entries.length === 0) {
    from = undefined;
  } else if (isOptions(old) || entries.some(({ isPlain }) => !isPlain)) {
    from = Object.fromEntries(entries.map(({ alias, source }) => [alias, source]));
    if (!isOptions(old)) from = document.createNode(from, { flow: true });
  } else if (entries.length === 1 && !Array.isArray(old)) {
    from = entries[0]?.source;
  }
  const path = [...pathOf(reader), "from"];
  unshare(document, path);
  writeIn(document, path, from);
}

/** Why `source` cannot feed `reader`, if so. A reader with room for one takes the new one in place of the old. */
export function connectionProblem(stages: Stage[], source: Source, reader: Stage, most = Infinity): string | undefined {
  if (reader.role === "input") return "An input reads no other stage.";
  if (reader.from.some((upstream) => sameName(sourceOf(upstream), sourceOf(source)))) {
    return "These two are connected already.";
  }
  const byName = new Map(stages.map((stage) => [stage.name, stage]));
  const ancestors = new Set([source.stage]);
  for (const name of ancestors) byName.get(name)?.from.forEach(({ stage }) => ancestors.add(stage));
  if (ancestors.has(reader.name)) return "Rows flow one way, and this would make a loop.";
  if (most > 1 && reader.from.filter(({ stage }) => byName.has(stage)).length >= most) {
    return `${reader.label} reads ${most} stages. Remove one of its connectors first.`;
  }
  return undefined;
}

export function connect(document: FlowDocument, source: Source, to: string, most = Infinity): void {
  const stages = stagesOf(document);
  const reader = findStage(stages, to);
  if (!reader) return;
  const lost = reader.from.find(({ stage }) => !findStage(stages, stage) && !stage.includes("${"));
  const replaced = lost ?? (most === 1 ? reader.from[0] : undefined);
  const upstreams = replaced
    ? reader.from.map((upstream) => (upstream === replaced ? redirected(reader, upstream, source) : upstream))
    : [...reader.from, { stage: source.stage, port: source.port, alias: defaultAlias(source) }];
  setUpstreams(document, reader, upstreams);
}

export function disconnect(document: FlowDocument, links: Link[]): void {
  for (const reader of stagesOf(document)) {
    const kept = reader.from.filter((_, at) => !links.some(({ to, index }) => to === reader.name && index === at));
    setUpstreams(document, reader, kept);
  }
}

/** Routes a connector through a step. */
export function insertOn(document: FlowDocument, { to, index }: Link, step: string): void {
  const reader = findStage(stagesOf(document), to);
  const upstream = reader?.from[index];
  if (!reader || !upstream) return;
  setUpstreams(document, reader, reader.from.with(index, redirected(reader, upstream, { stage: step })));
  connect(document, upstream, step);
}

export function swapUpstreams(document: FlowDocument, name: string): void {
  const reader = findStage(stagesOf(document), name);
  if (reader) setUpstreams(document, reader, reader.from.toReversed());
}

/** Makes every reader of a stage that is a key of `names` read the stage that is its value. */
export function followRenames(document: FlowDocument, readers: Stage[], names: Map<string, string>): void {
  for (const reader of readers) {
    const upstreams = reader.from.map((upstream) => {
      const stage = names.get(upstream.stage);
      return stage === undefined ? upstream : redirected(reader, upstream, { stage, port: upstream.port });
    });
    setUpstreams(document, reader, upstreams);
  }
}

/** If an edit has renamed a route since `before`, its readers follow. */
export function followRoutes(document: FlowDocument, before: Stage[]): void {
  for (const stage of before.filter(({ type }) => type === "route")) {
    const routes = asOptions(plain(document, nodeAt(document, [...pathOf(stage), "routes"])));
    const [old, port] = renamedKey(Object.keys(asOptions(stage.options.routes)), Object.keys(routes)) ?? [];
    if (!old || !port) continue;
    for (const reader of stagesOf(document)) {
      const upstreams = reader.from.map((upstream) =>
        sameName(sourceOf(upstream), sourceOf({ stage: stage.name, port: old }))
          ? redirected(reader, upstream, { stage: stage.name, port })
          : upstream,
      );
      setUpstreams(document, reader, upstreams);
    }
  }
}
