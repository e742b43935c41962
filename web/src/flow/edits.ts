// Adding, removing, renaming and placing stages.

import { isMap } from "yaml";

import { keyOf, nodeAt, renameKey, unshare, writeIn } from "./nodes";
import { withStreamRenamed } from "./queries";
import { findStage, flowOf, freeName, pathOf, readLayout, stagesOf } from "./stages";
import type { FlowDocument, Point, Role, Stage } from "./types";
import { asOptions, isOptions } from "./values";
import { followRenames, setUpstreams } from "./wiring";

const sectionOrder = ["penstock", "parameters", "connections", "inputs", "steps", "outputs", "layout"];

/** Sets an entry of a top-level map. One that is new to the flow goes where a reader would look for it. */
export function writeEntry(document: FlowDocument, section: string, name: string, value: unknown): void {
  const isNew = nodeAt(document, [section]) === undefined;
  writeIn(document, [section, name], value);
  if (!isNew || !isMap(document.contents)) return;
  const { items } = document.contents;
  const later = sectionOrder.slice(sectionOrder.indexOf(section) + 1);
  const index = items.findIndex((pair) => later.includes(keyOf(pair)));
  if (index >= 0) items.splice(index, 0, ...items.splice(-1));
}

/** Returns its name, which is `wanted` if that is free. */
export function addStage(document: FlowDocument, role: Role, wanted: string, options: unknown): string {
  // A name that `from` still holds is taken too, or the new stage would be connected unasked.
  const taken = stagesOf(document).flatMap(({ name, from }) => [name, ...from.map(({ stage }) => stage)]);
  const name = freeName(wanted, taken);
  writeEntry(document, `${role}s`, name, options);
  return name;
}

/** Their readers are left unconnected: bridging the gap could send rows past a mask or filter unnoticed. */
export function removeStages(document: FlowDocument, names: string[]): void {
  for (const stage of stagesOf(document)) {
    if (names.includes(stage.name)) {
      writeIn(document, pathOf(stage), undefined);
      writeIn(document, ["layout", stage.name], undefined);
    } else {
      const kept = stage.from.filter((upstream) => !names.includes(upstream.stage));
      setUpstreams(document, stage, kept);
    }
  }
}

/** Where the query cannot follow, `from` will give the stage its old name instead. */
function renameInQuery(document: FlowDocument, reader: Stage, old: string, name: string): void {
  const { from, query } = reader.options;
  if (typeof query !== "string" || query.includes("${") || isOptions(from)) return;
  if (!reader.from.some(({ stage, port }) => stage === old && port === undefined)) return;
  const renamed = withStreamRenamed(query, old, name);
  if (renamed === undefined || renamed === query) return;
  const path = [...pathOf(reader), "query"];
  unshare(document, path);
  writeIn(document, path, renamed);
}

export function renameStage(document: FlowDocument, old: string, name: string): void {
  const stages = stagesOf(document);
  const stage = findStage(stages, old);
  if (!stage || old === name) return;
  for (const reader of stages) renameInQuery(document, reader, old, name);
  followRenames(document, stagesOf(document), new Map([[old, name]]));
  renameKey(document, pathOf(stage), name);
  writeIn(document, ["layout", name], undefined);
  renameKey(document, ["layout", old], name);
}

export function placeStages(document: FlowDocument, positions: Iterable<readonly [string, Point]>): void {
  const flow = flowOf(document);
  const layout = readLayout(flow);
  for (const [name, point] of positions) {
    if (layout.get(name)?.x === point.x && layout.get(name)?.y === point.y) continue;
    const [x, y] = [Math.round(point.x), Math.round(point.y)];
    const old = asOptions(flow.layout)[name];
    unshare(document, ["layout", name]);
    writeEntry(document, "layout", name, isOptions(old) ? { ...old, x, y } : [x, y]);
  }
}
