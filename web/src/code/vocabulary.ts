import type { Schemas } from "../api";

export type Dialect = "sql" | "dataflow";
export type FunctionHelp = Schemas["FunctionHelp"];

export interface Field {
  name: string;
  /** As an option spells it: `car.make`, or `[a.b]` for a name with a dot. */
  path: string;
  type?: Schemas["FieldType"];
  format?: string;
  fields?: Field[];
}

/** What a stage reads, under the name by which it calls it. */
export interface InputFields {
  name: string;
  fields: Field[];
  /** A sample or the check has given them all, and not only those that are declared. */
  isComplete?: boolean;
}

/** All that an expression or a query may name. */
export interface Vocabulary {
  dialect: Dialect;
  keywords: string[];
  functions: FunctionHelp[];
  inputs: InputFields[];
  parameters: string[];
}

export function splitPath(path: string): string[] {
  return [...path.matchAll(/\[([^\]]*)\]|[^.]+/g)].map(([whole, bracketed]) => bracketed ?? whole);
}

export function joinPath(names: string[]): string {
  return names.map((name) => (name.includes(".") || name.startsWith("[") ? `[${name}]` : name)).join(".");
}

/** Each record is followed by its own fields. */
export function withNested(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...withNested(field.fields ?? [])]);
}

/** A name as the language spells it. */
export function spellName(name: string, { dialect }: Vocabulary): string {
  const isPlain = /^[\p{L}_][\p{L}\d_]*$/u.test(name);
  if (dialect === "dataflow") return isPlain ? name : `{${name}}`;
  return isPlain && !reserved.has(name.toUpperCase()) ? name : `[${name.replaceAll("]", "]]")}]`;
}

const reserved = new Set(
  `AND AS BETWEEN BY CASE CROSS DISTINCT ELSE FALSE FROM HAVING IN INNER INTO IS JOIN LIKE MATCH_RECOGNIZE NOT NULL ON OR
  OUTER OVER SELECT THEN TRUE UNION WHEN WHERE WITH`.split(/\s+/),
);

export function spellField({ path }: Field, vocabulary: Vocabulary): string {
  return splitPath(path)
    .map((name) => spellName(name, vocabulary))
    .join(".");
}
