import { stringify } from "yaml";

/** What "Process data" starts from: one of these is set. */
export interface Source {
  topic?: string;
  dataset?: string;
  connection?: string;
}

export type Starter = "canvas" | "sql";

/** The text of a new draft. */
export function starterText(starter: Starter, source?: Source): string {
  const input = source?.topic === undefined ? source : { type: "hub", ...source };
  const query = "SELECT *\nFROM input\n";
  return stringify({
    penstock: 1,
    ...(starter === "canvas"
      ? { inputs: input && { input } }
      : {
          inputs: { input: input ?? { type: "hub" } },
          steps: { query: { type: "sql", from: "input", query } },
          outputs: { output: { type: "file", from: "query" } },
        }),
  });
}
