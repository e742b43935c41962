// Stages travel through the clipboard as a small flow, so they paste into a text editor too, and from one.

import { isNode } from "yaml";

import { addStage, placeStages, writeEntry } from "./edits";
import { nodeAt, standaloneCopy } from "./nodes";
import { flowOf, pathOf, readLayout, readStages, stagesOf } from "./stages";
import { editText, parseFlow } from "./text";
import type { FlowDocument, Path, Point } from "./types";
import { asOptions, asText } from "./values";
import { followRenames, setUpstreams } from "./wiring";

const sharedSections = ["parameters", "connections", "functions"];

function copyAt(document: FlowDocument, path: Path): unknown {
  const node = nodeAt(document, path);
  return isNode(node) ? standaloneCopy(document, node) : null;
}

/** The stages as YAML, with their positions and the parameters, connections and functions that they use. */
export function copyStages(text: string, names: string[], positions: Map<string, Point>): string {
  const source = parseFlow(text);
  if (source.problem) return "";
  const stages = readStages(source.flow).filter(({ name }) => names.includes(name));
  const declared = (section: string) => Object.entries(asOptions(source.flow[section]));
  const connections = declared("connections").filter(([name]) =>
    stages.some(({ options }) => asText(options.connection) === name),
  );
  const mentions = JSON.stringify([stages.map(({ options }) => options), connections]).toLowerCase();
  const used = {
    parameters: declared("parameters").filter(([name]) => mentions.includes(`\${${name.toLowerCase()}}`)),
    functions: declared("functions").filter(([name]) => mentions.includes(`udf.${name.toLowerCase()}`)),
    connections,
  };
  return editText("", (copy) => {
    for (const [section, entries] of Object.entries(used)) {
      for (const [name] of entries) writeEntry(copy, section, name, copyAt(source.document, [section, name]));
    }
    for (const stage of stages) writeEntry(copy, `${stage.role}s`, stage.name, copyAt(source.document, pathOf(stage)));
    placeStages(
      copy,
      [...positions].filter(([name]) => names.includes(name)),
    );
  });
}

export function holdsStages(text: string): boolean {
  const parsed = parseFlow(text);
  return !parsed.problem && readStages(parsed.flow).length > 0;
}

/**
 * Adds the stages of a copy, or of a whole flow, under free names. They go on reading each other, and stages of this
 * flow that they name. Returns the new names, each with the position that it had, if any.
 */
export function pasteStages(document: FlowDocument, text: string): Map<string, Point | undefined> {
  const source = parseFlow(text);
  if (source.problem) return new Map();
  const flow = flowOf(document);
  for (const section of sharedSections) {
    for (const name of Object.keys(asOptions(source.flow[section]))) {
      if (Object.hasOwn(asOptions(flow[section]), name)) continue;
      writeEntry(document, section, name, copyAt(source.document, [section, name]));
    }
  }

  // Wiring is mended in the copy, where the old names still mean the copied stages.
  const present = new Set(stagesOf(document).map(({ name }) => name.toLowerCase()));
  const stages = readStages(source.flow);
  const names = new Map(stages.map(({ role, name }) => [name, addStage(document, role, name, null)]));
  for (const stage of stages) {
    const known = stage.from.filter(
      (upstream) => names.has(upstream.stage) || present.has(upstream.stage.toLowerCase()),
    );
    setUpstreams(source.document, stage, known);
  }
  followRenames(source.document, stagesOf(source.document), names);
  const layout = readLayout(source.flow);
  const pasted = new Map<string, Point | undefined>();
  for (const stage of stages) {
    const name = names.get(stage.name) ?? stage.name;
    writeEntry(document, `${stage.role}s`, name, copyAt(source.document, pathOf(stage)));
    pasted.set(name, layout.get(stage.name));
  }
  return pasted;
}
