// Between the shorthands that a flow may use and the full shapes that controls edit.

import type { Schemas } from "../api";
import { asOptions, asText, isOptions, type Options, type Value } from "../flow";

export type Form = Schemas["Form"];
export type OptionInfo = Schemas["FormOption"];
export type Entry = [key: string, value: Value | undefined];

export const textForm: Form = { kind: "scalar", name: "text" };

export function elementOf(form: Form): Form {
  return form.element ?? textForm;
}

export function isGiven(value: Value | undefined): value is NonNullable<Value> {
  return value !== undefined && value !== null;
}

/** Numbers and booleans are written without quotes, which would make them text in a comparison. */
export function scalarOf(text: string): Value {
  if (text === "true" || text === "false") return text === "true";
  return text.length <= 15 && /^-?[\d.]+$/.test(text) && String(Number(text)) === text ? Number(text) : text;
}

function shorthandOf(form: Form): string | undefined {
  return form.options?.find(({ shorthand }) => shorthand)?.name;
}

export function recordOf(form: Form, value: Value | undefined): Options {
  const shorthand = shorthandOf(form);
  return shorthand && asText(value) ? { [shorthand]: value } : asOptions(value);
}

export function withoutUnset(record: Options): Options {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined));
}

/** As short as it can be, unless `old` was written in full. */
export function writeRecord(form: Form, record: Options, old: Value | undefined): Value | undefined {
  const given = withoutUnset(record);
  const [first, ...others] = Object.keys(given);
  if (first === undefined) return undefined;
  const isShort = others.length === 0 && first === shorthandOf(form) && !isOptions(old) && asText(given[first]) !== "";
  return isShort ? given[first] : given;
}

export function itemsOf(value: Value | undefined): Value[] {
  if (Array.isArray(value)) return value;
  return isGiven(value) ? [value] : [];
}

export function writeItems(items: Value[], old: Value | undefined): Value | undefined {
  if (items.length === 0) return undefined;
  return items.length === 1 && !Array.isArray(old) && asText(items[0]) !== "" ? items[0] : items;
}

export function entriesOf(value: Value | undefined): Entry[] {
  return isOptions(value) ? Object.entries(value) : itemsOf(value).map((name) => [asText(name), name]);
}

/** A list of names stays one for as long as each is its own value. */
export function writeEntries(entries: Entry[], old: Value | undefined): Value | undefined {
  if (entries.length === 0) return undefined;
  const wasList = isGiven(old) && !isOptions(old);
  if (wasList && entries.every(([key, value]) => key === asText(value))) return entries.map(([key]) => key);
  return Object.fromEntries(entries.map(([key, value]) => [key, value ?? null]));
}

export function parametersIn(text: string): string[] {
  return [...new Set([...text.matchAll(/(?<!\$)\$\{([^}]+)\}/g)].map(([, name = ""]) => name))];
}

export function referenceTo(parameter: string): string {
  return `\${${parameter}}`;
}
