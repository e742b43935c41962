import { type FlowDocument, type FlowState, type Options, type Path, type Stage, writeIn } from "../flow";
import { pathOf, stagesOf } from "../flow/stages";
import { sameName, sameValue } from "../flow/values";
import { redirected, setUpstreams } from "../flow/wiring";
import { entriesOf } from "./descriptors";
import { followFieldEdits } from "./managedFields";

/** Writes only the options that differ, as one step. Typing in one of them is undone as one. */
export function writeOptions(
  { edit }: FlowState,
  path: Path,
  before: Options,
  after: Options,
  alsoChange?: (document: FlowDocument) => void,
): void {
  const keys = Object.keys({ ...before, ...after }).filter((key) => !sameValue(before[key], after[key]));
  const change = (document: FlowDocument) => {
    for (const key of keys) writeIn(document, [...path, key], after[key]);
    alsoChange?.(document);
  };
  edit(change, { coalesce: JSON.stringify([path, keys]) });
}

/** The readers of a route that was renamed go on reading it. */
function followRoute(document: FlowDocument, { name, options }: Stage, after: Options): void {
  const [olds = [], news = []] = [options, after].map(({ routes }) => entriesOf(routes).map(([key]) => key));
  const [old, renamed] = [olds.find((key) => !news.includes(key)), news.find((key) => !olds.includes(key))];
  if (old === undefined || renamed === undefined) return;
  for (const reader of stagesOf(document)) {
    const upstreams = reader.from.map((upstream) => {
      if (upstream.stage !== name || !sameName(upstream.port ?? "", old)) return upstream;
      return redirected(reader, upstream, { stage: name, port: renamed });
    });
    setUpstreams(document, reader, upstreams);
  }
}

export function writeStage(state: FlowState, stage: Stage, options: Options): void {
  const after = stage.type === "manage_fields" ? followFieldEdits(stage.options, options) : options;
  writeOptions(state, pathOf(stage), stage.options, after, (document) => followRoute(document, stage, after));
}
