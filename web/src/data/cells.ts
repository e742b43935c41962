import { type JsonValue, plainText, typeOf, type ValueType } from "./json";

export interface CellText {
  text: string;
  kind: ValueType | "missing" | "empty";
}

/** NULL, a missing field and empty text each look different, and unlike any text. */
export function cellText(value: JsonValue | undefined, longest: number): CellText {
  if (value === undefined) return { text: "–", kind: "missing" };
  if (value === null) return { text: "NULL", kind: "null" };
  if (value === "") return { text: '""', kind: "empty" };
  const text = plainText(value);
  return { text: text.length > longest ? `${text.slice(0, longest)}…` : text, kind: typeOf(value) };
}
