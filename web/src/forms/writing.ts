import { type FlowDocument, type FlowState, type Options, type Path, type Stage, writeIn } from "../flow";
import { pathOf } from "../flow/stages";
import { sameValue } from "../flow/values";
import { followFieldEdits } from "./managedFields";

/** Writes only the options that differ, as one step. Typing in one of them is undone as one. */
export function writeOptions({ edit }: FlowState, path: Path, before: Options, after: Options): void {
  const keys = Object.keys({ ...before, ...after }).filter((key) => !sameValue(before[key], after[key]));
  const change = (document: FlowDocument) => {
    for (const key of keys) writeIn(document, [...path, key], after[key]);
  };
  edit(change, { coalesce: JSON.stringify([path, keys]) });
}

export function writeStage(state: FlowState, stage: Stage, options: Options): void {
  const after = stage.type === "manage_fields" ? followFieldEdits(stage.options, options) : options;
  writeOptions(state, pathOf(stage), stage.options, after);
}
