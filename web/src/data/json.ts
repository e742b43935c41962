import { LosslessNumber, parse } from "lossless-json";

/** A number keeps its spelling, and a record the order of its fields. */
export type JsonValue = null | boolean | string | LosslessNumber | JsonValue[] | JsonRecord;
export type JsonRecord = Map<string, JsonValue>;
export type ValueType = "null" | "boolean" | "string" | "datetime" | "int" | "float" | "array" | "record";

const numericKey = /"\d+"\s*:/;
const quotedText = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;
const isoTime = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/;

function withMaps(parsed: unknown, prefixLength: number): JsonValue {
  if (Array.isArray(parsed)) return parsed.map((item) => withMaps(item, prefixLength));
  if (typeof parsed !== "object" || parsed === null || parsed instanceof LosslessNumber) return parsed as JsonValue;
  return new Map(
    Object.entries(parsed).map(([key, value]) => [key.slice(prefixLength), withMaps(value, prefixLength)]),
  );
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): JsonValue | undefined {
  try {
    // A JavaScript object moves numeric keys to its front, unless they are disguised.
    const disguise = numericKey.test(text);
    const source = disguise ? text.replace(quotedText, (all, isKey) => (isKey ? `"_${all.slice(1)}` : all)) : text;
    return withMaps(parse(source, null, { onDuplicateKey: ({ newValue }) => newValue }), disguise ? 1 : 0);
  } catch {
    return undefined;
  }
}

/** What is not a JSON object becomes a row with the one field `value`. */
export function parseRow(text: string): JsonRecord {
  const value = parseJson(text);
  return value instanceof Map ? value : new Map([["value", value === undefined ? text : value]]);
}

export function typeOf(value: JsonValue): ValueType {
  if (value === null) return "null";
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "string") return isoTime.test(value) ? "datetime" : "string";
  if (value instanceof LosslessNumber) return /[.eE]/.test(value.value) ? "float" : "int";
  return Array.isArray(value) ? "array" : "record";
}

/** On one line, unless `indent` is given: that of the value's own line. */
export function writeJson(value: JsonValue, indent?: string): string {
  if (value instanceof LosslessNumber) return value.value;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = indent === undefined ? undefined : `${indent}  `;
  const [open, close] = Array.isArray(value) ? (["[", "]"] as const) : (["{", "}"] as const);
  const items = Array.isArray(value)
    ? value.map((item) => writeJson(item, inner))
    : Array.from(value, ([key, item]) => `${JSON.stringify(key)}: ${writeJson(item, inner)}`);
  if (inner === undefined || items.length === 0) return open + items.join(", ") + close;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent ?? ""}${close}`;
}

/** Text as it is, and anything else as in JSON. */
export function plainText(value: JsonValue): string {
  return typeof value === "string" ? value : writeJson(value);
}

export type Change = "added" | "changed" | "removed";

/** Undefined stands for a missing field. */
export function changeOf(before: JsonValue | undefined, after: JsonValue | undefined): Change | undefined {
  if (before === after) return undefined;
  if (before === undefined) return "added";
  if (after === undefined) return "removed";
  return writeJson(before) === writeJson(after) ? undefined : "changed";
}
