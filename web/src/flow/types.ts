import type { Document } from "yaml";

export type Role = "input" | "step" | "output";

/** Keys and list indexes, from the top of the flow or of a stage. */
export type Path = readonly (string | number)[];

/**
 * YAML as plain data. A number that JavaScript would spell differently (`1.50`, `00501`, `9007199254740993`) is a
 * string here, and such a string is written without quotes, so it survives both ways.
 */
export type Value = string | number | boolean | null | Value[] | Options;
export interface Options {
  [key: string]: Value | undefined;
}

/** One entry of a stage's `from`. */
export interface Upstream {
  /** The stage's name, spelt as its key is if there is such a stage. */
  stage: string;
  /** The `long` of `split.long`. */
  port?: string;
  /** What SQL calls it. */
  alias: string;
}

export interface Stage {
  /** Its key, which is its id. */
  name: string;
  role: Role;
  /** Its own `type`, else that of its connection or dataset. Empty while that is unknown. */
  type: string;
  /** Its `label`, else its name. */
  label: string;
  from: Upstream[];
  /** All that stands under its key, `type`, `from` and `label` included. */
  options: Options;
}

export interface Point {
  x: number;
  y: number;
}

export type FlowDocument = Document;

export interface EditOptions {
  /** Edits that share this key and follow each other closely are undone as one. */
  coalesce?: string;
}

/** What the side pane shows, and which of its controls it should focus. */
export type Pane =
  { kind: "stage"; option?: string } | { kind: "parameters"; parameter?: string } | { kind: "settings" };

export type View = "canvas" | "sql" | "yaml";
