import { createContext, use } from "react";

import type { Check } from "./check";
import type { EditOptions, FlowDocument, Options, Pane, Path, Stage, View } from "./types";

/** The open draft. Its functions keep their identity, act on the newest text, and edit nothing if `readOnly`. */
export interface FlowState {
  draftId: string;
  draftName: string;
  /** The draft's YAML, with every edit so far. */
  text: string;
  /** The text as plain data. While the text does not parse, the last that did. */
  flow: Options;
  /** Inputs, steps and outputs, as written. A stage that an edit leaves alone keeps its identity. */
  stages: Stage[];
  /** The user is a viewer, or the text does not parse. */
  readOnly: boolean;
  /** The latest result, which may be for a slightly older text. */
  check: Check | undefined;

  /** Changes the document as one step of the history. `writeIn` and `renameKey` keep comments and aliases. */
  edit: (change: (document: FlowDocument) => void, options?: EditOptions) => void;
  /** Sets a value below a stage, or removes it if `undefined`. Typing in one option is undone as one step. */
  setOption: (stage: string, path: Path, value: unknown) => void;
  /** The same from the top of the flow, such as `["settings", "late_events"]`. */
  setValue: (path: Path, value: unknown) => void;
  /** References, layout and selection follow. Returns why not, if the name cannot be used. */
  renameStage: (stage: string, name: string) => string | undefined;
  /** Saves what is unsaved, and says whether the server now has it. Await it before a call that reads the draft. */
  save: () => Promise<boolean>;
  /** The same, and gives the draft's revision; or nothing, if that fails or someone else has saved since. */
  saveAsNewest: () => Promise<number | undefined>;

  /** The name of the selected stage, if there is exactly one. */
  selected: string | undefined;
  /** Selects a stage, brings its tile into view and shows it in the side pane. */
  select: (stage: string | undefined) => void;
  /** All the selected stages. */
  selection: string[];
  setSelection: (change: string[] | ((stages: string[]) => string[])) => void;
  /** A new object whenever `select` asks for a tile to be in view. */
  revealed: { stage: string } | undefined;
  pane: Pane | undefined;
  showPane: (pane: Pane | undefined) => void;
  view: View;
  /** The line of the YAML, from 1, that `showView` last asked for. */
  revealedLine: number | undefined;
  showView: (view: View, line?: number) => void;
}

export const FlowContext = createContext<FlowState | undefined>(undefined);

/** For controls that also work outside the designer. */
export function useOptionalFlow(): FlowState | undefined {
  return use(FlowContext);
}

export function useFlow(): FlowState {
  const flow = use(FlowContext);
  if (!flow) throw new Error("useFlow() works only inside the designer");
  return flow;
}
